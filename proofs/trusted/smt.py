"""Real arithmetic by z3. Each atom is a real variable with a few asserted facts."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, Literal

from flint import arb, fmpq

from oddsproof.proofs.trusted.cases import Case, require
from oddsproof.proofs.trusted.intervals import enclose_terms
from oddsproof.proofs.trusted.normal_form import Ring
from oddsproof.proofs.trusted.polynomials import Polynomial
from oddsproof.proofs.trusted.signs import Signs
from oddsproof.proofs.trusted.terms import (
    POSITIVE,
    RELATIONS,
    Constraint,
    Term,
    iter_conditions,
    ln,
    make_number,
)
from oddsproof.proofs.trusted.time_limits import run_with_timeout

_OPERATORS = {signs: "distinct" if name == "!=" else name for name, signs in RELATIONS.items()}
# Tactics differ by orders of magnitude on one problem, so later attempts try others.
# A linear problem starts at the second, which has a simplex solver.
_TACTICS = ("qfnra-nlsat", "smt", "qfnra")

Model = dict[Term, fmpq]
Tangent = tuple[Term, fmpq]
"""A positive term u, and the value c at which ln(u) is bounded tightly."""


# The kernel does not repeat a query that z3 has answered for the search.
_UNSAT_SCRIPTS: set[str] = set()
_MAX_CACHED_SCRIPTS = 256
_REPLAY_SECONDS = 30.0


def is_unsatisfiable(case: Case, tangents: Sequence[Tangent], attempt: int) -> bool:
    return solve_case(case, tangents, _REPLAY_SECONDS, attempt) == "unsat"


def solve_case(
    case: Case, tangents: Sequence[Tangent], seconds: float, attempt: int = 0
) -> Model | Literal["unsat"] | None:
    """Return "unsat", approximate values of the atoms, or None if z3 does not decide.

    Each tangent asserts 1 - c/u < ln(u) - ln(c) < u/c - 1, unless all three are zero.
    """
    for u, c in tangents:
        is_positive = all(map(case.entails, [*iter_conditions(u), Constraint(u, POSITIVE)]))
        require(c > 0 and is_positive, "RealArithmetic: a tangent point is not positive")
    script = _Script(case.signs)
    text = script.write(tangents)
    if text in _UNSAT_SCRIPTS:
        return "unsat"
    attempt += script.is_linear
    result = run_with_timeout(
        partial(_run_solver, get_context(), text, script.atoms, seconds, attempt), seconds
    )
    if result == "unsat":
        if len(_UNSAT_SCRIPTS) == _MAX_CACHED_SCRIPTS:
            _UNSAT_SCRIPTS.clear()
        _UNSAT_SCRIPTS.add(text)
        return "unsat"
    if isinstance(result, dict):
        return {case.signs.ring.atoms[index].term: fmpq(value) for index, value in result.items()}
    return None


@cache
def get_context() -> Any:
    import z3

    return z3.main_ctx()


def _run_solver(
    context: Any, text: str, atoms: list[int], seconds: float, attempt: int
) -> str | dict[int, str]:
    import z3

    tactic = z3.Tactic(_TACTICS[attempt % len(_TACTICS)], context)
    if attempt and attempt % len(_TACTICS) == 0:
        tactic = z3.With(tactic, shuffle_vars=True, seed=attempt)
    solver = tactic.solver()
    if sys.platform == "win32":
        solver.set(timeout=max(1, round(1000 * seconds)))
    solver.from_string(text)
    if (outcome := solver.check()) != z3.sat:
        return str(outcome)
    model = solver.model()
    values = {index: model.eval(z3.Real(f"x{index}"), model_completion=True) for index in atoms}
    return {
        i: (v.approx(40) if z3.is_algebraic_value(v) else v).as_string() for i, v in values.items()
    }


def format_rational(value: fmpq) -> str:
    text = f"{abs(value.p)}.0" if value.q == 1 else f"(/ {abs(value.p)}.0 {value.q}.0)"
    return f"(- {text})" if value < 0 else text


class _Script:
    def __init__(self, signs: Signs) -> None:
        self.signs = signs
        self.ring: Ring = signs.ring
        self.atoms: list[int] = []
        self.is_linear = True

    def write(self, tangents: Sequence[Tangent]) -> str:
        facts = []
        for factors, signs in self.signs.list_essential():
            self.is_linear &= sum(count for _, count in factors) == 1
            parts = [
                self._format_polynomial(f.polynomial) for f, count in factors for _ in range(count)
            ]
            facts.append(f"({_OPERATORS[signs]} (* 1.0 {' '.join(parts)}) 0.0)")
        facts += [self._format_tangent(u, c) for u, c in tangents]
        for index in self.atoms:  # The list grows as atoms turn out to hold others.
            facts += self._iter_atom_facts(index)
        declarations = [f"(declare-const x{index} Real)" for index in self.atoms]
        return "\n".join([*declarations, *(f"(assert {fact})" for fact in facts)])

    def _format_polynomial(self, polynomial: Polynomial) -> str:
        self.is_linear &= polynomial.total_degree() <= 1
        parts = []
        for monomial, coefficient in self.ring.iter_monomials(polynomial):
            self.atoms += [index for index, _ in monomial if index not in self.atoms]
            powers = "".join(f" x{index}" * exponent for index, exponent in monomial)
            parts.append(f"(* {format_rational(coefficient)}{powers})")
        return f"(+ 0.0 {' '.join(parts)})"

    def _format_sign(self, term: Term, operator: str) -> str:
        numerator, denominator = self.ring.normalize(term)
        signs = self.signs.infer_polynomial(denominator)
        scale = "1.0" if signs == POSITIVE else self._format_polynomial(denominator)
        return f"({operator} (* {scale} {self._format_polynomial(numerator)}) 0.0)"

    def _format_tangent(self, u: Term, c: fmpq) -> str:
        self.is_linear = False
        ball = arb(c).log()
        low, high = (make_number(end.fmpq()) for end in (ball.lower(), ball.upper()))
        ratio = u / make_number(c)
        upper_bound = self._format_sign(ln(u) - high - (ratio - 1), "<")
        lower_bound = self._format_sign(ln(u) - low - (1 - 1 / ratio), ">")
        if c != 1:  # Then ln(c) is irrational, and lies strictly between its bounds.
            return f"(and {upper_bound} {lower_bound})"
        at_one = f"(and {self._format_sign(u - 1, '=')} {self._format_sign(ln(u), '=')})"
        return f"(or {at_one} (and {upper_bound} {lower_bound}))"

    def _iter_atom_facts(self, index: int) -> Iterator[str]:
        atom, name = self.ring.atoms[index], f"x{index}"
        if (signs := self.signs.infer_atom(index)) in _OPERATORS:
            yield f"({_OPERATORS[signs]} {name} 0.0)"
        if atom.kind == "root":
            self.is_linear = False
            power, inner = (
                f" {name}" * atom.order,
                self._format_polynomial(atom.argument.polynomial),
            )
            yield f"(= (* 1.0{power}) (ite (>= {inner} 0.0) {inner} (- {inner})))"
        elif not atom.term.variables:
            (ball,) = enclose_terms([atom.term], {})
            if fmpq(1, 2**4096) < abs(ball) < 2**4096:
                low, high = (format_rational(end.fmpq()) for end in (ball.lower(), ball.upper()))
                yield f"(<= {low} {name} {high})"
