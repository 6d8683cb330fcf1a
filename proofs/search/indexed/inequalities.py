"""Lemmas about sums that no rewriting gives. Most are the sum of a termwise inequality."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, permutations, product
from typing import Any, cast

from oddsproof.proofs.search.case_analysis import make_quotient
from oddsproof.proofs.search.indexed.context import LINEAR, LOCAL, Context, SearchState
from oddsproof.proofs.search.indexed.deduction import assume, derive_anything
from oddsproof.proofs.search.indexed.facts import (
    get_term,
    list_instances,
)
from oddsproof.proofs.search.indexed.node_facts import prove_sum_sign
from oddsproof.proofs.search.indexed.problems import Problem
from oddsproof.proofs.search.prover import Prover
from oddsproof.proofs.search.reductions import Reduction
from oddsproof.proofs.trusted.certificate import Certificate
from oddsproof.proofs.trusted.indexed.axioms import (
    apply_cauchy_schwarz,
    bound_sum,
    split_range,
    swap_sums,
)
from oddsproof.proofs.trusted.indexed.binders import bind, canonicalize_integer, iter_compounds
from oddsproof.proofs.trusted.indexed.derivations import Derivation, Scalar, infer
from oddsproof.proofs.trusted.indexed.formulas import Comparison, compare, equate
from oddsproof.proofs.trusted.indexed.operators import Element, FiniteProduct, FiniteSum
from oddsproof.proofs.trusted.kernel import Premises
from oddsproof.proofs.trusted.propositions import GuardedTerm, Proposition
from oddsproof.proofs.trusted.rules import is_linear
from oddsproof.proofs.trusted.signs import STRICT, Signs
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Add,
    Constraint,
    Exp,
    Log,
    Multiply,
    Power,
    Substitution,
    Term,
    Variable,
    add,
    collect_variables,
    differentiate,
    iter_subterms,
    ln,
    make_variable,
)
from oddsproof.proofs.trusted.time_limits import get_cpu_time

_MAX_SUMS = 8

type Facts = list[Derivation]


def _sum_termwise(
    context: Context, node: FiniteSum, signs: int, indices: Sequence[Term], effort: int = LOCAL
) -> Facts:
    """Return the sign of `node`, and of `node` less its term at each of `indices`."""
    if not (weak := context.apply_axiom(bound_sum, node, signs | ZERO, effort=effort)):
        return []
    facts = [context.apply_axiom(bound_sum, node, signs | ZERO, j, effort=effort) for j in indices]
    if not signs & ZERO:
        context.decide(compare(node.upper - node.lower, NONNEGATIVE), LINEAR)
        facts.append(context.apply_axiom(bound_sum, node, signs, effort=effort))
    return [weak, *filter(None, facts)]


def _list_sums(terms: Iterable[Term]) -> list[FiniteSum]:
    return [node for node in iter_compounds(terms) if isinstance(node, FiniteSum)][:_MAX_SUMS]


def iter_termwise_lemmas(
    context: Context,
    comparison: Constraint,
    facts: Sequence[Derivation],
    indices: Sequence[Term],
    effort: int,
) -> Iterator[Facts]:
    """Write the term of `comparison` as one sum, and prove that each summand has its signs."""
    state, (term, signs) = context.state, comparison
    sums = _list_sums([term])
    for lower, upper in dict.fromkeys((node.lower, node.upper) for node in sums):
        index, _ = context.enter_range(lower, upper)
        remainder, summands = state.abstract_term(term), []
        for node in (node for node in sums if (node.lower, node.upper) == (lower, upper)):
            placeholder = state.placeholders[node]
            at_zero = Substitution({placeholder: ZERO_TERM})(remainder)
            if is_linear(remainder, placeholder):
                coefficient = differentiate(remainder, placeholder)
            elif _is_polynomial(remainder, placeholder):
                coefficient = _divide_by_variable(remainder, at_zero, placeholder)
            else:
                continue
            summands.append(state.restore_term(coefficient) * node.function(index))
            remainder = at_zero
        if not summands:
            continue
        remainder = state.restore_term(remainder)
        totals = [
            node.function(index)
            for fact in facts
            for node in _list_sums([get_term(fact)])
            if fact.conclusion is equate(node, ONE_TERM) and node.operands[:2] == (lower, upper)
        ]
        offsets: list[Term] = [ZERO_TERM]
        scalar_remainder = state.abstract_term(remainder)
        if Signs([], [scalar_remainder]).infer(scalar_remainder) != ZERO:
            # The remainder may be spread evenly, or by weights that add up to 1.
            weights = [1 / canonicalize_integer(upper + 1 - lower), *totals]
            weights += [add(*totals) / len(totals)] if len(totals) > 1 else []
            offsets += [remainder * weight for weight in weights]
        elif signs != ZERO:  # The difference of two such weights adds up to 0.
            offsets += [first - second for first, second in permutations(totals[:2], 2)]
        for offset in offsets:
            body = add(*summands, offset)
            combined = FiniteSum.build(lower, upper, bind([index], body))
            for mask in STRICT if signs == NONZERO else (signs,):
                if lemmas := _sum_termwise(context, combined, mask, indices, effort):
                    yield lemmas


def _is_polynomial(term: Term, variable: Term) -> bool:
    return all(
        isinstance(node, Add | Multiply | Variable)
        or (isinstance(node, Power) and node.exponent > 0)
        for node in iter_subterms([term])
        if variable in node.variables
    )


def _divide_by_variable(term: Term, at_zero: Term, variable: Term) -> Term:
    ring = Signs([], [term, at_zero]).ring
    return make_quotient(ring, *ring.normalize((term - at_zero) / variable))


def list_summed_facts(context: Context, terms: Sequence[Term], indices: Sequence[Term]) -> Facts:
    """Return the sum of each universal comparison, and the bounds of each sum by one term."""
    facts, variables = [], set(collect_variables(terms))
    sums = _list_sums(terms)
    for lower, upper in dict.fromkeys((node.lower, node.upper) for node in sums):
        index, inner = context.enter_range(lower, upper)
        bodies = [
            node.function(index) for node in sums if (node.lower, node.upper) == (lower, upper)
        ]
        for instance in list_instances(inner, bodies):
            formula = instance.conclusion
            if not isinstance(formula, Comparison) or formula.tag == NONZERO:
                continue
            term = get_term(instance)
            if term.variables - variables == {index} and not isinstance(term, Element):
                node = FiniteSum.build(lower, upper, bind([index], term))
                facts += _sum_termwise(context, node, formula.tag, indices)
    for node in sums if indices else ():
        facts += _sum_termwise(context, node, NONNEGATIVE, indices)
        facts += _sum_termwise(context, node, NONPOSITIVE, indices)
    return facts


def list_sum_orderings(context: Context, terms: Sequence[Term]) -> Facts:
    """Return the order of each two sums over one range whose summands are ordered."""
    facts = []
    for first, second in combinations(_list_sums(terms)[:4], 2):
        if first.operands[:2] == second.operands[:2]:
            index, _ = context.enter_range(first.lower, first.upper)
            function = bind([index], first.function(index) - second.function(index))
            facts.append(prove_sum_sign(context, first.rebuild(first.lower, first.upper, function)))
    return list(filter(None, facts))


def list_range_splits(context: Context, terms: Sequence[Term], indices: Sequence[Term]) -> Facts:
    """Return the equations that take the factor at each of `indices` out of each product."""
    products = [node for node in iter_compounds(terms) if isinstance(node, FiniteProduct)]
    cuts = product(products, indices, (0, 1))
    facts = (
        context.apply_axiom(split_range, n, j + offset, effort=LINEAR) for n, j, offset in cuts
    )
    return list(filter(None, facts))


def list_swapped_sums(context: Context, terms: Sequence[Term]) -> Facts:
    """Return the equations that exchange the order of each double sum."""
    facts: list[Derivation | None] = []
    state = context.state
    for node in _list_sums(terms):
        index, _ = context.enter_range(node.lower, node.upper)
        body = node.function(index)
        for inner in _list_sums([body]):
            scalar = state.abstract_term(body)
            placeholder = state.placeholders[inner]
            is_box = index in inner.variables - (inner.lower + inner.upper).variables
            if is_box and is_linear(scalar, placeholder):
                scale = state.restore_term(differentiate(scalar, placeholder))
                (k,), summand = inner.function.open()
                flat = inner.rebuild(inner.lower, inner.upper, bind([k], scale * summand))
                facts.append(
                    context.apply_axiom(
                        swap_sums, node.rebuild(node.lower, node.upper, bind([index], flat))
                    )
                )
    return list(filter(None, facts))


def iter_cauchy_schwarz_lemmas(context: Context, terms: Sequence[Term]) -> Iterator[Facts]:
    """Yield the inequality wherever one summand is the geometric mean of two others, or of 1."""
    sums = _list_sums(terms)
    for lower, upper in dict.fromkeys((node.lower, node.upper) for node in sums):
        index, inner = context.enter_range(lower, upper)
        functions = [node.function for node in sums if (node.lower, node.upper) == (lower, upper)]
        functions.append(bind([index], ONE_TERM))
        signs, bodies = Problem(inner, [f(index) for f in functions], LOCAL).build_ring()
        for middle in range(len(functions)):
            for i, j in combinations(range(len(functions)), 2):
                if (
                    middle not in (i, j)
                    and signs.infer(bodies[i] * bodies[j] - bodies[middle] ** 2) == ZERO
                ):
                    node = FiniteSum.build(lower, upper, functions[middle])
                    if lemma := context.apply_axiom(
                        apply_cauchy_schwarz, node, functions[i], functions[j]
                    ):
                        yield [lemma]


def _list_weighted_logarithms(
    state: SearchState, body: Term, index: Term
) -> list[tuple[Term, Term]]:
    """Return pairs (w, u) such that `body` has the summand w * ln(u), or w * u with u = exp(x)."""
    scalar, pairs = state.abstract_term(body), []
    for node in iter_subterms([scalar]):
        if isinstance(node, Log | Exp) and index in state.restore_term(node).variables:
            weight = differentiate(scalar, node)
            if node not in iter_subterms([weight]):
                pairs.append((weight, node.args[0] if isinstance(node, Log) else node))
    for (w, u), (v, other) in combinations(list(pairs)[:4], 2):
        if Signs([], [w, v]).infer(w + v) == ZERO:
            pairs.insert(0, (w, u / other))
    return [(state.restore_term(w), state.restore_term(u)) for w, u in pairs]


def iter_jensen_lemmas(
    context: Context, terms: Sequence[Term], indices: Sequence[Term], effort: int
) -> Iterator[Facts]:
    """Sum the tangent bounds of ln, and of convex summands, at a weighted mean."""
    sums = _list_sums(terms)
    for lower, upper in dict.fromkeys((node.lower, node.upper) for node in sums):
        index, inner = context.enter_range(lower, upper)
        bodies = [
            node.function(index) for node in sums if (node.lower, node.upper) == (lower, upper)
        ]

        def build_sum(
            body: Term, lower: Term = lower, upper: Term = upper, index: Variable = index
        ) -> Any:
            return FiniteSum.build(lower, upper, bind([index], body))

        differences = [a - b for a, b in combinations(bodies[:4], 2)]
        pairs = [
            p
            for body in (*bodies, *differences)
            for p in _list_weighted_logarithms(context.state, body, index)
        ]
        for w, u in list(dict.fromkeys(pairs))[:6]:
            factor = next((x for x in (w, -w) if inner.prove(compare(x, NONNEGATIVE))), None)
            for argument in (1 / u, u) if factor else ():
                assert factor
                for center in (build_sum(factor * argument) / build_sum(factor), ONE_TERM):
                    if lemmas := _bound_logarithm(
                        context, build_sum, factor, argument / center, indices
                    ):
                        yield lemmas
        for body in bodies:
            elements = [n for n in iter_compounds([body]) if index in n.variables][:3]
            weights: list[Term] = [ONE_TERM, *elements]
            for x, weight in product(elements, weights):
                scalar, placeholder = (
                    context.state.abstract_term(body),
                    context.state.abstract_term(x),
                )
                if (
                    weight is x
                    or is_linear(scalar, placeholder)
                    or len(elements) != 1 + (weight is not ONE_TERM)
                ):
                    continue
                mean = build_sum(weight * x) / build_sum(weight)
                slope = context.state.restore_term(differentiate(scalar, placeholder))
                at_mean = Substitution({x: mean})
                gap = build_sum(body - at_mean(body) - at_mean(slope) * (x - mean))
                ranges = _list_mean_ranges(context, build_sum, weight, x, mean)
                for signs in (NONNEGATIVE, NONPOSITIVE):
                    if lemmas := _sum_termwise(
                        context.add_facts(*ranges), gap, signs, indices, effort
                    ):
                        yield [*ranges, *lemmas]
                        break


def _list_mean_ranges(
    context: Context, build_sum: Callable[[Term], Any], weight: Term, x: Term, mean: Term
) -> Facts:
    """Return that the mean is positive, and below 1, if each element is."""
    facts = []
    for margin, of_mean in ((x, mean), (1 - x, 1 - mean)):
        if summed := prove_sum_sign(context, build_sum(weight * margin)):
            facts.append(context.add_facts(summed).prove(compare(of_mean, summed.conclusion.tag)))
    return list(filter(None, facts))


@cache
def _get_tangent_lemma() -> tuple[tuple[Variable, Variable], Certificate]:
    """Return a certificate that w >= 0 and u > 0 imply w * (u - 1 - ln(u)) >= 0."""
    w, u = make_variable("weight"), make_variable("argument")
    premises = Premises([Constraint(w, NONNEGATIVE), Constraint(u, POSITIVE)], [])
    proposition = Proposition(GuardedTerm(w * (u - 1 - ln(u))), GuardedTerm(ZERO_TERM), NONNEGATIVE)
    (reduction,) = cast(
        "list[Reduction]", Prover().decide(premises, proposition, None, get_cpu_time() + 10)
    )
    return (w, u), reduction.build_certificate()


def _bound_logarithm(
    context: Context,
    build_sum: Callable[[Term], Any],
    weight: Term,
    argument: Term,
    indices: Sequence[Term],
) -> Facts:
    node = build_sum(weight * (argument - 1 - ln(argument)))
    index, inner = context.enter_range(node.lower, node.upper)
    premises = [inner.prove(compare(weight, NONNEGATIVE)), inner.prove(compare(argument, POSITIVE))]
    goal = compare(node.function(index), NONNEGATIVE)
    if not all(premises) or not isinstance(goal, Comparison):
        return []
    variables, certificate = _get_tangent_lemma()
    rule = Scalar(
        certificate.constraints, tuple(zip(variables, (weight, argument), strict=True)), certificate
    )
    contradiction = infer(rule, *filter(None, premises), assume(goal.negate()))
    context.state.proved[goal].append(derive_anything(goal, contradiction))
    return _sum_termwise(context, node, NONNEGATIVE, indices)
