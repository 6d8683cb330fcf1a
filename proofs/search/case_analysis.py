"""Queries on a case in normal form that several tactics share."""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import count

from oddsproof.proofs.trusted.cases import Case, InvalidInferenceError
from oddsproof.proofs.trusted.normal_form import Factor, Ring, UndefinedTermError
from oddsproof.proofs.trusted.polynomials import Polynomial
from oddsproof.proofs.trusted.rules import FRESH_MARKER, add_conditions
from oddsproof.proofs.trusted.signs import STRICT, Signs, is_subset
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Constraint,
    ExpressionTooLargeError,
    Term,
    Variable,
    make_variable,
)
from oddsproof.proofs.trusted.time_limits import get_cpu_time

TRICHOTOMY = (ZERO, POSITIVE, NEGATIVE)
TACTIC_ERRORS = (InvalidInferenceError, ExpressionTooLargeError, UndefinedTermError)


class SearchTimeoutError(Exception):
    """The search has reached its CPU deadline."""


def get_remaining_seconds(deadline: float) -> float:
    if (seconds := deadline - get_cpu_time()) <= 0:
        raise SearchTimeoutError
    return seconds


def list_atoms(factor: Factor, *kinds: str, nested: bool = False) -> list[int]:
    """Return the indices of the non-constant atoms of `kinds` in `factor`, innermost first."""
    ring, matches = factor.ring, []
    for index in factor.degrees:
        atom = ring.atoms[index]
        if nested and atom.kind == "exp":
            inner = (f for part in atom.argument for f, _ in ring.factorize(part)[1])
            matches += [i for f in inner for i in list_atoms(f, *kinds, nested=True)]
        elif nested and atom.kind != "variable":
            matches += list_atoms(atom.argument, *kinds, nested=True)
        if atom.kind in kinds and atom.term.variables:
            matches.append(index)
    return list(dict.fromkeys(matches))


def is_transcendental(factor: Factor) -> bool:
    return bool(list_atoms(factor, "ln", "exp") or list_atoms(factor, "ln", "exp", nested=True))


def is_simple_exponential(ring: Ring, index: int) -> bool:
    """Return whether the exponent of an exp atom is a multiple of one variable."""
    numerator, denominator = ring.atoms[index].argument
    if not denominator.is_one() or numerator.total_degree() != 1:
        return False
    return isinstance(ring.to_term(numerator / numerator.leading_coefficient()), Variable)


def list_constrained_factors(signs: Signs) -> list[Factor]:
    """Return the factors that have essential constraints, most recent first."""
    return list({f: None for item in signs.list_essential()[::-1] for f, _ in item.factors})


def iter_target_factors(signs: Signs) -> Iterator[tuple[Factor, Polynomial]]:
    """Yield each transcendental factor of known sign, with its polynomial oriented to be <= 0."""
    matches = filter(is_transcendental, list_constrained_factors(signs))
    for factor in sorted(matches, key=lambda other: len(other.degrees) == 1):
        for allowed, sign in ((NONPOSITIVE, 1), (NONNEGATIVE, -1)):
            if factor.index is None and is_subset(signs.infer_factor(factor), allowed):
                yield factor, factor.polynomial * sign


def list_other_constraints(signs: Signs, factor: Factor | None) -> list[Constraint]:
    """Return the normalized constraints that do not involve `factor`."""
    constraints = [
        Constraint(other.term, allowed)
        for other, allowed in list(signs.known.items())
        if other is not factor and other.term.variables
    ]
    constraints += [
        p.constraint for p in signs.products if all(f is not factor for f, _ in p.factors)
    ]
    return add_conditions(constraints)


def find_source_term(case: Case, factor: Factor) -> Term | None:
    """Return the term of the constraint that contains `factor`, oriented to be <= 0."""
    signs = case.signs
    for term, _ in case.constraints[::-1]:
        if any(
            f is factor for f, _ in signs.ring.factorize(signs.ring.normalize(term).numerator)[1]
        ):
            return next((t for t in (term, -term) if is_subset(signs.infer(t), NONPOSITIVE)), None)
    return None


def find_undecided_factor(signs: Signs, polynomial: Polynomial) -> Factor | None:
    """Return a factor of `polynomial` that has more than one possible sign."""
    factors = (factor for factor, _ in signs.ring.factorize(polynomial)[1])
    return next((f for f in factors if signs.infer_factor(f) not in (*STRICT, ZERO)), None)


def is_nonzero(signs: Signs, polynomial: Polynomial) -> bool:
    return is_subset(signs.infer_polynomial(polynomial), NONZERO)


def make_quotient(ring: Ring, numerator: Polynomial, denominator: Polynomial) -> Term:
    numerator, denominator = ring.make_fraction(numerator, denominator)
    return ring.to_term(numerator) / ring.to_term(denominator)


def match_binomial(
    ring: Ring, polynomial: Polynomial, index: int
) -> tuple[Polynomial, Polynomial, int] | None:
    """Return (A, B, k) such that `polynomial` is A * atom^k - B, or None."""
    constant, *middle, leading = ring.list_coefficients(polynomial, index)
    return (leading, -constant, len(middle) + 1) if all(c.is_zero() for c in middle) else None


def get_log_coefficients(factor: Factor, polynomial: Polynomial) -> dict[int, Polynomial] | None:
    """Return the coefficient of each ln atom if `polynomial` (+-`factor`) is linear in them."""
    logs = [i for i in factor.degrees if factor.ring.atoms[i].kind == "ln"]
    matches = {i: polynomial.derivative(i) for i in logs}
    nested = (c.degrees() for c in matches.values())
    return None if not logs or any(d[i] > 0 for d in nested for i in logs) else matches


def generate_fresh_variables(case: Case, prefix: str) -> Iterator[Variable]:
    variables = (make_variable(f"{prefix}{FRESH_MARKER}{n}") for n in count(1))
    return (variable for variable in variables if variable not in case.variables)


def find_connected_variables(groups: Sequence[Set[Term]], start: Iterable[Term]) -> set[Term]:
    """Return the variables reachable from `start`, where each group is a hyperedge."""
    reached, size = set(start), -1
    while size != len(reached):
        size = len(reached)
        for group in groups:
            if not reached.isdisjoint(group):
                reached |= group
    return reached
