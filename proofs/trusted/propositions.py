"""The proposition that one scalar step or assumption asserts."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from oddsproof.proofs.trusted.terms import Constraint, Term


class Guard(NamedTuple):
    """A sufficient condition for a subexpression to be defined.

    It is also necessary unless it has a `derivative`: a function may be differentiable at a
    non-differentiable point of a subexpression, as abs(x)^2 is. `derivative` holds that function
    and its variable.
    """

    constraint: Constraint
    message: str
    derivative: tuple[Term, Term] | None = None

    @property
    def is_necessary(self) -> bool:
        return self.derivative is None


class GuardedTerm(NamedTuple):
    """A term and its guards. Each guard's term is defined where the earlier guards hold."""

    term: Term
    guards: tuple[Guard, ...] = ()


@dataclass(frozen=True)
class Proposition:
    """Both sides are defined, and the sign of `left - right` is in the mask `signs`."""

    left: GuardedTerm
    right: GuardedTerm
    signs: int

    @cached_property
    def guards(self) -> tuple[Guard, ...]:
        return tuple(dict.fromkeys(self.left.guards + self.right.guards))

    @cached_property
    def relation(self) -> Constraint:
        return Constraint(self.left.term - self.right.term, self.signs)

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        return (*(guard.constraint for guard in self.guards), self.relation)
