"""The kernel's checks of identities, subdivisions and deferred variables."""

from random import Random

import pytest
from flint import fmpq

from oddsproof.proofs.trusted.cases import Case, InvalidInferenceError
from oddsproof.proofs.trusted.certificate import (
    Certificate,
    ChangeVariables,
    Defer,
    Definition,
    Positivstellensatz,
    Subdivision,
    Summand,
)
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.rules import apply_rule, check_case
from oddsproof.proofs.trusted.subdivision import MAX_BOX_COUNT, find_undecided_boxes
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    Constraint,
    absolute,
    exp,
    iter_conditions,
    ln,
    make_number,
    make_variable,
    sqrt,
)

x, y = make_variable("x"), make_variable("y")
ONE = fmpq(1)
UNIT_BOX = ((x, fmpq(0), ONE),)
UNIT_RANGE = [(x, NONNEGATIVE), (1 - x, NONNEGATIVE)]


def check_leaf(rule, constraints):
    case = Case([Constraint(*constraint) for constraint in constraints], {})
    check_case(case, [Certificate(case.constraints, rule)])


def make_identity(facts, *summands):
    return Positivstellensatz(
        tuple(Constraint(*fact) for fact in facts),
        tuple(Summand(fmpq(c), multiplier, indices) for c, multiplier, indices in summands),
    )


def test_identity_with_a_square_and_an_equation_is_accepted():
    facts = [(2 * x - y - 1, POSITIVE), (y - x**2, ZERO)]
    summands = (1, ONE_TERM, (0,)), (1, x - 1, ()), (1, ONE_TERM, (1,))
    check_leaf(make_identity(facts, *summands), facts)


@pytest.mark.parametrize(
    ("facts", "summands"),
    [
        ([(x, POSITIVE)], [(1, ONE_TERM, (0,))]),
        ([(x, POSITIVE)], [(1, ONE_TERM, (0,)), (-1, ONE_TERM, (0,))]),
        ([(x, POSITIVE), (-x, NONZERO)], [(1, ONE_TERM, (0,)), (1, ONE_TERM, (1,))]),
        ([(x, NONNEGATIVE), (-x, NONNEGATIVE)], [(1, ONE_TERM, (0,)), (1, ONE_TERM, (1,))]),
        ([(x, POSITIVE)], [(1, ONE_TERM, (0,)), (1, -ONE_TERM, (0,))]),
        ([(x, POSITIVE)], [(0, ONE_TERM, (0,))]),
        ([(-(x**2), NONNEGATIVE)], [(1, ONE_TERM, (0,)), (1, x, ())]),
        ([(x, ZERO)], [(1, ONE_TERM, ()), (1, -1 / x, (0,))]),
        ([(x, POSITIVE)], [(1, ONE_TERM, (1,))]),
    ],
)
def test_identity_is_rejected_for_satisfiable_facts(facts, summands):
    with pytest.raises(InvalidInferenceError):
        check_leaf(make_identity(facts, *summands), facts)


def test_identity_needs_its_facts():
    facts = [(x, POSITIVE), (-x, POSITIVE)]
    with pytest.raises(InvalidInferenceError):
        check_leaf(make_identity(facts, (1, ONE_TERM, (0,)), (1, ONE_TERM, (1,))), facts[:1])


def test_subdivision_needs_its_bounds_and_constraints():
    goal = Constraint(exp(x) - 3, POSITIVE)
    rule = Subdivision(UNIT_BOX, (goal,), 100)
    check_leaf(rule, [*UNIT_RANGE, goal])
    for constraints in ([UNIT_RANGE[0], goal], UNIT_RANGE):
        with pytest.raises(InvalidInferenceError):
            check_leaf(rule, constraints)


@pytest.mark.parametrize(
    ("term", "signs", "max_box_count"),
    [
        (x**2 - make_number(fmpq(1, 2)), ZERO, 1000),
        (x - 1, NONNEGATIVE, 1000),
        (1 / (3 * x - 1) - 1000, POSITIVE, 1000),
        (x + y - 3, POSITIVE, 1000),
        (x - 3, POSITIVE, MAX_BOX_COUNT + 1),
    ],
)
def test_subdivision_is_rejected(term, signs, max_box_count):
    goal = Constraint(term, signs)
    with pytest.raises(InvalidInferenceError):
        check_leaf(Subdivision(UNIT_BOX, (goal,), max_box_count), [*UNIT_RANGE, goal])


def make_random_term(random, depth):
    if not depth:
        return random.choice([x, y, x, y, make_number(fmpq(random.randint(-6, 6), 3))])
    first, second = (make_random_term(random, random.randrange(depth)) for _ in range(2))
    unary = [ln(first + 1), exp(first), absolute(first), sqrt(first), first**3]
    return random.choice([first + second, first - second, first * second, first / second, *unary])


def test_subdivision_never_excludes_a_known_solution():
    random, box = Random(0), ((x, -ONE, ONE), (y, -ONE, ONE))
    checked_count = 0
    for _ in range(200):
        term = make_random_term(random, 4) * make_random_term(random, 2)
        point = Point({v: make_number(fmpq(random.randint(-7, 7), 7)) for v in (x, y)})
        if term.variables and all(map(point.satisfies, iter_conditions(term))):
            signs = random.choice([ZERO, NONPOSITIVE, NONNEGATIVE])
            goal = Constraint(term - point.substitute(term), signs)
            # These two leave only a small neighborhood, so the boxes that matter are narrow.
            near = (Constraint((v - point.values[v]) ** 2 * 10**6 - 1, NEGATIVE) for v in (x, y))
            assert find_undecided_boxes(box, (goal, *near), 300)
            checked_count += 1
    assert checked_count > 70


def test_deferred_variable_cannot_be_defined_again():
    u = make_variable("u°1")
    deferred = Constraint(u, NEGATIVE)
    (case,) = apply_rule(Defer((deferred,)), Case([deferred], {})).subgoals
    rule = ChangeVariables((Definition(u, ONE_TERM, POSITIVE, ANY),), ())
    with pytest.raises(InvalidInferenceError):
        apply_rule(rule, case.replace_constraints([]))
