"""Query z3, and refine each spurious model with tangent bounds on ln and exp."""

from collections.abc import Iterator
from itertools import combinations

from flint import arb, fmpq

from oddsproof.proofs.search.case_analysis import list_atoms, list_constrained_factors
from oddsproof.proofs.search.reductions import Reduction, reduce_by_rule
from oddsproof.proofs.search.sampling import round_to_rational
from oddsproof.proofs.trusted import smt
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import RealArithmetic
from oddsproof.proofs.trusted.terms import (
    POSITIVE,
    Constraint,
    Exp,
    Log,
    Term,
    iter_conditions,
    iter_subterms,
    ln,
)


def iter_solver_results(
    case: Case, round_count: int, seconds: float, attempt: int
) -> Iterator[Reduction | smt.Model]:
    """Yield successively refined models, and finally a proof if z3 reports unsat."""
    singles, compounds = _list_log_arguments(case)
    tangents: list[smt.Tangent] = []
    for _ in range(round_count):
        result = smt.solve_case(case, tangents, seconds, attempt)
        if result is None:
            return
        if result == "unsat":
            yield reduce_by_rule(case, RealArithmetic(tuple(tangents), attempt))
            return
        yield result
        if not (new := _find_violated_tangents(case, result, singles, compounds, tangents)):
            return
        tangents += new


def _list_log_arguments(case: Case) -> tuple[list[Term], list[Term]]:
    """Return the arguments of the ln and exp atoms, and products and quotients of them."""
    ring, factors = case.signs.ring, list_constrained_factors(case.signs)
    atoms = [ring.atoms[i] for f in factors for i in list_atoms(f, "ln", "exp", nested=True)]
    singles = list(dict.fromkeys(a.term if a.kind == "exp" else a.term.args[0] for a in atoms))
    nodes = iter_subterms(term for term, _ in case.constraints) if singles else ()
    source_arguments = [
        n.args[0] if isinstance(n, Log) else n
        for n in nodes
        if isinstance(n, Log | Exp) and n.variables
    ]
    operand_pairs = [
        *combinations(list(dict.fromkeys(source_arguments))[-5:], 2),
        *combinations(singles[:8], 2),
    ]
    pairs = [w for u, v in operand_pairs for w in (u / v, u * v)]
    compounds = [u for u in dict.fromkeys(source_arguments + pairs) if u not in singles]

    def is_positive(u: Term) -> bool:
        return all(map(case.entails, [*iter_conditions(u), Constraint(u, POSITIVE)]))

    return list(filter(is_positive, singles)), list(filter(is_positive, compounds))


def _find_violated_tangents(
    case: Case,
    model: smt.Model,
    singles: list[Term],
    compounds: list[Term],
    used: list[smt.Tangent],
) -> list[smt.Tangent]:
    """Return tangents that `model` violates. Those at 1 are exact, and take priority."""
    ring = case.signs.ring

    def evaluate_term(term: Term) -> fmpq | None:
        totals = []
        for part in ring.normalize(term):
            total = fmpq(0)
            for monomial, product in ring.iter_monomials(part):
                for index, exponent in monomial:
                    if ring.atoms[index].term not in model:
                        return None
                    product *= model[ring.atoms[index].term] ** exponent
                total += product
            totals.append(total)
        return totals[0] / totals[1] if totals[1] else None

    one = fmpq(1)
    pairs = {u: (evaluate_term(u), evaluate_term(ln(u))) for u in (*singles, *compounds)}
    exact = [
        (u, one)
        for u, (argument, log) in pairs.items()
        if (u, one) not in used
        and (
            u in singles
            if argument is None or log is None
            else argument <= 0
            or not (1 - 1 / argument < log < argument - 1 or argument - 1 == log == 0)
        )
    ]
    if exact:
        return exact[:4]
    local_tangents = []
    for u in singles:
        argument, log = pairs[u]
        if argument is None or log is None or argument <= 0:
            continue
        # Halfway between the model's u and the u that its logarithm implies.
        middle = float(((arb(argument).log() + max(fmpq(-200), min(fmpq(200), log))) / 2).exp())
        for digits in (1, 2, 3, 5, 8, 12) if 1e-300 < middle < 1e300 else ():
            c = round_to_rational(middle, digits)
            log_ratio = log - arb(c).log()
            if log_ratio > argument / c - 1 or log_ratio < 1 - c / argument:
                local_tangents.append((u, c))
                break
    return local_tangents
