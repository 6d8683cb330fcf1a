"""Certificates of scalar steps: immutable, picklable data that the kernel checks.

A step is proved by contradiction. `Premises.list_failure_cases` gives the ways in which it could
fail, and a `Proof` has a `Certificate` of unsatisfiability for each.

A `Certificate` is a tree. `rules.apply_rule(node.rule, case)` returns the rule's side conditions
and subgoals. Each subgoal, and each side condition that sign inference does not entail, has a child
whose `constraints` are a subset of that case's, so dropping constraints needs no rule.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from flint import fmpq

from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.subdivision import Box
from oddsproof.proofs.trusted.terms import Constraint, Term, Variable


@dataclass(frozen=True)
class Contradiction:
    """The factors of the constraints' normal forms cannot have the required signs."""


@dataclass(frozen=True)
class Split:
    """The sign of `term` is in one of the masks `branches`. Each is a subgoal."""

    term: Term
    branches: tuple[int, ...]


@dataclass(frozen=True)
class Weaken:
    """Continue with only `constraints`, which follow from the case."""

    constraints: tuple[Constraint, ...]


@dataclass(frozen=True)
class Eliminate:
    """Substitute `value` for `variable`, which equals it."""

    variable: Term
    value: Term


@dataclass(frozen=True)
class Monotonicity:
    """`first - second` has `signs`, and `function` preserves that order.

    An integer `function` is a positive power of nonnegative operands. For "exp", the new constraint
    is on exp(first - second) - 1.
    """

    first: Term
    second: Term
    function: Literal["ln", "exp"] | int
    signs: int


@dataclass(frozen=True)
class Definition:
    """A fresh `variable` equal to `value`, with the signs of `value` and of `1 - value`."""

    variable: Variable
    value: Term
    signs: int
    complement_signs: int


@dataclass(frozen=True)
class ChangeVariables:
    """Introduce `definitions`, and replace each old term by an equal term in the new variables."""

    definitions: tuple[Definition, ...]
    replacements: tuple[tuple[Term, Term], ...]


@dataclass(frozen=True)
class BoundLogarithms:
    """In `term` <= 0, replace each weight * ln(u) of `logs` by `axioms.LOWER_BOUNDS[axiom]`.

    The result is negative, unless `signs` allows zero and every weight * (u - 1) is zero.
    """

    term: Term
    signs: int
    axiom: str
    logs: tuple[tuple[Term, Term], ...]


@dataclass(frozen=True)
class MeanValue:
    """`function` has `signs` (<= 0), so it had them at `start`, or it decreased in between.

    `direction` is the strict sign of `variable - start`. In the subgoals, `variable` is an
    intermediate point, where only `invariants` are known. Each is free of `variable`, or is linear
    in it and holds at both ends. The value zero is excluded by a positive value at `start` if
    `strict_start` is true, and otherwise by a strictly signed derivative.
    """

    function: Term
    signs: int
    variable: Term
    start: Term
    direction: int
    invariants: tuple[Constraint, ...]
    strict_start: bool


@dataclass(frozen=True)
class Summand:
    """`coefficient` * `multiplier`^2 * the product of the facts at `fact_indices`.

    `multiplier` is not squared if one of those facts is an equation.
    """

    coefficient: fmpq
    multiplier: Term
    fact_indices: tuple[int, ...]


@dataclass(frozen=True)
class Positivstellensatz:
    """The sum of `summands` has normal form 0, though none is negative and one is positive.

    Each of `facts` is a side condition, with the signs ZERO, POSITIVE or NONNEGATIVE.
    """

    facts: tuple[Constraint, ...]
    summands: tuple[Summand, ...]


@dataclass(frozen=True)
class Subdivision:
    """Each variable lies in its interval of `box`, where no point satisfies all of `constraints`.

    Bisection into at most `max_box_count` parts shows that by ball arithmetic.
    """

    box: Box
    constraints: tuple[Constraint, ...]
    max_box_count: int


@dataclass(frozen=True)
class RealArithmetic:
    """z3 reports unsat, given the tangent bounds on ln(u) at c for each (u, c) in `tangents`.

    This is the only rule that trusts z3. `attempt` selects its tactic.
    """

    tangents: tuple[tuple[Term, fmpq], ...]
    attempt: int


@dataclass(frozen=True)
class Defer:
    """Set `constraints` aside, so that the steps until `Resume` do not normalize them."""

    constraints: tuple[Constraint, ...]


@dataclass(frozen=True)
class Resume:
    """Restore the deferred constraints, with all substitutions since `Defer` applied."""


type Rule = (
    Contradiction
    | Split
    | Weaken
    | Eliminate
    | Monotonicity
    | ChangeVariables
    | BoundLogarithms
    | MeanValue
    | Positivstellensatz
    | Subdivision
    | RealArithmetic
    | Defer
    | Resume
)


@dataclass(frozen=True)
class Certificate:
    """A proof that no point satisfies `constraints`."""

    constraints: tuple[Constraint, ...]
    rule: Rule
    children: tuple[Certificate, ...] = ()

    def iter_nodes(self, depth: int = 0) -> Iterator[tuple[int, Certificate]]:
        """Yield each node with its depth, in pre-order."""
        yield depth, self
        for child in self.children:
            yield from child.iter_nodes(depth + 1)


@dataclass(frozen=True)
class Proof:
    """A certificate for each failure case, and a `witness` that satisfies the premises.

    `lemma_indices` select the earlier entries of `Kernel.theorems` that the certificates assume.
    """

    certificates: tuple[Certificate, ...]
    witness: Point
    lemma_indices: tuple[int, ...] = ()
