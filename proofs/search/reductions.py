"""Partial certificates, and constructors that fill in each rule's sign arguments."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import (
    Certificate,
    ChangeVariables,
    Contradiction,
    Defer,
    Definition,
    Monotonicity,
    Resume,
    Rule,
    Split,
    Weaken,
)
from oddsproof.proofs.trusted.rules import apply_rule
from oddsproof.proofs.trusted.terms import (
    Constraint,
    Log,
    Power,
    Term,
    Variable,
    iter_subterms,
)

MAX_EXPANSION_COST = 6


class Step(NamedTuple):
    case: Case
    rule: Rule | None
    """None if the only child is `case` with some constraints dropped."""
    children: tuple[Case, ...]


@dataclass(frozen=True)
class Reduction:
    """A partial certificate: `case` is unsatisfiable if all `open_cases` are."""

    case: Case
    open_cases: tuple[Case, ...]
    steps: tuple[Step, ...] = ()

    def compose(self, other: Reduction) -> Reduction:
        """Continue with `other`, a reduction of one of `open_cases`."""
        i = self.open_cases.index(other.case)
        open_cases = (*self.open_cases[:i], *other.open_cases, *self.open_cases[i + 1 :])
        return Reduction(self.case, open_cases, self.steps + other.steps)

    def add_deferred(self, *constraints: Constraint) -> Reduction:
        """Return this reduction of a root case, with `constraints` restored in each open case."""
        root = self.case.add_constraints(*constraints)
        if not self.steps:
            return start_reduction(root)
        steps, open_cases = [Step(root, Defer(constraints), (self.case,)), *self.steps], []
        for case in self.open_cases:
            (resumed,) = apply_rule(
                Resume(), Case(case.constraints, case.origin, constraints)
            ).subgoals
            steps.append(Step(case, Resume(), (resumed,)))
            open_cases.append(resumed)
        return Reduction(root, tuple(open_cases), tuple(steps))

    def continue_with(self, other: Reduction) -> Reduction:
        """Continue the last open case with `other`, which assumes only some of its constraints."""
        last = self.open_cases[-1]
        return self.compose(
            Reduction(last, other.open_cases, (Step(last, None, (other.case,)), *other.steps))
        )

    def close_with(self, prove: Callable[[Case], Reduction | None]) -> Reduction | None:
        """Continue each open case with `prove`. Return None as soon as it does."""
        reduction = self
        for case in self.open_cases:
            if not (proof := prove(case)):
                return None
            reduction = reduction.compose(proof)
        return reduction

    def replace_leaf(self, other: Reduction) -> Reduction:
        """Return this reduction with `other` in place of the step that closes `other.case`."""
        steps = tuple(step for step in self.steps if step.case is not other.case)
        return Reduction(self.case, self.open_cases + other.open_cases, steps + other.steps)

    def build_certificate(self) -> Certificate:
        """Return the certificate of a reduction that has no open cases."""
        steps = {step.case: step for step in self.steps}

        def build_node(case: Case) -> Certificate:
            _, rule, children = steps[case]
            if rule is None:
                return build_node(children[0])
            return Certificate(case.constraints, rule, tuple(map(build_node, children)))

        return build_node(self.case)


def start_reduction(case: Case) -> Reduction:
    return Reduction(case, (case,))


def reduce_by_rule(case: Case, rule: Rule) -> Reduction:
    open_cases = tuple(apply_rule(rule, case).list_open_cases())
    return Reduction(case, open_cases, (Step(case, rule, open_cases),))


def close_by_signs(case: Case) -> Reduction | None:
    return reduce_by_rule(case, Contradiction()) if case.signs.is_contradictory else None


def filter_constraints(case: Case, predicate: Callable[[Constraint], bool]) -> Reduction:
    subgoal = case.replace_constraints(filter(predicate, case.constraints))
    return Reduction(case, (subgoal,), (Step(case, None, (subgoal,)),))


def split_case(case: Case, term: Term, branches: Sequence[int]) -> Reduction:
    possible = case.signs.infer(term)
    return reduce_by_rule(case, Split(term, tuple(signs for signs in branches if signs & possible)))


def weaken_case(case: Case, constraints: Sequence[Constraint]) -> Reduction:
    return reduce_by_rule(case, Weaken(tuple(constraints)))


def apply_monotonicity(
    case: Case, first: Term, second: Term, function: Literal["ln", "exp"] | int
) -> Reduction:
    signs = case.signs.infer(first - second)
    return reduce_by_rule(case, Monotonicity(first, second, function, signs))


def change_variables(
    case: Case, values: Mapping[Variable, Term], replacements: Mapping[Term, Term]
) -> Reduction:
    """Define a fresh variable for each of `values`, and apply `replacements`."""
    definitions = []
    for variable, value in values.items():
        # Normalizing a long sum is slow, and seldom determines its sign.
        cost = sum({Log: 100, Power: 1}.get(type(node), 0) for node in iter_subterms([value]))
        infer = case.signs.infer_syntactic if cost > MAX_EXPANSION_COST else case.signs.infer
        definitions.append(Definition(variable, value, infer(value), infer(1 - value)))
    return reduce_by_rule(case, ChangeVariables(tuple(definitions), tuple(replacements.items())))
