"""The axiom schemas for limits. The parameter of each function tends to +oo.

A limit at -oo or at a point is stated through x = -y or x = a +- 1/y.
"""

from collections.abc import Sequence
from functools import reduce

from oddsproof.proofs.trusted.cases import InvalidInferenceError, require
from oddsproof.proofs.trusted.indexed.axioms import AxiomInstance, register_axiom
from oddsproof.proofs.trusted.indexed.binders import Lambda, bind, iter_compounds
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    TRUE,
    ExtendedTerm,
    Formula,
    Infinity,
    Ranged,
    compare,
    conjoin,
    equate,
    make_eventually,
    quantify,
    tends_to,
)
from oddsproof.proofs.trusted.indexed.operators import FiniteProduct, FiniteSum, LimitValue
from oddsproof.proofs.trusted.signs import PRODUCT_SIGNS, STRICT, get_power_signs
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Abs,
    Add,
    Exp,
    Log,
    Multiply,
    Power,
    Sqrt,
    Term,
    Variable,
    absolute,
    differentiate,
    iter_conditions,
    multiply,
    replace_args,
)


def make_tends(variable: Variable, term: Term, limit: ExtendedTerm) -> Formula:
    return tends_to(bind([variable], term), limit)


def _make_eventually(variable: Variable, *formulas: Formula) -> Formula:
    return make_eventually(bind([variable], conjoin(*formulas)))


@register_axiom
def take_leaf_limit(variable: Variable, term: Term) -> AxiomInstance:
    require(term is variable or variable not in term.variables, "take_leaf_limit: term varies")
    return [], make_tends(variable, term, Infinity.PLUS if term is variable else term)


@register_axiom
def take_operation_limit(
    variable: Variable, term: Term, limits: Sequence[ExtendedTerm], side: int | None = None
) -> AxiomInstance:
    """The limit of a scalar operation, from the `limits` of its arguments.

    `side` is a strict sign. For a divergent product, it is that of the product of the finite
    limits. For ln or a negative power of an argument that tends to 0, it is the argument's.
    """
    require(term.args and side in (None, *STRICT), "take_operation_limit: invalid term or side")
    hypotheses = [make_tends(variable, *pair) for pair in zip(term.args, limits, strict=True)]
    infinite: list[int] = [limit for limit in limits if isinstance(limit, Infinity)]
    finite = [limit for limit in limits if not isinstance(limit, Infinity)]
    is_singular = isinstance(term, Log) or (isinstance(term, Power) and term.exponent < 0)
    result: ExtendedTerm | None = None
    if not infinite and side is None:
        result = replace_args(term, tuple(finite))
        if is_singular:
            hypotheses.append(compare(finite[0], POSITIVE if isinstance(term, Log) else NONZERO))
    elif not infinite and side and is_singular:
        sign = _make_eventually(variable, compare(term.args[0], side))
        hypotheses += [compare(finite[0], ZERO), sign]
        if isinstance(term, Power):
            result = Infinity(get_power_signs(side, term.exponent))
        elif side == POSITIVE:
            result = Infinity.MINUS
    elif infinite and side and isinstance(term, Multiply):
        hypotheses.append(compare(multiply(*finite), side))
        result = Infinity(reduce(lambda a, b: PRODUCT_SIGNS[a][b], infinite, side))
    elif len(set(infinite)) == 1:
        result = _apply_at_infinity(term, infinite[0])
    if result is None:
        raise InvalidInferenceError("take_operation_limit: the form is indeterminate")
    return hypotheses, make_tends(variable, term, result)


def _apply_at_infinity(operation: Term, sign: int) -> ExtendedTerm | None:
    match operation:
        case Add():
            return Infinity(sign)
        case Power(exponent=exponent) if exponent:
            return Infinity(get_power_signs(sign, exponent)) if exponent > 0 else ZERO_TERM
        case Exp():
            return Infinity.PLUS if sign == POSITIVE else ZERO_TERM
        case Abs():
            return Infinity.PLUS
        case Log() | Sqrt() if sign == POSITIVE:
            return Infinity.PLUS
    return None


@register_axiom
def take_termwise_limit(variable: Variable, node: Ranged, limits: Lambda) -> AxiomInstance:
    """A sum or a product over a fixed range is continuous."""
    is_fixed = variable not in (node.lower + node.upper).variables
    require(isinstance(node, FiniteSum | FiniteProduct), "take_termwise_limit: invalid node")
    require(is_fixed, "take_termwise_limit: the range varies")
    terms = quantify(
        node.lower, node.upper, lambda i: make_tends(variable, node.function(i), limits(i))
    )
    return [terms], make_tends(variable, node, node.rebuild(node.lower, node.upper, limits))


@register_axiom
def keep_limit_sign(
    variable: Variable, term: Term, limit: ExtendedTerm, sign: int
) -> AxiomInstance:
    """A function eventually has the strict sign of its limit."""
    require(sign in STRICT, "keep_limit_sign: sign is not strict")
    hypotheses = [make_tends(variable, term, limit)]
    if isinstance(limit, Infinity):
        require(limit == sign, "keep_limit_sign: the limit has the opposite sign")
    else:
        hypotheses.append(compare(limit, sign))
    return hypotheses, _make_eventually(variable, compare(term, sign))


@register_axiom
def replace_function(
    variable: Variable, term: Term, other: Term, limit: ExtendedTerm
) -> AxiomInstance:
    """Functions that are eventually equal have the same limit."""
    equal = _make_eventually(variable, equate(term, other))
    return [equal, make_tends(variable, other, limit)], make_tends(variable, term, limit)


@register_axiom
def squeeze(variable: Variable, term: Term, bound: Term) -> AxiomInstance:
    is_bounded = _make_eventually(variable, compare(bound - absolute(term), NONNEGATIVE))
    vanishes = make_tends(variable, bound, ZERO_TERM)
    return [is_bounded, vanishes], make_tends(variable, term, ZERO_TERM)


@register_axiom
def compose_limit(
    variable: Variable, outer: Lambda, inner: Term, limit: ExtendedTerm
) -> AxiomInstance:
    require(variable not in outer.variables, "compose_limit: variable occurs in outer")
    hypotheses = [tends_to(outer, limit), make_tends(variable, inner, Infinity.PLUS)]
    return hypotheses, make_tends(variable, outer(inner), limit)


@register_axiom
def apply_lhopital(
    variable: Variable,
    numerator: Term,
    denominator: Term,
    denominator_limit: ExtendedTerm,
    limit: ExtendedTerm,
) -> AxiomInstance:
    """Both functions tend to 0, or `denominator` diverges."""
    parts = numerator, denominator
    is_scalar = not any(variable in node.variables for node in iter_compounds(parts))
    require(type(variable) is Variable and is_scalar, "apply_lhopital: not a real scalar function")
    hypotheses = [make_tends(variable, denominator, denominator_limit)]
    if not isinstance(denominator_limit, Infinity):
        hypotheses += [compare(denominator_limit, ZERO), make_tends(variable, numerator, ZERO_TERM)]
    upper, lower = (differentiate(part, variable) for part in parts)
    conditions = [compare(*c) for part in parts for c in iter_conditions(part, variable)]
    hypotheses.append(_make_eventually(variable, *conditions, compare(lower, NONZERO)))
    hypotheses.append(make_tends(variable, upper / lower, limit))
    return hypotheses, make_tends(variable, numerator / denominator, limit)


@register_axiom
def equate_limits(function: Lambda, first: ExtendedTerm, second: ExtendedTerm) -> AxiomInstance:
    """A limit is unique."""
    if isinstance(first, Infinity) or isinstance(second, Infinity):
        conclusion: Formula = TRUE if first is second else FALSE
    else:
        conclusion = equate(first, second)
    return [tends_to(function, first), tends_to(function, second)], conclusion


@register_axiom
def name_limit(function: Lambda, limit: Term) -> AxiomInstance:
    require(not isinstance(limit, Infinity), "name_limit: the limit is infinite")
    return [tends_to(function, limit)], tends_to(function, LimitValue.intern(function))


@register_axiom
def replace_limit(function: Lambda, limit: Term, value: Term) -> AxiomInstance:
    is_finite = not isinstance(limit, Infinity) and not isinstance(value, Infinity)
    require(is_finite, "replace_limit: a limit is infinite")
    return [tends_to(function, limit), equate(limit, value)], tends_to(function, value)
