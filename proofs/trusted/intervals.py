"""Ball arithmetic on terms: each result encloses the true value, or is NaN."""

import operator
from collections.abc import Callable, Iterable, Mapping
from typing import assert_never

from flint import arb, ctx

from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    POSITIVE,
    ZERO,
    Abs,
    Add,
    Exp,
    Log,
    Multiply,
    Number,
    Opaque,
    Power,
    Sqrt,
    Term,
    Variable,
    iter_subterms,
)

_FUNCTIONS: dict[type, Callable[[arb], arb]] = {
    Log: arb.log,
    Exp: arb.exp,
    Abs: abs,
    # The caller has checked the root's guard, so any negative part is rounding error.
    Sqrt: lambda ball: ball.nonnegative_part().sqrt(),
}


def enclose_columns(
    subterms: Iterable[Term], columns: Mapping[Term, list[arb]], point_count: int
) -> dict[Term, list[arb]]:
    """Evaluate `subterms`, given in post-order, on a column of values for each variable."""
    values = dict(columns)
    for node in subterms:
        match node:
            case Number():
                values[node] = [arb(node.value)] * point_count
            case Variable():
                pass
            case Opaque():
                values[node] = [arb.nan()] * point_count
            case Power():
                exponent = node.exponent
                values[node] = [ball**exponent for ball in values[node.args[0]]]
            case Log() | Exp() | Abs() | Sqrt():
                values[node] = list(map(_FUNCTIONS[type(node)], values[node.args[0]]))
            case Add() | Multiply():
                combine = operator.add if isinstance(node, Add) else operator.mul
                column = values[node.args[0]]
                for argument in node.args[1:]:
                    column = list(map(combine, column, values[argument], strict=False))
                values[node] = column
            case _:
                assert_never(node)
    return values


def enclose_terms(terms: list[Term], point: Mapping[Term, arb]) -> list[arb]:
    values = enclose_columns(
        iter_subterms(terms), {name: [ball] for name, ball in point.items()}, 1
    )
    return [values[term][0] for term in terms]


def get_ball_signs(ball: arb) -> int:
    if ball > 0:
        return POSITIVE
    if ball < 0:
        return NEGATIVE
    return ZERO if ball.is_zero() else ANY


def evaluate_signs(
    term: Term, point: Mapping[Term, arb], precisions: Iterable[int] = (128, 8192)
) -> int:
    """Return the sign of `term`, which is defined at `point`, or ANY if it is undecided."""
    for bits in precisions:
        with ctx.workprec(bits):
            if (signs := get_ball_signs(enclose_terms([term], point)[0])) != ANY:
                return signs
    return ANY
