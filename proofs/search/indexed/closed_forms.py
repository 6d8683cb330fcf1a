"""Closed forms of first-order recurrences that are linear in the term, or in its reciprocal."""

from contextlib import suppress
from functools import partial

from oddsproof.proofs.search.case_analysis import TACTIC_ERRORS
from oddsproof.proofs.search.indexed.context import LINEAR, LOCAL, Context
from oddsproof.proofs.search.indexed.deduction import Equation, assume, derive_anything
from oddsproof.proofs.search.indexed.induction import prove_by_induction
from oddsproof.proofs.search.indexed.monomials import Separator
from oddsproof.proofs.search.indexed.node_facts import list_node_facts
from oddsproof.proofs.search.indexed.problems import Problem
from oddsproof.proofs.trusted.indexed.binders import Lambda, bind, make_function
from oddsproof.proofs.trusted.indexed.formulas import Formula, compare, equate
from oddsproof.proofs.trusted.indexed.operators import (
    FiniteProduct,
    FiniteSum,
    Recurrence,
    make_real_power,
    make_sum,
)
from oddsproof.proofs.trusted.terms import NONZERO, ONE_TERM, ZERO, Term, Variable


def derive_closed_form(context: Context, node: Recurrence) -> Equation | None:
    if len(node.initial_values) != 1:
        return None
    return context.memoize(("closed form", node), partial(_derive_closed_form, context, node))


def _derive_closed_form(context: Context, node: Recurrence) -> Equation | None:
    context = context.add_facts()
    context.uses_closed_forms = False
    t, inner = context.enter_range(node.start, node.index - 1)
    previous, inner = inner.introduce_variable(Variable)
    for exponent in (1, -1):
        with suppress(*TACTIC_ERRORS):
            step = node.step(t, previous**exponent) ** exponent
            separator = Separator(Problem(inner, [step], LOCAL), previous)
            numerator, denominator = separator.fractions[0]
            parts = separator.collect_coefficients(numerator)
            offset = separator.to_factored_term(parts.pop((), 0 * numerator), denominator)
            monomials = [separator.to_term(separator.ring.make_monomial(m)) for m in parts]
            if monomials not in ([], [previous]) or separator.split_factors(denominator)[1]:
                continue
            rate = separator.to_factored_term(sum(parts.values(), 0 * numerator), denominator)
            initial = node.initial_values[0] ** exponent
            solution = _solve_linear(
                context, node.start, initial, bind([t], rate), bind([t], offset)
            )
            if solution and (equation := _prove_solution(context, node, solution, exponent)):
                return equation
    return None


def _solve_linear(
    context: Context, start: Term, initial: Term, rate: Lambda, offset: Lambda
) -> Lambda | None:
    """Return the solution of x[t + 1] = rate(t) * x[t] + offset(t)."""
    a, b = rate(start), offset(start)
    is_rate_constant, is_offset_constant = a is rate.operands[0], b is offset.operands[0]
    if not is_rate_constant:
        t, inner = context.enter_range(start, start + 1)
        separator = Separator(Problem(inner, [offset(t) / (1 - rate(t))], LINEAR), t)
        limit = separator.to_factored_term(*separator.fractions[0])
        if t in limit.variables:
            return None
        return make_function(
            lambda k: limit + (initial - limit) * FiniteProduct.build(start, k - 1, rate)
        )
    is_unit_rate = context.decide(equate(a, ONE_TERM))
    if is_unit_rate is None:
        return None
    if is_unit_rate:
        return make_function(lambda t: initial + FiniteSum.build(start, t - 1, offset))
    if is_offset_constant:
        fixed = b / (1 - a)
        return make_function(lambda t: fixed + (initial - fixed) * make_real_power(a, t - start))

    def get_term(t: Term) -> Term:
        inputs = make_sum(start, t - 1, lambda k: offset(k) * make_real_power(a, t - 1 - k))
        return initial * make_real_power(a, t - start) + inputs

    return make_function(get_term)


def _prove_solution(
    context: Context, node: Recurrence, solution: Lambda, exponent: int
) -> Equation | None:
    def get_predicate(t: Term) -> Formula:
        return equate(node.get_term(t) ** exponent, solution(t))

    # No tactic may ask for this closed form again, so the proof uses only LOCAL effort.
    derivation = prove_by_induction(context, get_predicate, node.start, node.index, LOCAL)
    value = solution(node.index) ** exponent
    if derivation and exponent == -1:
        extended = context.add_facts(derivation, *list_node_facts(context, node))
        is_nonzero = Problem(
            extended,
            [],
            LINEAR,
            [
                derivation,
                *list_node_facts(context, node),
                assume(compare(solution(node.index), ZERO)),
            ],
        ).refute(None, True)
        nonzero = is_nonzero and derive_anything(compare(solution(node.index), NONZERO), is_nonzero)
        derivation = nonzero and extended.add_facts(nonzero).prove(equate(node, value))
    return Equation(value, derivation) if derivation else None
