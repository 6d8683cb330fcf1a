"""Search for models: enumerate the integers from the smallest, and sample the real values."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from math import inf
from random import Random
from typing import Any, cast

from flint import ctx, fmpq

from oddsproof.proofs.search.indexed.context import Context, SearchState
from oddsproof.proofs.search.indexed.limit_goals import derive_limit_fact
from oddsproof.proofs.search.indexed.tactics import prove_formula
from oddsproof.proofs.search.sampling import Sampler
from oddsproof.proofs.search.solving import solve_equations
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.indexed.assertions import Assertion, Condition
from oddsproof.proofs.trusted.indexed.binders import (
    Array,
    Compound,
    IntegerVariable,
    get_linear_form,
    iter_compounds,
    iter_nested_compounds,
)
from oddsproof.proofs.trusted.indexed.derivations import Derivation
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    TRUE,
    Comparison,
    Formula,
    list_conjuncts,
)
from oddsproof.proofs.trusted.indexed.kernel import Theory
from oddsproof.proofs.trusted.indexed.models import Evaluator, Expansion, Model, UndecidedError
from oddsproof.proofs.trusted.indexed.operators import LimitValue
from oddsproof.proofs.trusted.intervals import enclose_columns, enclose_terms, get_ball_signs
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.rules import add_conditions
from oddsproof.proofs.trusted.signs import PRODUCT_SIGNS, get_sign, is_subset
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    ONE_TERM,
    POSITIVE,
    ZERO,
    Constraint,
    ExpressionTooLargeError,
    Substitution,
    Term,
    Variable,
    collect_variables,
    iter_subterms,
    make_number,
)

_MAX_ASSIGNMENTS_PER_LEVEL = 40
_MAX_BOUNDED_VALUES = 4
_SCREENING_BITS = 128

type Assignment = dict[Term, Term]


def iter_assignments(
    theory: Theory, variables: Sequence[Variable], level: int
) -> Iterator[Assignment]:
    """Yield values of the integer `variables` that satisfy the hypotheses on integers alone.

    Some unbounded variable is exactly `level` away from its value of smallest magnitude.
    """
    parts = (part for formula in theory.hypotheses for part in list_conjuncts(formula))
    formulas = [f for f in parts if isinstance(f, Comparison) and f.variables <= set(variables)]
    formulas = [f for f in formulas if not any(iter_compounds(f.operands))]

    def extend(
        values: Assignment, formulas: list[Formula], is_at_level: bool
    ) -> Iterator[Assignment]:
        if len(values) == len(variables):
            yield from [values] * is_at_level
            return
        variable = variables[len(values)]
        for value, distance in _list_candidates(variable, formulas, level):
            substitute: Any = Substitution({variable: make_number(value)})
            remaining = list(map(substitute, formulas))
            if FALSE not in remaining:
                yield from extend(
                    values | {variable: make_number(value)},
                    remaining,
                    is_at_level or distance == level,
                )

    return islice(extend({}, list(formulas), level == 0), _MAX_ASSIGNMENTS_PER_LEVEL)


def _list_candidates(
    variable: Variable, formulas: Iterable[Formula], level: int
) -> list[tuple[int, int]]:
    """Return values of `variable`, each with its distance from the smallest allowed magnitude."""
    low, high = -inf, inf
    for formula in formulas:
        form = get_linear_form(formula.operands[0]) if isinstance(formula, Comparison) else {}
        if form.keys() - {ONE_TERM} == {variable}:
            root, signs = -form.get(ONE_TERM, fmpq(0)) / form[variable], formula.tag
            signs = PRODUCT_SIGNS[signs][get_sign(form[variable])]
            if not signs & NEGATIVE:
                low = max(low, int(root.ceil() if signs & ZERO else root.floor() + 1))
            if not signs & POSITIVE:
                high = min(high, int(root.floor() if signs & ZERO else root.ceil() - 1))
    if low > high:
        return []
    anchor = int(min(max(0, low), high))
    if high - low <= level + _MAX_BOUNDED_VALUES and (
        level < _MAX_BOUNDED_VALUES or high - low < level
    ):
        values = sorted(range(int(low), int(high) + 1), key=abs)
        return [(value, 0) for value in dict.fromkeys([*values[:_MAX_BOUNDED_VALUES], values[-1]])]
    distances = dict.fromkeys([*range(min(level, _MAX_BOUNDED_VALUES)), level])
    candidates = dict.fromkeys((anchor + sign * d, d) for d in distances for sign in (1, -1))
    return [(value, distance) for value, distance in candidates if low <= value <= high]


class _ScreeningEvaluator(Evaluator):
    """A fast and unsound evaluator, which treats a value that is zero within rounding as zero."""

    def __init__(self, point: Point) -> None:
        super().__init__(point)
        self.expand = cast("Expansion", lambda term: term)
        with ctx.workprec(_SCREENING_BITS):
            balls = enclose_terms(list(point.values.values()), point.box)
        self._balls = {x: [ball] for x, ball in zip(point.values, balls, strict=True)}

    def resolve(self, term: Term) -> Term:
        return super().resolve(term) if _has_compounds(term) else term

    def get_signs(self, term: Term) -> int:
        if not term.variables <= self._balls.keys():
            raise UndecidedError
        with ctx.workprec(_SCREENING_BITS):
            self._balls = enclose_columns(iter_subterms([term], self._balls), self._balls, 1)
        (ball,) = self._balls[term]
        if not ball.is_finite():
            raise UndecidedError
        return ZERO if 0 in ball else get_ball_signs(ball)

    def _is_nondifferentiable(self, function: Term, variable: Term) -> bool:
        return True


@lru_cache(1024)
def _has_compounds(term: Term) -> bool:
    return any(iter_compounds([term]))


def expand_assertion(assertion: Assertion, expand: Expansion) -> Assertion:
    conditions = (Condition(expand(formula), message) for formula, message in assertion.conditions)
    return Assertion(
        tuple(c for c in conditions if c.formula is not TRUE), expand(assertion.formula)
    )


def has_limit(assertions: Iterable[Assertion]) -> bool:
    return any(
        isinstance(node, LimitValue) for node in iter_nested_compounds(a.goal for a in assertions)
    )


class Instance:
    """A theory and an optional step, with values for the integers."""

    def __init__(
        self, theory: Theory, step: Assertion | None, integers: Assignment, random: Random
    ) -> None:
        self.source = theory, step
        expand = Expansion(integers)
        formulas = [expand(a.goal) for a in theory.assertions]
        step_formulas = map(expand, step.list_formulas() if step else ())
        elements = [
            x
            for x in collect_variables([*formulas, *step_formulas])
            if isinstance(x, IntegerVariable)
        ]
        self.has_integer_elements = bool(elements)
        if elements:
            integers = integers | _sample_integer_elements(elements, formulas, random)
            expand = Expansion(integers)
        self.integers = integers
        assumptions = (expand_assertion(a, expand) for a in theory.assumptions)
        self.theory = Theory(tuple(map(expand, theory.domain)), tuple(assumptions))
        self.step = step and expand_assertion(step, expand)
        assertions = (*self.theory.assertions, *filter(None, [self.step]))
        sides = [expand(side.term) for side in step.relation[:2]] if step and step.relation else []
        variables = collect_variables([*sides, *(f for a in assertions for f in a.list_formulas())])
        self.variables = [x for x in variables if not isinstance(x, Array)]
        self.has_limit = has_limit(assertions)

    def iter_points(self, row_count: int, random: Random, deadline: float) -> Iterator[Point]:
        """Yield points that are likely to satisfy the scalar hypotheses, simplest first."""
        parts = [part for formula in self.theory.hypotheses for part in list_conjuncts(formula)]
        if FALSE in parts:
            return
        constraints = [
            p.constraint
            for p in parts
            if isinstance(p, Comparison) and not _has_compounds(p.operands[0])
        ]
        totals = _find_totals(constraints)
        constraints = [c for c in constraints if c.term not in totals or c.signs != ZERO]
        case = Case(
            [*add_conditions(constraints), *(Constraint(x, ANY) for x in self.variables)], {}
        )
        leaves = solve_equations(case, deadline).open_cases
        for leaf in leaves:
            sampler, quota = Sampler(leaf), max(2, row_count // len(leaves))
            if sampler.equations:
                points = list(islice(sampler.iter_points(0), 3))
            else:
                rows = [
                    r
                    for span in (2, 4, 13)
                    for r in sampler.sample_simple_rows(random, 2 * quota, span)[:: 1 + (span > 2)]
                ]
                rows += sampler.sample_wide_range(random, 2 * quota)
                distinct = [list(row) for row in dict.fromkeys(map(tuple, rows))]
                accepted = sampler.filter_rows(distinct)
                accepted = (
                    accepted[: quota // 2]
                    + accepted[quota // 2 :: max(1, 2 * len(accepted) // quota - 1)]
                )
                points = [
                    Point(dict(zip(sampler.variables, map(make_number, row), strict=True)))
                    for row in accepted
                ]
                points = points or list(islice(sampler.iter_points(1), 3))
            for point in points:
                replaced = {x: point.substitute(value) for x, value in (leaf.origin or {}).items()}
                values = {**point.values, **replaced}
                for term, (variables, total) in totals.items():
                    actual = Substitution(values)(term) + total
                    values |= {x: values[x] * total / actual for x in variables}
                yield Point(values, point.unknowns, point.equations)

    def build_model(self, point: Point, deadline: float) -> Model | None:
        """Return the model at `point` if it satisfies the theory, and violates the step if any."""
        values: Assignment = {x: point.values.get(x, ONE_TERM) for x in self.variables}
        point = Point({**self.integers, **values}, point.unknowns, point.equations)
        with suppress(UndecidedError, ExpressionTooLargeError):
            if not self.has_limit and not self._is_target(
                _ScreeningEvaluator(point), self.theory, self.step
            ):
                return None
            context = Context(SearchState(prove_formula, deadline))
            context.state.uses_invariants = True
            limits: dict[Compound, Derivation | None] = {}

            def get_limit_fact(node: Compound) -> Formula | None:
                if node not in limits:
                    limits[node] = derive_limit_fact(context, node)
                return derivation.conclusion if (derivation := limits[node]) else None

            if self._is_target(Evaluator(point, get_limit_fact), *self.source):
                return Model(point, tuple((node, d) for node, d in limits.items() if d))
        return None

    @staticmethod
    def _is_target(evaluator: Evaluator, theory: Theory, step: Assertion | None) -> bool:
        return theory.is_satisfied_by(evaluator) and (
            not step or bool(evaluator.find_violation(step))
        )


def _find_totals(constraints: Sequence[Constraint]) -> dict[Term, tuple[frozenset[Variable], Term]]:
    """Return the equations that rescaling can satisfy, as x + y = 1 for positive x and y.

    Solving one for a variable would leave that variable positive in few samples.
    """
    equations = [term for term, signs in constraints if signs == ZERO]
    positive = {term for term, signs in constraints if is_subset(signs, NONNEGATIVE)}
    totals: dict[Term, tuple[frozenset[Variable], Term]] = {}
    for term in equations:
        form = get_linear_form(term)
        total = make_number(-form.pop(ONE_TERM, 0))
        is_alone = all(
            term.variables.isdisjoint(other.variables) for other in equations if other is not term
        )
        is_positive = total.value > 0 and all(x in positive and c > 0 for x, c in form.items())
        if is_alone and is_positive and len(form) > 1 and form.keys() == term.variables:
            totals[term] = term.variables, total
    return totals


def _sample_integer_elements(
    elements: Sequence[Variable], formulas: Sequence[Formula], random: Random
) -> Assignment:
    parts = [part for formula in formulas for part in list_conjuncts(formula)]
    bias = random.choice((0, 1, None, None, None))
    values: Assignment = {}
    for element in elements:
        candidates = _list_candidates(
            element, [p for p in parts if p.variables == {element}], 3
        ) or [(0, 0)]
        value, _ = (
            random.choice(candidates)
            if bias is None
            else candidates[min(bias, len(candidates) - 1)]
        )
        values[element] = make_number(value)
    return values
