"""The axiom schemas for sums, products, powers and recurrences.

Each function returns the hypotheses and the conclusion of one instance. All are true in the total
semantics of `formulas`, so none has a condition for being defined.
"""

from collections.abc import Callable, Sequence
from functools import reduce

from oddsproof.proofs.trusted.cases import require
from oddsproof.proofs.trusted.indexed.binders import (
    Lambda,
    canonicalize_integer,
    get_linear_form,
    make_function,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    Formula,
    Ranged,
    Universal,
    compare,
    conjoin,
    disjoin,
    equate,
    imply,
    is_between,
    quantify,
)
from oddsproof.proofs.trusted.indexed.operators import (
    Conditional,
    FiniteProduct,
    FiniteSum,
    RealPower,
    Recurrence,
    make_conditional,
    make_floor,
    make_real_power,
    make_sum,
    require_integer,
)
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Term,
    add,
    exp,
    ln,
    multiply,
)

type AxiomInstance = tuple[Sequence[Formula], Formula]

AXIOMS: dict[str, Callable[..., AxiomInstance]] = {}


def register_axiom[**P](schema: Callable[P, AxiomInstance]) -> Callable[P, AxiomInstance]:
    AXIOMS[schema.__name__] = schema
    return schema


def _combine(node: Ranged, *terms: Term) -> Term:
    require(isinstance(node, FiniteSum | FiniteProduct), "node is not a sum or a product")
    return add(*terms) if isinstance(node, FiniteSum) else multiply(*terms)


def _quantify_except(
    node: Ranged, excluded: Term | None, get_body: Callable[[Term], Formula]
) -> list[Formula]:
    """Return that `get_body` holds on the range, except at the index `excluded` in the range."""
    if excluded is None:
        return [quantify(node.lower, node.upper, get_body)]
    others = quantify(node.lower, node.upper, lambda i: disjoin(equate(i, excluded), get_body(i)))
    return [node.contains(excluded), others]


def _require_class(node: Term, node_class: type) -> None:
    require(isinstance(node, node_class), f"node is not a {node_class.__name__}")


@register_axiom
def split_sign(term: Term, *branches: int) -> AxiomInstance:
    """The masks `branches` cover every sign."""
    require(reduce(int.__or__, branches, 0) == ANY, "split_sign: a sign is missing")
    return [], disjoin(*(compare(term, signs) for signs in branches))


@register_axiom
def induct(goal: Universal) -> AxiomInstance:
    _require_class(goal, Universal)
    holds = goal.function
    step = quantify(goal.lower, goal.upper - 1, lambda k: imply(holds(k), holds(k + 1)))
    return [imply(goal.contains(goal.lower), holds(goal.lower)), step], goal


@register_axiom
def evaluate_empty_range(node: Ranged) -> AxiomInstance:
    return [compare(node.lower - node.upper, POSITIVE)], equate(node, _combine(node))


@register_axiom
def evaluate_unit_range(node: Ranged) -> AxiomInstance:
    return [equate(node.lower, node.upper)], equate(node, _combine(node, node.function(node.lower)))


@register_axiom
def split_range(node: Ranged, cut: Term) -> AxiomInstance:
    """The second part starts at `cut`. Either part may be empty."""
    first = node.rebuild(node.lower, cut - 1, node.function)
    second = node.rebuild(cut, node.upper, node.function)
    conclusion = equate(node, _combine(node, first, second))
    return [is_between(node.lower, cut, node.upper + 1)], conclusion


@register_axiom
def reindex(node: Ranged, offset: Term, is_reversed: bool) -> AxiomInstance:
    """The new index is `offset` + i, or `offset` - i if `is_reversed`."""
    if is_reversed:
        bounds = offset - node.upper, offset - node.lower
    else:
        bounds = offset + node.lower, offset + node.upper
    function = make_function(lambda k: node.function(offset - k if is_reversed else k - offset))
    return [], equate(node, _combine(node, node.rebuild(*bounds, function)))


@register_axiom
def expand_sum(
    node: FiniteSum, parts: Sequence[tuple[Term, Lambda]], excluded: Term | None = None
) -> AxiomInstance:
    """Linearity: the summand is the sum of coefficient * function(i), except at `excluded`."""
    _require_class(node, FiniteSum)

    def get_difference(index: Term) -> Term:
        summand: Term = node.function(index)
        return summand - add(*(coefficient * function(index) for coefficient, function in parts))

    total = add(*(c * node.rebuild(node.lower, node.upper, function) for c, function in parts))
    if excluded is not None:
        total += get_difference(excluded)
    hypotheses = _quantify_except(node, excluded, lambda i: compare(get_difference(i), ZERO))
    return hypotheses, equate(node, total)


@register_axiom
def bound_sum(node: FiniteSum, signs: int, excluded: Term | None = None) -> AxiomInstance:
    """A sum, less its term at `excluded`, has the sign of its terms."""
    _require_class(node, FiniteSum)
    require(signs != NONZERO and 0 < signs < ANY, "bound_sum: signs is not closed under addition")
    hypotheses = _quantify_except(node, excluded, lambda i: compare(node.function(i), signs))
    if excluded is not None:
        return hypotheses, compare(node - node.function(excluded), signs | ZERO)
    if not signs & ZERO:
        hypotheses.append(compare(node.upper - node.lower, NONNEGATIVE))
    return hypotheses, compare(node, signs)


@register_axiom
def telescope(node: FiniteSum, antidifference: Lambda) -> AxiomInstance:
    _require_class(node, FiniteSum)
    lower, upper, total = node.lower, node.upper, antidifference
    steps = quantify(lower, upper, lambda i: equate(node.function(i), total(i + 1) - total(i)))
    conclusion = equate(node, total(upper + 1) - total(lower))
    return [compare(upper + 1 - lower, NONNEGATIVE), steps], conclusion


@register_axiom
def swap_sums(node: FiniteSum) -> AxiomInstance:
    """The summand is a sum whose bounds do not depend on the outer index."""
    _require_class(node, FiniteSum)
    (index,), inner = node.function.open()
    _require_class(inner, FiniteSum)
    require(index not in (inner.lower + inner.upper).variables, "swap_sums: range is not a box")

    def sum_column(k: Term) -> Term:
        return make_sum(node.lower, node.upper, lambda i: node.function(i).function(k))

    return [], equate(node, make_sum(inner.lower, inner.upper, sum_column))


@register_axiom
def apply_cauchy_schwarz(node: FiniteSum, first: Lambda, second: Lambda) -> AxiomInstance:
    """The square of each summand is at most the product of the nonnegative `first` and `second`."""
    _require_class(node, FiniteSum)

    def get_hypothesis(i: Term) -> Formula:
        margins = first(i), second(i), first(i) * second(i) - node.function(i) ** 2
        return conjoin(*(compare(margin, NONNEGATIVE) for margin in margins))

    totals = (node.rebuild(node.lower, node.upper, function) for function in (first, second))
    conclusion = compare(multiply(*totals) - node**2, NONNEGATIVE)
    return [quantify(node.lower, node.upper, get_hypothesis)], conclusion


@register_axiom
def exponentiate_sum(node: FiniteProduct) -> AxiomInstance:
    """A product of positive factors is the exponential of the sum of their logarithms."""
    _require_class(node, FiniteProduct)
    positive = quantify(node.lower, node.upper, lambda i: compare(node.function(i), POSITIVE))
    logarithm = make_sum(node.lower, node.upper, lambda i: ln(node.function(i)))
    return [positive], equate(node, exp(logarithm))


@register_axiom
def expand_product(
    node: FiniteProduct, constant: Term, parts: Sequence[tuple[Lambda, int]]
) -> AxiomInstance:
    """The factor is `constant` times the product of function(i)^exponent over `parts`."""
    _require_class(node, FiniteProduct)
    lower, upper = node.lower, node.upper

    def get_equation(i: Term) -> Formula:
        return equate(node.function(i), multiply(constant, *(f(i) ** n for f, n in parts)))

    hypotheses = [quantify(lower, upper, get_equation)]
    factors = [node.rebuild(lower, upper, function) ** n for function, n in parts]
    if constant is not ONE_TERM:
        hypotheses.append(compare(upper + 1 - lower, NONNEGATIVE))
        factors.append(make_real_power(constant, upper + 1 - lower))
    return hypotheses, equate(node, multiply(*factors))


@register_axiom
def bound_product(node: FiniteProduct, signs: int) -> AxiomInstance:
    """A product has the sign of its factors, if `signs` is closed under multiplication."""
    _require_class(node, FiniteProduct)
    require(signs in (POSITIVE, NONNEGATIVE, NONZERO), "bound_product: signs is not closed")
    factors = quantify(node.lower, node.upper, lambda i: compare(node.function(i), signs))
    return [factors], compare(node, signs)


@register_axiom
def select_branch(node: Conditional, is_true: bool) -> AxiomInstance:
    _require_class(node, Conditional)
    condition, if_true, if_false = node.operands
    if is_true:
        return [condition], equate(node, if_true)
    return [condition.negate()], equate(node, if_false)


@register_axiom
def evaluate_power(node: RealPower, base_sign: int) -> AxiomInstance:
    """A negative base requires an integer exponent."""
    _require_class(node, RealPower)
    base, exponent = node.operands
    hypotheses = [compare(base, base_sign)]
    if base_sign == POSITIVE:
        value = exp(exponent * ln(base))
    elif base_sign == ZERO:
        value = make_conditional(compare(exponent, ZERO), ONE_TERM, ZERO_TERM)
    else:
        require(base_sign == NEGATIVE, "evaluate_power: base_sign is not a single sign")
        hypotheses.append(require_integer(exponent))
        value = make_real_power(-ONE_TERM, exponent) * exp(exponent * ln(-base))
    return hypotheses, equate(node, value)


@register_axiom
def reduce_parity(exponent: Term) -> AxiomInstance:
    """(-1)^`exponent` is the product of (-1)^m over its summands m with an odd coefficient."""
    form = get_linear_form(canonicalize_integer(exponent))
    odd = [make_real_power(-ONE_TERM, m) for m, c in form.items() if c.p % 2]
    return [], equate(make_real_power(-ONE_TERM, exponent), multiply(*odd))


@register_axiom
def square_parity(exponent: Term) -> AxiomInstance:
    return [require_integer(exponent)], equate(make_real_power(-ONE_TERM, exponent) ** 2, ONE_TERM)


@register_axiom
def bound_floor(term: Term) -> AxiomInstance:
    fraction = term - make_floor(term)
    return [], conjoin(compare(fraction, NONNEGATIVE), compare(1 - fraction, POSITIVE))


@register_axiom
def select_initial_value(node: Recurrence, offset: int) -> AxiomInstance:
    _require_class(node, Recurrence)
    require(0 <= offset < len(node.initial_values), "select_initial_value: offset is out of range")
    return [equate(node.index, node.start + offset)], equate(node, node.initial_values[offset])


@register_axiom
def unfold_recurrence(node: Recurrence) -> AxiomInstance:
    _require_class(node, Recurrence)
    index = canonicalize_integer(node.index - len(node.initial_values))
    value = node.step(*node.list_step_arguments(index))
    return [compare(index - node.start, NONNEGATIVE)], equate(node, value)
