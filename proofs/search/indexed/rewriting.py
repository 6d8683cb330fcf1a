"""Rewrite compound nodes to a normal form, in which equal sums are the same node."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import cast

from oddsproof.proofs.search.indexed.closed_forms import derive_closed_form
from oddsproof.proofs.search.indexed.context import LINEAR, LOCAL, Context
from oddsproof.proofs.search.indexed.deduction import Equation, read_equation
from oddsproof.proofs.search.indexed.facts import get_constant_difference, get_term, solve_for_index
from oddsproof.proofs.search.indexed.linear import get_linear_atoms, prove_linear
from oddsproof.proofs.search.indexed.problems import Problem
from oddsproof.proofs.search.indexed.sums import relate_ranged_nodes, simplify_ranged_node
from oddsproof.proofs.trusted.indexed.axioms import (
    evaluate_empty_range,
    evaluate_power,
    evaluate_unit_range,
    reduce_parity,
    select_branch,
    select_initial_value,
    split_range,
    unfold_recurrence,
)
from oddsproof.proofs.trusted.indexed.binders import (
    Compound,
    canonicalize_integer,
    get_linear_form,
    is_integer,
    iter_compounds,
)
from oddsproof.proofs.trusted.indexed.derivations import Axiom, Derivation, infer
from oddsproof.proofs.trusted.indexed.formulas import (
    Comparison,
    Ranged,
    Tends,
    compare,
    equate,
    is_between,
    tends_to,
)
from oddsproof.proofs.trusted.indexed.operators import (
    Conditional,
    Element,
    FiniteProduct,
    FiniteSum,
    LimitValue,
    RealPower,
    Recurrence,
)
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    ONE_TERM,
    ZERO,
    Add,
    Term,
    add,
    collect_variables,
    make_number,
    sort_variables,
)

_MAX_UNROLLED_LENGTH = 256
_MAX_UNFOLDED_STEPS = 50


def find_rewrites(problem: Problem) -> Mapping[Term, Equation]:
    """Return the equations of the first stage that applies to `problem`."""
    context, nodes = problem.context, problem.nodes
    if equations := _solve_integer_equation(problem) or _substitute_constant_exponent(problem):
        return equations
    for rewrite in (_rewrite_node, _unfold_recurrence, _align_range):
        rewritten = ((node, rewrite(context, node, nodes)) for node in nodes)
        equations = {node: equation for node, equation in rewritten if equation}
        if equations:
            return equations
    groups: dict[tuple[object, ...], list[Ranged]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, FiniteSum | FiniteProduct):
            groups[type(node), node.lower, node.upper].append(node)
    for group in (tuple(group) for group in groups.values() if len(group) > 1):
        relate_group = partial(relate_ranged_nodes, context, group, normalize_summands)
        if equations := context.memoize(("relate", group), relate_group) or {}:
            return equations
    return {}


def normalize_summands(context: Context, terms: Sequence[Term]) -> Problem:
    """Normalize terms in the innermost index variable, also with the equations assumed for it."""

    def find_rewrites_or_equation(problem: Problem) -> Mapping[Term, Equation]:
        return _solve_indexed_equation(problem) or find_rewrites(problem)

    problem = Problem(context, terms, LOCAL)
    problem.normalize(find_rewrites_or_equation)
    return problem


def _orient_equation(fact: Derivation, node: Term, value: Term) -> dict[Term, Equation]:
    goal = equate(node, value)
    derivation = prove_linear(goal, [fact]) if isinstance(goal, Comparison) else None
    return {node: Equation(value, derivation)} if derivation else {}


def _solve_integer_equation(problem: Problem) -> dict[Term, Equation]:
    for formula, fact in problem.facts.items():
        if isinstance(formula, Comparison) and formula.tag == ZERO and is_integer(get_term(fact)):
            for variable in reversed(sort_variables(formula.variables)):
                if value := solve_for_index(get_term(fact), variable):
                    return _orient_equation(fact, variable, value)
    return {}


def _substitute_constant_exponent(problem: Problem) -> dict[Term, Equation]:
    """Replace a real exponent that is assumed to be a constant, which may be an integer."""
    exponents = (node.operands[1] for node in problem.nodes if isinstance(node, RealPower))
    for variable in collect_variables(exponents):
        for formula, fact in problem.facts.items():
            if formula.tag == ZERO and get_linear_atoms(formula) == {variable}:
                form = get_linear_form(get_term(fact))
                value = make_number(-form.get(ONE_TERM, 0) / form[variable])
                return _orient_equation(fact, variable, value)
    return {}


def _solve_indexed_equation(problem: Problem) -> dict[Term, Equation]:
    index, present = problem.context.index_variables[-1], set(iter_compounds(problem.terms))
    for formula, fact in problem.facts.items():
        if isinstance(formula, Comparison) and formula.tag == ZERO:
            node, *others = (
                get_term(fact).args if isinstance(get_term(fact), Add) else [get_term(fact)]
            )
            if (
                node in present
                and index in node.variables
                and isinstance(node, Element | FiniteSum)
            ):
                head = node.operands[0] if isinstance(node, Element) else node
                if head not in {*collect_variables(others), *iter_compounds(others)}:
                    return _orient_equation(fact, node, -add(*others))
    return {}


def _rewrite_node(context: Context, node: Compound, _: object) -> Equation | None:
    if isinstance(node, Element):
        return None
    return context.memoize(
        ("rewrite", node), lambda: read_equation(node, _derive_rewrite(context, node))
    )


def _derive_rewrite(context: Context, node: Compound) -> Derivation | None:
    match node:
        case Conditional():
            truth = context.decide(node.operands[0])
            return None if truth is None else context.apply_axiom(select_branch, node, truth)
        case RealPower(operands=(base, exponent)):
            if base is -ONE_TERM:
                is_reducible = is_integer(exponent) and get_linear_form(exponent) != {exponent: 1}
                return context.apply_axiom(reduce_parity, exponent) if is_reducible else None
            is_zero = context.prove(compare(base, ZERO), LINEAR)
            sign = ZERO if is_zero else context.decide_sign(base)
            return context.apply_axiom(evaluate_power, node, sign) if sign else None
        case Recurrence():
            for offset in range(len(node.initial_values)):
                if initial := context.apply_axiom(
                    select_initial_value, node, offset, effort=LINEAR
                ):
                    return initial
            if 0 < (get_constant_difference(node.index, node.start) or 0) <= _MAX_UNFOLDED_STEPS:
                return context.apply_axiom(unfold_recurrence, node, effort=LINEAR)
            if context.uses_closed_forms and (closed := derive_closed_form(context, node)):
                return closed.derivation
        case FiniteSum() | FiniteProduct():
            return _shorten_range(context, node) or simplify_ranged_node(
                context, node, normalize_summands
            )
        case LimitValue(operands=(function,)):
            exists = context.prove(tends_to(function, node))
            known = context.state.limits.get(function, ())
            for limit in (d for d in known if exists and d.hypotheses <= context.hypotheses):
                arguments = function, node, cast("Tends", limit.conclusion).limit
                return exists and infer(Axiom("equate_limits", arguments), exists, limit)
    return None


def _shorten_range(context: Context, node: Ranged) -> Derivation | None:
    for schema in (evaluate_empty_range, evaluate_unit_range):
        if derivation := context.apply_axiom(schema, node, effort=LINEAR):
            return derivation
    length = get_constant_difference(node.upper + 1, node.lower)
    if length and length <= _MAX_UNROLLED_LENGTH:
        return context.apply_axiom(split_range, node, node.lower + length // 2, effort=LINEAR)
    return None


def _unfold_recurrence(
    context: Context, node: Compound, nodes: Sequence[Compound]
) -> Equation | None:
    """Unfold a term of a recurrence towards the earlier terms that occur beside it."""
    if not isinstance(node, Recurrence):
        return None
    order = len(node.initial_values)
    earlier = (
        n for n in nodes if isinstance(n, Recurrence) and n.operands[1:] == node.operands[1:]
    )
    if any((get_constant_difference(node.index, n.index) or 0) >= order for n in earlier):
        context.decide(compare(node.index - order - node.start, NONNEGATIVE), LINEAR)
        return read_equation(node, context.apply_axiom(unfold_recurrence, node, effort=LINEAR))
    return None


def _align_range(context: Context, node: Compound, nodes: Sequence[Compound]) -> Equation | None:
    """Split a range where that of another sum or product starts or ends."""
    if not isinstance(node, FiniteSum | FiniteProduct):
        return None
    ends = node.lower, node.upper + 1
    elements = set(iter_compounds(node.function.operands))
    others = (n for n in nodes if isinstance(n, FiniteSum | FiniteProduct))
    for other, offset in product(others, (0, 1)):
        cut = canonicalize_integer(other.operands[offset] + offset)
        below, above = get_constant_difference(cut, ends[0]), get_constant_difference(ends[1], cut)
        if any(distance is not None and distance <= 0 for distance in (below, above)):
            continue
        other_elements = set(iter_compounds(other.function.operands))
        if not (below or above or elements == other_elements or elements & other_elements):
            continue
        if any(context.prove(equate(cut, end), LINEAR) for end in ends):
            continue
        if derivation := context.apply_axiom(split_range, node, cut, effort=LINEAR):
            return read_equation(node, derivation)
        if below or above:
            context.decide(is_between(ends[0], cut, ends[1]), LINEAR)
    return None
