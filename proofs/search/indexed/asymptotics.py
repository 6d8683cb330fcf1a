"""Rewrite an indeterminate form so that the limit laws may apply to it."""

from collections import Counter
from collections.abc import Callable
from functools import reduce

from flint import fmpq

from oddsproof.proofs.search.indexed.monomials import Separator
from oddsproof.proofs.trusted.polynomials import Monomial, Polynomial
from oddsproof.proofs.trusted.terms import POSITIVE, ZERO, Exp, Log, Term, add, exp, ln, multiply


def merge_logarithms(separator: Separator) -> Term | None:
    """Return a rational combination of several logarithms as a multiple of one."""
    numerator, denominator = separator.fractions[0]
    coefficients = separator.collect_coefficients(numerator)
    constant = coefficients.pop((), 0 * numerator)
    logs = [separator.to_term(separator.ring.make_monomial(m)) for m in coefficients]
    if (
        len(logs) < 2
        or not all(isinstance(log, Log) for log in logs)
        or separator.split_factors(denominator)[1]
    ):
        return None
    unit = reduce(Polynomial.gcd, coefficients.values())
    multiples = [coefficient / unit for coefficient in coefficients.values()]
    if not all(multiple.is_constant() for multiple in multiples):
        return None
    values = [multiple.leading_coefficient() for multiple in multiples]
    scale = reduce(fmpq.gcd, values)
    argument = multiply(
        *(log.args[0] ** int(v / scale) for log, v in zip(logs, values, strict=True))
    )
    weight = separator.to_factored_term(unit * scale, denominator)
    return weight * ln(argument) + separator.to_factored_term(constant, denominator)


def divide_by_dominant_monomials(
    separator: Separator, get_magnitude_sign: Callable[[Term], int | None]
) -> Term | None:
    """Factor the fastest-growing monomial out of the numerator and the denominator."""
    atoms = separator.ring.atoms

    def is_extreme(index: int) -> bool:
        return (
            separator.is_varying(index)
            and get_magnitude_sign(separator.restore(atoms[index].term)) != ZERO
        )

    def divide_monomials(first: Monomial, second: Monomial) -> Term:
        exponents = Counter(dict(first))
        exponents.subtract(dict(second))
        terms = {separator.restore(atoms[i].term): n for i, n in sorted(exponents.items()) if n}
        growth = [n * term.args[0] for term, n in terms.items() if isinstance(term, Exp)]
        powers = (term**n for term, n in terms.items() if not isinstance(term, Exp))
        return multiply(*powers, exp(add(*growth)))

    scaled, dominants = [], []
    for polynomial in separator.fractions[0]:
        coefficients = separator.collect_coefficients(polynomial, is_extreme)
        dominant, *others = coefficients
        for monomial in others:
            if (sign := get_magnitude_sign(divide_monomials(monomial, dominant))) is None:
                return None
            dominant = monomial if sign == POSITIVE else dominant
        dominants.append(dominant)
        scaled.append(
            add(
                *(
                    separator.to_term(c) * divide_monomials(m, dominant)
                    for m, c in coefficients.items()
                )
            )
        )
    return multiply(divide_monomials(*dominants), scaled[0], 1 / scaled[1])
