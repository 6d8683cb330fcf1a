"""Gibbs-style inequalities: group the logarithms, and bound each group."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import product

from flint import fmpq

from oddsproof.proofs.search.case_analysis import (
    find_source_term,
    get_log_coefficients,
    is_simple_exponential,
    iter_target_factors,
    list_atoms,
    list_other_constraints,
)
from oddsproof.proofs.search.reductions import (
    Reduction,
    apply_monotonicity,
    reduce_by_rule,
    weaken_case,
)
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import BoundLogarithms
from oddsproof.proofs.trusted.normal_form import Factor
from oddsproof.proofs.trusted.polynomials import Monomial, Polynomial
from oddsproof.proofs.trusted.rules import apply_rule
from oddsproof.proofs.trusted.signs import STRICT, Signs, is_subset
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    Constraint,
    Log,
    Term,
    differentiate,
    iter_conditions,
    iter_subterms,
    ln,
    make_number,
    multiply,
)

Logs = list[tuple[Term, Term]]
"""Weights, and the arguments of their logarithms."""


def iter_bound_reductions(case: Case, axiom: str) -> Iterator[Reduction]:
    """Yield reductions that replace the logarithms of one constraint by the bound `axiom`."""
    signs = case.signs
    for factor, polynomial in list(iter_target_factors(signs))[:2]:
        for term, logs in _iter_groupings(case, factor, polynomial):
            rule = BoundLogarithms(term, signs.infer(term), axiom, tuple(logs))
            # With all side conditions stated first, no intermediate case is normalized.
            ((_, conditions),), (bounded, *_) = apply_rule(rule, case)
            conditions = [*conditions, *iter_conditions(bounded.constraints[-1].term)]
            others = list_other_constraints(signs, factor)
            reduction = weaken_case(case, [*case.constraints, *others, *conditions])
            stated = reduction.open_cases[-1]
            reduction = reduction.compose(reduce_by_rule(stated, rule))
            for subgoal in reduction.open_cases:
                # Drop the original constraint, which the bound supersedes.
                if subgoal.constraints[-1].signs == NEGATIVE and len(subgoal.constraints) > len(
                    stated.constraints
                ):
                    remaining = subgoal.constraints[-1]
                    reduction = reduction.compose(weaken_case(subgoal, [*others, remaining]))
            yield reduction


def _iter_groupings(
    case: Case, factor: Factor, polynomial: Polynomial
) -> Iterator[tuple[Term, Logs]]:
    signs = case.signs
    if logs := _group_by_monomial(signs, factor, polynomial):
        yield signs.ring.to_term(polynomial), logs
    if (term := find_source_term(case, factor)) and (logs := _group_syntactically(case, term)):
        yield term, logs


def _group_syntactically(case: Case, term: Term) -> Logs | None:
    logs = []
    for node in iter_subterms([term]):
        if isinstance(node, Log) and node.variables:
            weight = differentiate(term, node)
            if node in iter_subterms([weight]):
                continue
            if case.entails(Constraint(weight, NONNEGATIVE)):
                logs.append((weight, node.args[0]))
            elif case.entails(Constraint(weight, NONPOSITIVE)):
                logs.append((-weight, 1 / node.args[0]))
    return logs


def _group_by_monomial(signs: Signs, factor: Factor, polynomial: Polynomial) -> Logs | None:
    """Return one logarithm for each product of counts, probabilities and their complements."""
    ring, coefficients = signs.ring, get_log_coefficients(factor, polynomial)
    if not coefficients or not list_atoms(factor, "ln"):
        return None
    common = reduce(Polynomial.gcd, coefficients.values())
    side = signs.infer_polynomial(common)
    if side not in STRICT:
        return None
    common = common if side == POSITIVE else -common
    parts = {index: coefficient / common for index, coefficient in coefficients.items()}
    degrees = {i: max(int(part.degrees()[i]) for part in parts.values()) for i in factor.degrees}
    degrees = {i: degree for i, degree in degrees.items() if degree > 0}
    if not all(is_subset(signs.infer_atom(i), NONNEGATIVE) for i in degrees):
        return None
    # With x = t/(1 + t), the powers of t correspond to the products of x and 1 - x.
    unit_atoms = [i for i in degrees if (high := signs.get_bounds(i)[1]) and high.value <= 1]
    groups: dict[Monomial, dict[int, fmpq]] = defaultdict(dict)
    for index, part in parts.items():
        for i in unit_atoms:
            t, old = ring.context.gen(i), enumerate(ring.list_coefficients(part, i))
            part = sum((c * t**n * (1 + t) ** (degrees[i] - n) for n, c in old), 0 * t)
        for monomial, multiple in ring.iter_monomials(part):
            groups[monomial][index] = multiple
    logs = []
    for monomial, multiples in groups.items():
        unit = reduce(fmpq.gcd, multiples.values(), fmpq(0))
        if max(map(abs, multiples.values())) > 6 * unit or len(groups) > 64:
            return None
        powers = dict(monomial)
        weight = multiply(
            make_number(unit),
            ring.to_term(common),
            *(ring.atoms[i].term ** n for i, n in monomial),
            *((1 - ring.atoms[i].term) ** (degrees[i] - powers.get(i, 0)) for i in unit_atoms),
        )
        arguments = (ring.atoms[i].term.args[0] ** int((m / unit).p) for i, m in multiples.items())
        logs.append((weight, multiply(*arguments)))
    return logs


def iter_log_reductions(case: Case) -> Iterator[Reduction]:
    """Take logarithms where a constraint compares one product of powers with another."""
    signs, ring = case.signs, case.signs.ring
    for factor, polynomial in iter_target_factors(signs):
        exponentials = set(list_atoms(factor, "exp"))
        sides: dict[Monomial, Polynomial] = defaultdict(lambda: 0 * ring.one)
        for monomial, c in ring.iter_monomials(polynomial):
            sides[tuple(m for m in monomial if m[0] in exponentials)] += (
                ring.make_monomial(monomial) * c
            )
        if len(sides) != 2 or all(is_simple_exponential(ring, index) for index in exponentials):
            continue
        first, second = sorted(sides.values(), key=signs.infer_polynomial, reverse=True)
        if (signs.infer_polynomial(first), signs.infer_polynomial(second)) == (POSITIVE, NEGATIVE):
            positive_part, negative_part = ring.to_term(first), ring.to_term(-second)
            reduction = apply_monotonicity(case, positive_part, negative_part, "ln")
            subgoal = reduction.open_cases[-1]
            retained = Constraint(
                ln(positive_part) - ln(negative_part), signs.infer_polynomial(polynomial)
            )
            yield reduction.compose(
                weaken_case(subgoal, [*list_other_constraints(signs, factor), retained])
            )


def iter_cancellations(case: Case) -> Iterator[Reduction]:
    """Add a multiple of one constraint to another, so that logarithms or exponentials cancel."""
    signs, ring = case.signs, case.signs.ring
    target_factors, options = list(iter_target_factors(signs))[:12], []
    for (factor, first), (other, second) in product(target_factors[:2], target_factors):
        shared = (
            set(list_atoms(factor, "ln", "exp")) & set(other.degrees) if other is not factor else ()
        )
        for index in sorted(shared):
            if factor.degrees[index] == other.degrees[index] == 1:
                first_weight, second_weight = ring.make_fraction(
                    second.derivative(index), -first.derivative(index)
                )
                if (
                    side := signs.infer_polynomial(first_weight)
                ) in STRICT and side == signs.infer_polynomial(second_weight):
                    first_weight, second_weight = (
                        (first_weight, second_weight)
                        if side == POSITIVE
                        else (-first_weight, -second_weight)
                    )
                    degrees = (first_weight * first + second_weight * second).degrees()
                    remaining = sum(
                        degrees[i] > 0 for i, a in ring.atoms.items() if a.kind in ("ln", "exp")
                    )
                    if remaining < sum(ring.atoms[i].kind in ("ln", "exp") for i in factor.degrees):
                        options.append(
                            (remaining, factor, (first_weight, first, second_weight, second))
                        )
    for _, factor, parts in sorted(options, key=lambda option: option[0])[:1]:
        stated = [Constraint(ring.to_term(part), signs.infer_polynomial(part)) for part in parts]
        reduction = weaken_case(case, [*list_other_constraints(signs, factor), *stated])
        subgoal = reduction.open_cases[-1]
        total = stated[0].term * stated[1].term + stated[2].term * stated[3].term
        retained = [
            *list_other_constraints(signs, factor),
            Constraint(total, subgoal.signs.infer(total)),
        ]
        yield reduction.compose(weaken_case(subgoal, retained))
