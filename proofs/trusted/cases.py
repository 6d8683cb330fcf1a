"""A case: a conjunction of constraints that a proof shows to be unsatisfiable."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from weakref import WeakValueDictionary

from oddsproof.proofs.trusted.signs import Signs, is_subset
from oddsproof.proofs.trusted.terms import Constraint, Term, Variable, collect_variables

# The kernel rebuilds each case of a certificate, and reuses the normal forms of the search.
_SIGNS_CACHE: WeakValueDictionary[tuple[Constraint, ...], Signs] = WeakValueDictionary()


class InvalidInferenceError(Exception):
    """A precondition of an inference rule is false, or a certificate is incomplete."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InvalidInferenceError(message)


class Case:
    """The points that satisfy all `constraints`.

    `origin` maps each term that has been substituted since the root case to its replacement. It is
    None if the points of this case no longer correspond to points of the root. `deferred` holds the
    root's constraints that a `Defer` rule has set aside.
    """

    def __init__(
        self,
        constraints: Iterable[Constraint],
        origin: Mapping[Term, Term] | None,
        deferred: tuple[Constraint, ...] = (),
    ) -> None:
        self.constraints = tuple(dict.fromkeys(constraints))
        self.origin, self.deferred = origin, deferred

    @cached_property
    def signs(self) -> Signs:
        if (signs := _SIGNS_CACHE.get(self.constraints)) is None:
            signs = _SIGNS_CACHE[self.constraints] = Signs(self.constraints)
        return signs

    @cached_property
    def _constraint_set(self) -> frozenset[Constraint]:
        return frozenset(self.constraints)

    @cached_property
    def variables(self) -> list[Variable]:
        replacements = (self.origin or {}).values()
        return collect_variables([*(term for term, _ in self.constraints), *replacements])

    def replace_constraints(self, constraints: Iterable[Constraint]) -> Case:
        return Case(constraints, self.origin, self.deferred)

    def add_constraints(self, *constraints: Constraint) -> Case:
        return self.replace_constraints((*self.constraints, *constraints))

    def entails(self, constraint: Constraint) -> bool:
        """Return whether sign inference shows `constraint` wherever its term is defined."""
        if constraint in self._constraint_set:  # This spares the normal forms.
            return True
        term, allowed = constraint
        return is_subset(self.signs.infer_syntactic(term), allowed) or is_subset(
            self.signs.infer(term), allowed
        )

    def build_side_cases(self, conditions: Iterable[Constraint]) -> list[Case]:
        """Return, for each condition that is not entailed, the case in which it fails first.

        Each condition's term must be defined where the earlier conditions hold.
        """
        conditions = tuple(dict.fromkeys(conditions))
        return [
            self.add_constraints(*conditions[:i], condition.negate())
            for i, condition in enumerate(conditions)
            if not self.entails(condition)
        ]
