"""The goal-directed search: decompose a formula, then solve, split, cite a lemma or induct."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import cast

from flint import fmpq

from oddsproof.proofs.search.case_analysis import TACTIC_ERRORS
from oddsproof.proofs.search.indexed.closed_forms import derive_closed_form
from oddsproof.proofs.search.indexed.context import FULL, LINEAR, LOCAL, Context
from oddsproof.proofs.search.indexed.deduction import (
    assume,
    combine_cases,
    derive_anything,
    introduce_disjunction,
)
from oddsproof.proofs.search.indexed.facts import (
    get_term,
    is_closed,
    list_free_indices,
    list_index_positions,
    select_facts,
)
from oddsproof.proofs.search.indexed.induction import induct_on_goal
from oddsproof.proofs.search.indexed.inequalities import (
    Facts,
    iter_cauchy_schwarz_lemmas,
    iter_jensen_lemmas,
    iter_termwise_lemmas,
    list_range_splits,
    list_sum_orderings,
    list_summed_facts,
    list_swapped_sums,
)
from oddsproof.proofs.search.indexed.limit_goals import prove_limit_formula
from oddsproof.proofs.search.indexed.linear import prove_linear
from oddsproof.proofs.search.indexed.problems import Problem
from oddsproof.proofs.search.indexed.rewriting import find_rewrites
from oddsproof.proofs.trusted.indexed.binders import (
    Array,
    IntegerVariable,
    get_linear_form,
    is_integer,
    iter_compounds,
    iter_nested_compounds,
)
from oddsproof.proofs.trusted.indexed.derivations import (
    ByCases,
    Conflict,
    Derivation,
    Generalize,
    Regroup,
    infer,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    Comparison,
    Conjunction,
    Disjunction,
    Eventually,
    Existential,
    Formula,
    Ranged,
    Tends,
    Universal,
    compare,
    equate,
)
from oddsproof.proofs.trusted.indexed.operators import (
    Conditional,
    FiniteProduct,
    FiniteSum,
    RealPower,
    Recurrence,
)
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    Abs,
    Constraint,
    Substitution,
    iter_subterms,
    sort_variables,
)

_MAX_INDEX_VARIABLES = 12
_MAX_SPLITS = {LOCAL: 4, FULL: 7}


def prove_formula(goal: Formula, context: Context, effort: int) -> Derivation | None:
    if len(context.index_variables) > _MAX_INDEX_VARIABLES:
        return None
    if derivation := _decompose(goal, context, effort):
        return derivation
    if (
        effort >= FULL
        and isinstance(goal, Disjunction | Conjunction)
        and context.induction_count == 0
    ):
        return induct_on_goal(goal, context, effort) if len(context.index_variables) == 0 else None
    return None


def _decompose(goal: Formula, context: Context, effort: int) -> Derivation | None:
    match goal:
        case Comparison():
            linear = prove_linear(goal, context.list_comparisons())
            return linear if linear or effort == LINEAR else _prove_atomic(goal, context, effort)
        case Conjunction():
            parts = []
            for part in goal.operands:
                derivation = (
                    context.prove(part, min(effort, LOCAL))
                    if part is not goal.operands[-1]
                    else None
                )
                if derivation is None:
                    if not (derivation := context.prove(part, effort)):
                        return None
                    context = context.add_facts(
                        derivation
                    )  # Later parts may need it, with less effort.
                parts.append(derivation)
            return infer(Regroup(goal), *parts)
        case Disjunction(operands=()):
            return _prove_atomic(goal, context, effort) if effort >= FULL else None
        case Disjunction():
            return _prove_disjunction(goal, context, effort)
        case Universal():
            index, inner = context.enter_range(goal.lower, goal.upper)
            body = inner.prove(goal.function(index), effort)
            return body and infer(Generalize(index, goal.lower, goal.upper), body)
        case Existential() if effort > LINEAR:
            contradiction = context.assume(goal.negate()).prove(FALSE, effort)
            return contradiction and derive_anything(goal, contradiction)
        case Tends() | Eventually() if effort > LINEAR:
            derivation = prove_limit_formula(context, goal)
            return derivation or _split_on_undecided(goal, context, effort)
    return None


def _prove_disjunction(goal: Disjunction, context: Context, effort: int) -> Derivation | None:
    for part in goal.operands:
        if derivation := context.prove(part, LINEAR):
            return introduce_disjunction(goal, derivation)
    # Facts about the indices make the best hypotheses.
    *others, last = sorted(goal.operands, key=lambda part: not _is_about_integers(part))
    if isinstance(last, Disjunction | Existential):
        others, last = [*others, last], FALSE
    derivation = context.assume(*(part.negate() for part in others)).prove(last, effort)
    if derivation is None and effort > LINEAR and not isinstance(last, Comparison):
        for part in others:
            if derivation := context.prove(part, min(effort, LOCAL)):
                break
    return derivation and introduce_disjunction(goal, derivation)


def _is_about_integers(formula: Formula) -> bool:
    return (
        all(isinstance(variable, IntegerVariable) for variable in formula.variables)
        and isinstance(formula, Comparison)
        and is_integer(formula.operands[0])
    )


def _solve(
    goal: Formula, context: Context, effort: int, lemmas: Sequence[Derivation] = ()
) -> tuple[Derivation | None, Problem]:
    """Refute the negation of `goal` by rewriting and scalar arithmetic."""
    if isinstance(goal, Comparison):
        terms, facts = [goal.constraint.term], [assume(goal.negate()), *lemmas]
    else:
        terms, facts = [], [*context.list_comparisons(), *lemmas]
    problem = Problem(context, terms, effort, facts)

    def refute(is_thorough: bool) -> Derivation | None:
        contradiction = problem.refute(next(iter(problem.terms), None), is_thorough)
        return contradiction and derive_anything(goal, contradiction)

    # Expanding a sum can hide its sign, and that it occurs in a hypothesis.
    has_other_sums = any(
        isinstance(n, Ranged) and n not in iter_compounds(terms) for n in problem.nodes
    )
    if goal.tag != ZERO or (has_other_sums and effort >= FULL and list_free_indices(terms)):
        problem.add_node_facts()
    if derivation := refute(False):
        return derivation, problem
    if problem.normalize(find_rewrites) and (derivation := refute(False)):
        return derivation, problem
    problem.add_node_facts()
    problem.normalize(find_rewrites)
    return refute(True), problem


def _prove_atomic(goal: Formula, context: Context, effort: int) -> Derivation | None:
    derivation, problem = _solve(goal, context, min(effort, FULL))
    if derivation or effort < FULL:
        return derivation or _split_on_structure(goal, problem, effort)
    tactics = [
        partial(_split_on_structure, goal, problem, effort),
        partial(_cite_lemmas, goal, problem, _iter_termwise_lemmas(goal, problem, effort)),
        partial(_cite_lemmas, goal, problem, _iter_other_lemmas(goal, problem, effort)),
        partial(_split_on_undecided, goal, context, effort),
    ]
    if context.induction_count < effort - LOCAL:
        has_recurrence = any(isinstance(n, Recurrence) for n in iter_nested_compounds([goal]))
        has_product = any(isinstance(n, FiniteProduct) for n in iter_nested_compounds([goal]))
        has_array = any(isinstance(x, Array) for x in goal.variables)
        position = (
            0 if has_recurrence or not has_array else 2 if goal.tag == ZERO or has_product else 3
        )
        tactics.insert(position, partial(induct_on_goal, goal, context, effort))
        tactics.append(partial(_bound_by_tail_estimate, goal, context, effort))
    for tactic in tactics:
        with suppress(*TACTIC_ERRORS):
            if derivation := tactic():
                return derivation
    return None


def _enter_case(context: Context, formula: Formula) -> Context:
    child = context.assume(formula)
    child.split_count = context.split_count + 1
    return child


def _split_on_formula(
    goal: Formula, context: Context, effort: int, formula: Formula
) -> Derivation | None:
    if_true = _enter_case(context, formula).prove(goal, effort)
    if_false = if_true and _enter_case(context, formula.negate()).prove(goal, effort)
    return if_true and if_false and combine_cases(goal, formula, if_true, if_false)


def _split_on_structure(goal: Formula, problem: Problem, effort: int) -> Derivation | None:
    """Split on the first open conditional, power, range, disjunction or existential."""
    context = problem.context
    if context.split_count >= _MAX_SPLITS[min(effort, FULL)]:
        return None
    for node in filter(is_closed, iter_nested_compounds([*problem.terms, *problem.nodes])):
        tests = [node.operands[0]] if isinstance(node, Conditional) else []
        if isinstance(node, RealPower):
            tests = [compare(node.operands[0], sign) for sign in (POSITIVE, NEGATIVE)]
        for test in tests:
            if context.decide(test) is None:
                return _split_on_formula(goal, context, effort, test)
    for node in iter_compounds(problem.terms) if effort >= FULL else ():
        if isinstance(node, Ranged):
            is_ordered = compare(node.upper + 1 - node.lower, NONNEGATIVE)
            if context.decide(is_ordered, LINEAR) is None:
                return _split_on_formula(goal, context, effort, is_ordered)
    disjunctions = problem.disjunctions
    if goal is FALSE:
        disjunctions = {f: d for f, d in context.facts.items() if isinstance(f, Disjunction)}
    for formula, fact in reversed(disjunctions.items()):
        if not any(context.prove(part, LINEAR) for part in formula.operands):
            branches = []
            for part in formula.operands:
                if not (branch := _enter_case(context, part).prove(goal, effort)):
                    return None
                branches.append(branch)
            return infer(ByCases(), fact, *branches)
    for formula, fact in context.facts.items() if effort >= FULL else ():
        if isinstance(formula, Existential) and formula not in context.opened_existentials:
            return _open_existential(goal, context, effort, fact)
    return None


def _open_existential(
    goal: Formula, context: Context, effort: int, fact: Derivation
) -> Derivation | None:
    formula = cast("Existential", fact.conclusion)
    index, inner = context.enter_range(formula.lower, formula.upper)
    body = formula.function(index)
    inner = _enter_case(inner, body)
    inner.opened_existentials |= {formula}
    if not (derivation := inner.prove(goal, effort)):
        return None
    if goal is not FALSE:
        derivation = infer(Conflict(), derivation, assume(goal.negate()))
    negation = infer(
        Generalize(index, formula.lower, formula.upper), derive_anything(body.negate(), derivation)
    )
    return derive_anything(goal, infer(Conflict(), fact, negation))


def _split_on_undecided(goal: Formula, context: Context, effort: int) -> Derivation | None:
    """Split on a formula that a rewrite needs, on whether two indices are equal, or on a sign."""
    if effort < FULL or context.split_count >= _MAX_SPLITS[FULL]:
        return None
    candidates = [f for f in context.state.undecided if f.variables <= goal.variables]
    positions = [p for p in dict.fromkeys(list_index_positions([goal])) if is_closed(p[1])]
    candidates += [
        equate(i, j) for (key, i), (other, j) in combinations(positions, 2) if key == other
    ]
    for node in iter_subterms(goal.operands[:1]):
        if isinstance(node, Abs) and any(isinstance(n, Ranged) for n in iter_compounds([node])):
            candidates.append(compare(node.args[0], NONNEGATIVE))
    if _is_about_integers(goal):  # The integers skip the interval around a fractional root.
        form = get_linear_form(goal.operands[0])
        for x in sort_variables(goal.variables):
            root = -form.get(ONE_TERM, fmpq(0)) / form[x] if x in form else fmpq(0)
            candidates.append(compare(x - int(root.floor()), POSITIVE))
    if context.induction_count and context.index_variables and not context.split_count:
        # The step of an induction often needs a larger index than its base.
        candidates += [f for f in _list_boundary_cases(context) if f.variables <= goal.variables]
    for formula in candidates:
        if not context.prove(formula) and not context.prove(formula.negate()):
            return _split_on_formula(goal, context, effort, formula)
    return None


def _list_boundary_cases(context: Context) -> list[Formula]:
    index = context.index_variables[-1]
    bounds = (
        get_term(fact) for fact in context.list_comparisons() if fact.conclusion.tag == NONNEGATIVE
    )
    return [compare(term, POSITIVE) for term in bounds if get_linear_form(term).get(index) == 1]


def _bound_by_tail_estimate(goal: Formula, context: Context, effort: int) -> Derivation | None:
    """Strengthen a bound on a series by n times its n-th term, so that induction applies."""
    sums = [node for node in iter_compounds(goal.operands) if isinstance(node, FiniteSum)]
    if (
        len(sums) != 1
        or goal.tag in (ZERO, NONZERO)
        or any(iter_compounds(sums[0].function.operands))
    ):
        return None
    (node,), term = sums, goal.operands[0]
    is_nonempty = compare(node.upper - node.lower, NONNEGATIVE)
    inner = context.assume(is_nonempty)
    for scale in (1, 2) if context.decide(is_nonempty, LINEAR) is not False else ():
        bound = Substitution({node: node + scale * node.upper * node.function(node.upper)})(term)
        if lemma := induct_on_goal(compare(bound, goal.tag | ZERO), inner, effort):
            if_true = inner.add_facts(lemma).prove(goal)
            if_false = if_true and context.assume(is_nonempty.negate()).prove(goal)
            return if_true and if_false and combine_cases(goal, is_nonempty, if_true, if_false)
    return None


def _list_sources(goal: Formula, context: Context) -> list[Derivation]:
    facts = select_facts(context, [goal], FULL)
    return [fact for fact in facts if isinstance(fact.conclusion, Comparison)]


def _iter_termwise_lemmas(goal: Formula, problem: Problem, effort: int) -> Iterator[Facts]:
    if isinstance(goal, Comparison):
        facts = _list_sources(goal, problem.context)
        indices = list_free_indices([goal, *map(get_term, facts)])
        for term in dict.fromkeys([goal.constraint.term, *problem.terms]):
            comparison = Constraint(term, goal.tag)
            yield from iter_termwise_lemmas(problem.context, comparison, facts, indices, effort - 1)
    yield list_swapped_sums(problem.context, [*problem.terms, *problem.nodes])


def _iter_other_lemmas(goal: Formula, problem: Problem, effort: int) -> Iterator[Facts]:
    context = problem.context
    hypotheses = list(map(get_term, _list_sources(goal, context)))
    sources, normal = [*goal.operands[:1], *hypotheses], [*problem.terms, *problem.nodes]
    indices = list_free_indices(sources)
    recurrences = (node for node in problem.nodes if isinstance(node, Recurrence))
    yield [equation.derivation for n in recurrences if (equation := derive_closed_form(context, n))]
    yield list_range_splits(context, normal, indices)
    yield list_summed_facts(context, [*sources, *normal], indices)
    if goal.tag == ZERO and not any(isinstance(n, Ranged) for n in iter_compounds(hypotheses)):
        return  # Inequalities give an equation only where a hypothesis makes them tight.
    for terms in (sources, normal):
        yield from iter_cauchy_schwarz_lemmas(context, terms)
    yield list_sum_orderings(context, normal)
    for terms in (sources, normal):
        yield from iter_jensen_lemmas(context, terms, indices, effort - 1)


def _cite_lemmas(goal: Formula, problem: Problem, groups: Iterable[Facts]) -> Derivation | None:
    """Try each group of lemmas alone, then all together."""
    collected: dict[Formula, Derivation] = {}
    group_count = 0
    for lemmas in groups:
        if any(lemma.conclusion not in collected for lemma in lemmas):
            derivation, extended = _solve(goal, problem.context, FULL, lemmas)
            if derivation:
                return derivation
            if any(isinstance(node, RealPower) for node in extended.nodes):
                context = problem.context.add_facts(*lemmas)
                if derivation := _split_on_structure(goal, _solve(goal, context, FULL)[1], LOCAL):
                    return derivation
            collected |= {lemma.conclusion: lemma for lemma in lemmas}
            group_count += 1
    return (
        _solve(goal, problem.context, FULL, list(collected.values()))[0]
        if group_count > 1
        else None
    )
