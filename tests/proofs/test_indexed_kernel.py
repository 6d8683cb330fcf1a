"""The indexed kernel rejects invalid derivations, and its axioms hold at small values."""

import pickle
from dataclasses import replace
from functools import cache
from random import Random

import pytest
from flint import fmpq

from oddsproof.proofs.checker.session import Session
from oddsproof.proofs.language.parser import parse
from oddsproof.proofs.search.indexed.deduction import assume
from oddsproof.proofs.trusted.cases import InvalidInferenceError
from oddsproof.proofs.trusted.certificate import Certificate, Contradiction
from oddsproof.proofs.trusted.indexed.axioms import AXIOMS
from oddsproof.proofs.trusted.indexed.binders import (
    Array,
    IntegerVariable,
    bind,
    make_fresh_variable,
    make_function,
)
from oddsproof.proofs.trusted.indexed.derivations import (
    Axiom,
    ByCases,
    ByContradiction,
    Conflict,
    Generalize,
    GeneralizeEventually,
    Instantiate,
    Linear,
    Regroup,
    Rewrite,
    Scalar,
    check_derivation,
    infer,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    Infinity,
    compare,
    conjoin,
    disjoin,
    quantify,
    tends_to,
)
from oddsproof.proofs.trusted.indexed.kernel import IndexedKernel, Theory
from oddsproof.proofs.trusted.indexed.limit_axioms import make_tends
from oddsproof.proofs.trusted.indexed.models import Evaluator, make_element_variable
from oddsproof.proofs.trusted.indexed.operators import (
    FiniteProduct,
    FiniteSum,
    make_conditional,
    make_element,
    make_real_power,
    make_recurrence,
    make_sum,
)
from oddsproof.proofs.trusted.kernel import Kernel
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Constraint,
    Substitution,
    Variable,
    intern_node,
    make_number,
    make_variable,
)

n, j = (intern_node(IntegerVariable, (), name) for name in "nj")
x, y, c = intern_node(Array, (), "x"), intern_node(Array, (), "y"), make_variable("c")
X, Y = (make_function(lambda i, array=array: make_element(array, i)) for array in (x, y))
SUM, PRODUCT = (node_class.build(ONE_TERM, n, X) for node_class in (FiniteSum, FiniteProduct))
SQUARES = [make_function(lambda i, f=f: f(i) ** 2) for f in (X, Y)]
_T, _PREVIOUS = make_fresh_variable(IntegerVariable), make_fresh_variable(Variable)
SEQUENCE = make_recurrence(n, ONE_TERM, bind([_T, _PREVIOUS], c * _PREVIOUS + X(_T)), c)
AXIOM_INSTANCES = [
    ("split_sign", c, NEGATIVE, NONNEGATIVE),
    ("induct", quantify(j, n, lambda i: compare(X(i), NONNEGATIVE))),
    *(("evaluate_empty_range", node) for node in (SUM, PRODUCT)),
    *(("evaluate_unit_range", node) for node in (SUM, PRODUCT)),
    *(("split_range", node, j) for node in (SUM, PRODUCT)),
    *(("reindex", SUM, j, is_reversed) for is_reversed in (False, True)),
    *(("expand_sum", SUM, [(c, Y)], excluded) for excluded in (None, j)),
    *(
        ("bound_sum", SUM, s, excluded)
        for s in (POSITIVE, NONPOSITIVE, ZERO)
        for excluded in (None, j)
    ),
    ("telescope", SUM, Y),
    (
        "swap_sums",
        make_sum(ONE_TERM, n, lambda i: make_sum(ZERO_TERM, j, lambda k: X(i) * Y(i + k))),
    ),
    ("apply_cauchy_schwarz", make_sum(ONE_TERM, n, lambda i: X(i) * Y(i)), *SQUARES),
    ("exponentiate_sum", PRODUCT),
    ("expand_product", PRODUCT, c, [(Y, 2)]),
    *(("bound_product", PRODUCT, signs) for signs in (POSITIVE, NONNEGATIVE, NONZERO)),
    *(("select_branch", make_conditional(compare(c, POSITIVE), X(j), n), b) for b in (False, True)),
    *(("evaluate_power", make_real_power(c, j), sign) for sign in (NEGATIVE, ZERO, POSITIVE)),
    ("reduce_parity", 3 * n - 2 * j + 1),
    ("square_parity", j),
    ("bound_floor", c / 3),
    ("select_initial_value", SEQUENCE, 0),
    ("unfold_recurrence", SEQUENCE),
]


@pytest.mark.parametrize("instance", AXIOM_INSTANCES, ids=lambda instance: instance[0])
def test_axiom_holds_at_small_values(instance):
    hypotheses, conclusion = AXIOMS[instance[0]](*instance[1:])
    random, confirmed_count = Random(0), 0
    elements = [make_element_variable(array, [i]) for array in (x, y) for i in range(-2, 8)]
    for _ in range(60):
        values = {v: make_number(random.choice((-1, 0, 1, 1, 2))) for v in (c, *elements)}
        values |= {v: make_number(random.randint(-1, 3)) for v in (n, j)}
        evaluator = Evaluator(Point(values))
        if evaluator.decide(evaluator.expand(conjoin(*hypotheses))):
            truth = evaluator.decide(evaluator.expand(conclusion))
            assert truth is not False
            confirmed_count += truth is True
    assert confirmed_count


def test_substitution_does_not_capture_a_bound_variable():
    inner = make_sum(ONE_TERM, n, lambda i: X(i) * c)
    nested = make_sum(ONE_TERM, n, lambda k: Substitution({c: Y(k)})(inner))
    assert nested is make_sum(ONE_TERM, n, lambda a: make_sum(ONE_TERM, n, lambda b: X(b) * Y(a)))
    assert nested is not make_sum(
        ONE_TERM, n, lambda a: make_sum(ONE_TERM, n, lambda b: X(a) * Y(b))
    )


POSITIVE_J = compare(j, POSITIVE)
QUOTIENT = make_function(lambda t: c / t, Variable)


@pytest.mark.parametrize(
    ("rule", "premises"),
    [
        (Generalize(j, ONE_TERM, n), [compare(X(j), POSITIVE)]),
        (GeneralizeEventually(j), [POSITIVE_J]),
        (Instantiate(j), [quantify(ONE_TERM, n, lambda i: compare(X(i), POSITIVE)), POSITIVE_J]),
        (Regroup(POSITIVE_J), [disjoin(POSITIVE_J, compare(c, ZERO))]),
        (Conflict(), [POSITIVE_J, compare(j, NONNEGATIVE)]),
        (ByContradiction(POSITIVE_J), [compare(c, ZERO)]),
        (ByCases(), [disjoin(POSITIVE_J, compare(c, ZERO)), FALSE]),
        (Rewrite(compare(n, POSITIVE), ((j, n),)), [POSITIVE_J]),
        (Linear((fmpq(1), fmpq(1))), [compare(c, POSITIVE), compare(1 - c, POSITIVE)]),
        (Linear((fmpq(-1), fmpq(1))), [compare(c, POSITIVE), compare(c - 1, POSITIVE)]),
        (Axiom("evaluate_empty_range", (SUM,)), []),
        (Axiom("bound_sum", (SUM, NONZERO)), []),
        (
            Axiom("compose_limit", (c, QUOTIENT, c, ZERO_TERM)),
            [tends_to(QUOTIENT, ZERO_TERM), make_tends(c, c, Infinity.PLUS)],
        ),
        (Axiom("take_operation_limit", (c, c * (1 / c), (Infinity.PLUS, ZERO_TERM))), []),
    ],
)
def test_rule_rejects_invalid_premises(rule, premises):
    with pytest.raises(InvalidInferenceError):
        infer(rule, *map(assume, premises))


def test_scalar_rule_requires_defined_terms():
    # In the total semantics c / c is 0 at c = 0, so it may differ from 1.
    constraints = (Constraint(c / c - 1, NONZERO),)
    rule = Scalar(constraints, (), Certificate(constraints, Contradiction()))
    with pytest.raises(InvalidInferenceError):
        check_derivation(infer(rule, assume(compare(*constraints[0]))))


@cache
def prove_step(text):
    session = Session(parse(text))
    next(session.check_step(0, 30))
    return session.outcomes[0]


TEMPLATES = [
    "integer n\nassume n >= 0\nshow sum(k = 1..n, k) = n * (n + {}) / 2",
    "integer n\nassume n >= 1\nreal x[1..n]\n"
    "show sum(i = 1..n, x[i])^2 * {} <= n * sum(i = 1..n, x[i]^2)",
    "probability r\nlet V[0] = 0\nlet V[t + 1] = V[t] + r * (1 - V[t])\n"
    "show limit(V[t], t -> oo) = {}",
]


@pytest.mark.parametrize("template", TEMPLATES)
def test_derivation_proves_only_its_own_statement(template):
    theorem = prove_step(template.format(1))
    theory, derivation, witness = theorem.theory, theorem.derivation, theorem.witness
    copy = pickle.loads(pickle.dumps(derivation))
    assert IndexedKernel(Kernel()).check_proof(theory, theorem.assertion, copy, witness)
    false_step = Session(parse(template.format(2))).goals[0].assertion
    forged = [
        derivation,
        replace(derivation, conclusion=false_step.goal),
        assume(false_step.goal),
        replace(assume(false_step.goal), hypotheses=frozenset()),
    ]
    for candidate in forged:
        with pytest.raises(InvalidInferenceError):
            IndexedKernel(Kernel()).check_proof(theory, false_step, candidate, witness)
    with pytest.raises(InvalidInferenceError):
        IndexedKernel(Kernel()).check_proof(Theory((), ()), theorem.assertion, derivation, witness)
