"""The trusted modules reject invalid certificates, witnesses and counterexamples."""

import dataclasses
import pickle
from functools import cache

import pytest
import sympy
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsproof.proofs import check_text
from oddsproof.proofs.search.prover import Prover
from oddsproof.proofs.trusted.axioms import LOWER_BOUNDS
from oddsproof.proofs.trusted.cases import Case, InvalidInferenceError
from oddsproof.proofs.trusted.certificate import (
    BoundLogarithms,
    Certificate,
    ChangeVariables,
    Contradiction,
    Defer,
    Definition,
    Eliminate,
    MeanValue,
    Monotonicity,
    Proof,
    RealArithmetic,
    Split,
    Weaken,
)
from oddsproof.proofs.trusted.kernel import Kernel, Premises, check_counterexample
from oddsproof.proofs.trusted.normal_form import Ring
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.printing import format_term
from oddsproof.proofs.trusted.propositions import Guard, GuardedTerm, Proposition
from oddsproof.proofs.trusted.rules import apply_rule
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Constraint,
    Term,
    absolute,
    differentiate,
    exp,
    iter_conditions,
    ln,
    make_number,
    make_variable,
    sqrt,
)
from oddsproof.proofs.trusted.time_limits import get_cpu_time

x, y, u = make_variable("x"), make_variable("y"), make_variable("u°1")
X_POSITIVE = Proposition(GuardedTerm(x), GuardedTerm(ZERO_TERM), POSITIVE)
NO_PREMISES = Premises([], [])


def make_case(*constraints):
    return Case([Constraint(*constraint) for constraint in constraints], {})


def contains_point(rule, case, **values):
    """Return whether one of the cases that `rule` leaves open contains the point."""
    point = Point({make_variable(name): make_number(fmpq(value)) for name, value in values.items()})
    open_cases = apply_rule(rule, case).list_open_cases()
    return any(all(map(point.satisfies, open_case.constraints)) for open_case in open_cases)


@pytest.mark.parametrize("name", LOWER_BOUNDS)
def test_ln_axiom_follows_from_its_derivative(name):
    difference, root = ln(x) - LOWER_BOUNDS[name](x), sympy.Symbol("root", positive=True)
    assert Point({x: ONE_TERM}).infer_signs(difference) == ZERO
    derivative = sympy.sympify(format_term(differentiate(difference, x)), {"x": root**2})
    cofactor = sympy.factor(derivative / (root - 1))
    assert cofactor.is_nonnegative and sympy.solve(cofactor, root) in ([], [1])


@pytest.mark.parametrize(
    "certificates",
    [
        (),
        (Certificate((), Contradiction()),),
        (Certificate((Constraint(ONE_TERM, ZERO),), Contradiction()),),
        (Certificate((), Split(x, ())),),
        (Certificate((), Weaken(())),),
        (Certificate((), RealArithmetic((), 0)),),
    ],
)
def test_kernel_rejects_proof_of_zero_equals_one(certificates):
    proposition = Proposition(GuardedTerm(ZERO_TERM), GuardedTerm(ONE_TERM), ZERO)
    with pytest.raises(InvalidInferenceError):
        Kernel().check_proof(NO_PREMISES, proposition, Proof(certificates, Point({})))


def test_kernel_checks_witness_and_lemma_premises():
    kernel, premises = Kernel(), Premises([], [X_POSITIVE])
    constraints = (X_POSITIVE.relation, X_POSITIVE.relation.negate())
    certificates = (Certificate(constraints, Contradiction()),)
    theorem = kernel.check_proof(premises, X_POSITIVE, Proof(certificates, Point({x: ONE_TERM})))
    assert kernel.theorems == (theorem,)
    for invalid_premises, proof in [
        (premises, Proof(certificates, Point({x: -ONE_TERM}))),
        (NO_PREMISES, Proof(certificates, Point({x: ONE_TERM}), (0,))),
        (premises, Proof(certificates, Point({x: ONE_TERM}), (1,))),
    ]:
        with pytest.raises(InvalidInferenceError):
            kernel.check_proof(invalid_premises, X_POSITIVE, proof)


def test_counterexample_must_satisfy_premises_and_violate_proposition():
    premises = Premises([Constraint(x + 2, POSITIVE)], [])
    assert check_counterexample(premises, X_POSITIVE, Point({x: -ONE_TERM}))
    for values in ({x: ONE_TERM}, {x: make_number(-3)}, {}, {x: -ln(-ONE_TERM)}):
        assert check_counterexample(premises, X_POSITIVE, Point(values)) is None


def test_point_exists_only_near_a_root():
    rational = sympy.Rational(sympy.sqrt(2).evalf(70))
    estimate = fmpq(rational.p, rational.q)
    assert Point({x: y}, {y: estimate}, [y**2 - 2]).exists
    assert not Point({x: y}, {y: estimate + fmpq(1, 10**20)}, [y**2 - 2]).exists
    assert not Point({x: y}, {y: fmpq(0)}, [y**2 + make_number(fmpq(1, 10**200))]).exists


def make_mean_value(*invariants, direction=POSITIVE):
    return MeanValue(y, NEGATIVE, x, ZERO_TERM, direction, invariants, False)


@pytest.mark.parametrize(
    "rule",
    [
        Contradiction(),
        Eliminate(x, x + 1),
        Eliminate(x**2, y),
        Monotonicity(x, y, -1, ANY),
        ChangeVariables((Definition(u, x, ANY, ANY),), ((x, u),)),
        BoundLogarithms(x, ANY, "tangent", ()),
        make_mean_value(direction=NONZERO),
        make_mean_value(Constraint(x**2, POSITIVE)),
        make_mean_value(Constraint(x - 1, NONZERO)),
        RealArithmetic(((y, fmpq(1)),), 0),
        Defer((Constraint(y, POSITIVE),)),
    ],
)
def test_rule_rejects_false_precondition(rule):
    with pytest.raises(InvalidInferenceError):
        apply_rule(rule, make_case((x, POSITIVE), (y, NEGATIVE), (u, POSITIVE)))


def test_unentailed_side_condition_becomes_an_open_case():
    assert contains_point(Eliminate(x, ONE_TERM), make_case((x * y - y, ZERO)), x=5, y=0)
    assert contains_point(Weaken((Constraint(x, POSITIVE),)), make_case(), x=-1)
    assert contains_point(Split(x, (POSITIVE, NEGATIVE)), make_case(), x=0)
    assert contains_point(Monotonicity(x, y, 2, NEGATIVE), make_case((x - y, NEGATIVE)), x=-2, y=1)
    rename = ChangeVariables((Definition(u, x**2, ANY, ANY),), ((x, u),))
    assert contains_point(rename, make_case(), x=3)
    negative_weight = BoundLogarithms(y, NEGATIVE, "tangent", ((y, x),))
    case = make_case((x, POSITIVE), (y, NEGATIVE))
    assert contains_point(negative_weight, case, x=fmpq(1, 100), y=-1)


def test_mean_value_rule_requires_no_pole_on_the_segment():
    # This is 1 at 0 and increases wherever it is defined, yet it is negative beyond 1.
    function = 1 / (1 - x)
    rule = MeanValue(function, NEGATIVE, x, ZERO_TERM, POSITIVE, (), False)
    assert contains_point(rule, make_case((x, POSITIVE), (function, NEGATIVE)), x=1)


def test_factorization_with_many_atoms_matches_flint():
    ring = Ring(12, {}, lambda factor: POSITIVE)
    a, b, *other_atoms = ring.context.gens()
    total = sum(other_atoms)
    for polynomial in (
        -total / 3,
        (6 * total * a - 4 * b) * (b - total) ** 2 * b,
        (a * b - total) * (2 * total - 1),
        (a * total**2 + total) * -b,
    ):
        constant, factors = ring.factorize(polynomial)
        expected_constant, expected_factors = polynomial.factor()
        assert constant == expected_constant
        assert {(str(f.polynomial), n) for f, n in factors} == {
            (str(p), n) for p, n in expected_factors
        }


def compare_terms(left, signs, right):
    guards = tuple(Guard(c, "") for c in iter_conditions(left - right))
    return Proposition(GuardedTerm(left, guards), GuardedTerm(right), signs)


# Each function maps a constant to a step that is true at 1, and false at 9/10.
STEP_FAMILIES = [
    lambda c: ([(x, POSITIVE)], compare_terms(ln(x), NONPOSITIVE, c * x - 1)),
    lambda c: ([], compare_terms(c * exp(x), NONNEGATIVE, 1 + x)),
    lambda c: ([(x, POSITIVE)], compare_terms(c * exp(x), POSITIVE, 1 + x + x**2 / 2)),
    lambda c: ([], compare_terms(c * absolute(x) + absolute(y), NONNEGATIVE, absolute(x + y))),
    lambda c: ([], compare_terms(c * x**2 + y**2 + 1, NONNEGATIVE, x * y + x + y)),
    lambda c: ([(y, POSITIVE), (exp(x) - y, ZERO)], compare_terms(c * x, ZERO, ln(y))),
    lambda c: (
        [(x, POSITIVE), (y, POSITIVE)],
        compare_terms(c * (x + y), NONNEGATIVE, 2 * sqrt(x * y)),
    ),
]
FALSE_CONSTANT = make_number(fmpq(9, 10))


def build_step(family, constant):
    domain, proposition = family(constant)
    return Premises([Constraint(*constraint) for constraint in domain], []), proposition


@cache
def prove_family(family):
    prover, (premises, proposition) = Prover(), build_step(family, ONE_TERM)
    deadline = get_cpu_time() + 20
    witness = prover.find_witness(premises, Point({}), deadline)
    reductions = prover.decide(premises, proposition, witness, deadline)
    return prover.submit_proof(premises, proposition, reductions, witness).proof


@pytest.mark.parametrize("family", STEP_FAMILIES)
def test_pickled_proof_replays_in_a_new_kernel(family):
    proof = pickle.loads(pickle.dumps(prove_family(family)))
    assert Kernel().check_proof(*build_step(family, ONE_TERM), proof).proof is proof


def mutate_value(value, random):
    match value:
        case bool():
            return not value
        case int():
            return random.randrange(8)
        case Constraint(term, _):
            return Constraint(term, random.randrange(1, 7))
        case Definition():
            return mutate_fields(value, random)
        case (first, second) if isinstance(first, Term.__value__):
            return mutate_value(first, random), second
        case tuple() if value:
            i = random.randrange(len(value))
            return (
                *value[:i],
                *[mutate_value(value[i], random)][: random.randrange(2)],
                *value[i + 1 :],
            )
        case _ if isinstance(value, Term.__value__):
            return random.choice([-value, value + 1, value * FALSE_CONSTANT, ZERO_TERM, x])
    return value


def mutate_fields(record, random):
    if not (fields := dataclasses.fields(record)):
        return record
    name = random.choice(fields).name
    return dataclasses.replace(record, **{name: mutate_value(getattr(record, name), random)})


def adapt_certificate(certificate, case, random):
    """Mutate the rules, and fit each node to `case`, so that only the rules can reject it."""
    rule = mutate_fields(certificate.rule, random) if random.random() < 0.3 else certificate.rule
    if isinstance(rule, RealArithmetic) or not certificate.children:
        return Certificate(case.constraints, certificate.rule)
    children = [
        adapt_certificate(random.choice(certificate.children), open_case, random)
        for open_case in apply_rule(rule, case).list_open_cases()
    ]
    return Certificate(case.constraints, rule, tuple(children))


@settings(max_examples=150)
@given(st.sampled_from(STEP_FAMILIES), st.randoms(use_true_random=True))
def test_mutated_certificate_never_proves_false_step(family, random):
    proof, (premises, proposition) = prove_family(family), build_step(family, FALSE_CONSTANT)
    with pytest.raises(InvalidInferenceError):
        certificates = tuple(
            adapt_certificate(
                random.choice(proof.certificates), premises.case.add_constraints(*failure), random
            )
            for failure in premises.list_failure_cases(proposition)
        )
        Kernel().check_proof(premises, proposition, Proof(certificates, proof.witness))


def test_identity_does_not_use_z3():
    (step,) = check_text("real x\nshow (x + 1)^2 = x^2 + 2 * x + 1")
    assert step.uses_z3 is False
