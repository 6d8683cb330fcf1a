"""Signs of constants and on boxes, which the tactic `interval` proves in a separate lemma."""

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import reduce

from flint import arb, ctx, fmpq

from oddsproof.proofs.export.bounds import Bound
from oddsproof.proofs.export.expressions import (
    AND,
    CALL,
    GROUP,
    Expr,
    combine_operands,
    iter_nodes,
    make_expr,
    make_rational,
    replace_subterms,
)
from oddsproof.proofs.export.facts import (
    LEMMA,
    MASKS,
    Fact,
    apply_lemma,
    chain_equations,
    derive_equation,
    flip_equation,
    prove_convertible,
    rewrite_arguments,
    rewrite_sign,
    state_sign,
    weaken_sign,
)
from oddsproof.proofs.export.forms import Form, expand_polynomial
from oddsproof.proofs.export.reflection import make_group, open_group
from oddsproof.proofs.trusted.intervals import enclose_terms, get_ball_signs
from oddsproof.proofs.trusted.signs import STRICT
from oddsproof.proofs.trusted.subdivision import Box, find_undecided_boxes
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    Constraint,
    Term,
    differentiate,
)

_PRECISIONS_BITS = (20, 50, 120, 300, 700, 1500)
_MAX_BOX_COUNTS = (5000, 2000)  # With one variable, and with several.
_MAX_EXPONENT = 10**9
_MAX_LOGARITHM_WEIGHT = 256
_BINARY_OPERATIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_FUNCTIONS: dict[str, Callable[..., arb]] = {
    GROUP: lambda x: x,
    "opp": operator.neg,
    "inv": lambda x: 1 / x,
    "^": lambda x, n: x ** n.unique_fmpz(),
    "exp": lambda x: x.exp() if abs(x) < _MAX_EXPONENT else arb.nan(),
    "ln_abs": lambda x: abs(x).log(),
    "root": lambda n, x: (abs(x).log() / n).exp(),
}


def is_enclosable(expr: Expr) -> bool:
    heads = {*_BINARY_OPERATIONS, *_FUNCTIONS}
    return all(e.value is not None or e.sort or e.head in heads for e in iter_nodes(expr))


def match_logarithm(constant: Expr) -> Expr | None:
    """Return the rational r if `constant` is ln(r), whose sign needs no enclosure."""
    ratio = Fraction(1)
    for weight, powers in expand_polynomial(constant).list_monomials():
        logarithm = Form(Fraction(1), powers).expr
        prime = open_group(logarithm.args[0]).value if logarithm.head == "ln_abs" else None
        if not prime or constant.head != GROUP or abs(weight) > _MAX_LOGARITHM_WEIGHT:
            return None
        ratio *= Fraction(prime) ** int(weight)
    return (
        make_group(make_rational(ratio)) if ratio.numerator * ratio.denominator < 2**256 else None
    )


def _enclose_expr(expr: Expr, box: Mapping[Expr, tuple[Bound, Bound]]) -> arb:
    ends = {x: [arb(fmpq(*b.value.as_integer_ratio())) for b in pair] for x, pair in box.items()}
    balls = {x: low.union(high) for x, (low, high) in ends.items()}
    for node in iter_nodes(expr, balls.__contains__):
        args = [balls[arg] for arg in node.args]
        if node.value is not None:
            balls[node] = +arb(node.value)
        elif node.head in _BINARY_OPERATIONS:
            balls[node] = reduce(_BINARY_OPERATIONS[node.head], args)
        else:
            balls[node] = _FUNCTIONS[node.head](*args)
    return balls[expr]


def prove_enclosed_sign(
    factor: Expr, box: Mapping[Expr, tuple[Bound, Bound]], infer_factor: Callable[[Expr], Fact]
) -> Fact | None:
    """Return the strict sign of `factor`, or None. `box` has narrow bounds on its variables."""

    def expand_roots(expr: Expr) -> Fact:
        if not any(node.head == "root" for node in iter_nodes(expr)):
            return prove_convertible(expr)
        if expr.head != "root":
            return rewrite_arguments(expr, expand_roots)
        order, radicand = expr.args
        value = make_expr("exp", make_expr("ln_abs", radicand) / (order.value or 1))
        nonzero = weaken_sign(infer_factor(radicand), NONZERO)
        equation = derive_equation(expr, value, "root_nonzero", *expr.args, nonzero)
        return chain_equations(equation, expand_roots(value))

    for bits in _PRECISIONS_BITS:
        with ctx.workprec(bits):
            signs = get_ball_signs(_enclose_expr(factor, box))
        if signs in STRICT:
            equation = expand_roots(factor)
            bounds = [
                state_bounds(low.prove_distance(x, POSITIVE), high.prove_distance(x, NEGATIVE))
                for x, (low, high) in box.items()
            ]
            # Interval rounds outwards at each step, so it needs more bits than ball arithmetic.
            options = [f"i_prec {bits + 40}"]
            fact = _apply_interval(equation.right, signs, list(box), bounds, options)
            return rewrite_sign(fact, flip_equation(equation))
    return None


def state_bounds(above: Fact, below: Fact) -> Fact:
    """Return `low <= x <= high`, from the signs of x - low and high - x."""
    (x, low), (high, _) = (open_group(fact.term).args for fact in (above, below))
    statement = make_expr(AND, make_expr("<=", low, x), make_expr("<=", x, high))
    facts = (weaken_sign(fact, NONNEGATIVE) for fact in (above, below))
    return apply_lemma(statement, "interval_bounds", low, x, high, *facts)


def find_excluded_constraint(
    box: Box, constraints: Sequence[Constraint]
) -> tuple[Constraint, int] | None:
    """Return a constraint that fails on the whole box, and the strict sign that its term has."""
    max_box_count = _MAX_BOX_COUNTS[len(box) > 1]
    for constraint in constraints:
        for sign in (NEGATIVE, POSITIVE):
            opposite = Constraint(constraint.term, ANY & ~sign)
            if not sign & constraint.signs and _is_excluded(box, opposite, max_box_count):
                return constraint, sign
    return None


def _is_excluded(box: Box, constraint: Constraint, max_box_count: int) -> bool:
    """Bisect as `interval` does, which has a mean value form in only the first variable."""
    if len(box) == 1:
        return not find_undecided_boxes(box, (constraint,), max_box_count)
    pending, term, first = [(box, 0)], constraint.term, box[0][0]
    slope = differentiate(term, first)
    for _ in range(max_box_count):
        part, depth = pending.pop()
        balls: dict[Term, arb] = {x: arb(low).union(arb(high)) for x, low, high in part}
        value, change = enclose_terms([term, slope], balls)
        (center,) = enclose_terms([term], balls | {first: balls[first].mid()})
        mean_value = center + change * (balls[first] - balls[first].mid())
        if get_ball_signs(value) & get_ball_signs(mean_value) & constraint.signs:
            x, low, high = part[index := depth % len(part)]
            halves = (x, low, (low + high) / 2), (x, (low + high) / 2, high)
            pending += [((*part[:index], half, *part[index + 1 :]), depth + 1) for half in halves]
        if not pending:
            return True
    return False


def prove_sign_on_box(
    term: Expr, sign: int, variables: Sequence[Expr], bounds: Sequence[Fact]
) -> Fact:
    """Return the sign of `term` at the values that `bounds` enclose, one for each variable."""
    options = [*(f"i_bisect {x}" for x in variables), f"i_autodiff {variables[0]}"]
    options += [f"i_depth {40 * len(variables)}", "i_prec 80"]
    return _apply_interval(term, sign, variables, bounds, options)


def _apply_interval(
    term: Expr, sign: int, variables: Sequence[Expr], bounds: Sequence[Fact], options: Sequence[str]
) -> Fact:
    values = {x: fact.left.args[1] for x, fact in zip(variables, bounds, strict=True)}
    ranges = [
        replace_subterms(f.statement, {values[x]: x})
        for x, f in zip(variables, bounds, strict=True)
    ]
    formula = combine_operands(
        "->", [*ranges, make_expr(">" if sign == POSITIVE else "<", term, 0)]
    )
    formula = reduce(lambda body, x: make_expr("forall", x, body), reversed(variables), formula)
    lemma = make_expr(
        LEMMA, formula, make_expr(f"intros; unfold ln_abs; interval with ({', '.join(options)})")
    )
    instance, value = (
        make_expr(CALL, lemma, *values.values(), *(f.proof for f in bounds)),
        replace_subterms(term, values),
    )
    return apply_lemma(state_sign(sign, value), "related_to_sign", MASKS[sign], value, instance)
