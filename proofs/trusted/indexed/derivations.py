"""Certificates of indexed steps: natural deduction over `formulas`, and its checker.

A `Derivation` is a node of a picklable DAG. It states that `hypotheses` entail `conclusion`, by
`rule` from `premises`. `infer` computes both from the rule and the premises, and `check_derivation`
recomputes them for every node. All arithmetic is in the rules `Linear` and `Scalar`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, assert_never

from flint import fmpq

from oddsproof.proofs.trusted.cases import Case, InvalidInferenceError, require
from oddsproof.proofs.trusted.certificate import Certificate
from oddsproof.proofs.trusted.indexed import limit_axioms  # noqa: F401 (registers its schemas)
from oddsproof.proofs.trusted.indexed.axioms import AXIOMS
from oddsproof.proofs.trusted.indexed.binders import (
    IntegerVariable,
    LinearForm,
    bind,
    get_linear_form,
    is_integer,
    iter_compounds,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    TRUE,
    Comparison,
    Disjunction,
    Eventually,
    Formula,
    Universal,
    compare,
    equate,
    is_between,
    list_conjuncts,
    make_eventually,
)
from oddsproof.proofs.trusted.rules import check_case
from oddsproof.proofs.trusted.signs import PRODUCT_SIGNS, Signs, get_sign, is_subset
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    ONE_TERM,
    POSITIVE,
    Constraint,
    Substitution,
    Term,
    Variable,
    iter_conditions,
)


@dataclass(frozen=True)
class Assume:
    formula: Formula


@dataclass(frozen=True)
class Axiom:
    """An instance of `AXIOMS[name]`. The premises prove its hypotheses, in order."""

    name: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Regroup:
    """Each conjunct of `formula` is a conjunct of a premise."""

    formula: Formula


@dataclass(frozen=True)
class ByContradiction:
    """The premise proves FALSE, and may assume the negation of `formula`."""

    formula: Formula


@dataclass(frozen=True)
class Conflict:
    """FALSE, from a formula and its negation, or from incompatible signs of one term."""


@dataclass(frozen=True)
class ByCases:
    """The first premise is a disjunction. Each other assumes one disjunct, and proves the goal."""


@dataclass(frozen=True)
class Instantiate:
    """The premises are a `Universal`, and that `index` is in its range."""

    index: Term


@dataclass(frozen=True)
class Generalize:
    """The premise may assume that `variable`, which is otherwise arbitrary, is in the range."""

    variable: Variable
    lower: Term
    upper: Term


@dataclass(frozen=True)
class GeneralizeEventually:
    """The first premise may assume the predicate of each other, an `Eventually`, at `variable`."""

    variable: Variable


@dataclass(frozen=True)
class Rewrite:
    """`formula` and the first premise are identical after `replacements`.

    Each other premise is the equation of one replacement.
    """

    formula: Formula
    replacements: tuple[tuple[Term, Term], ...]


@dataclass(frozen=True)
class Linear:
    """FALSE, since the premises, times `multipliers`, add up to a false constant inequality.

    A strict inequality t > 0 on an integer term is used as t - 1 >= 0.
    """

    multipliers: tuple[fmpq, ...]


@dataclass(frozen=True)
class Scalar:
    """FALSE, since the premises are `constraints` with `values` substituted for their variables.

    `certificate` shows that `constraints` are unsatisfiable. They include the conditions for their
    own terms to be defined, other than those that hold syntactically.
    """

    constraints: tuple[Constraint, ...]
    values: tuple[tuple[Variable, Term], ...]
    certificate: Certificate


type DeductionRule = (
    Assume
    | Axiom
    | Regroup
    | ByContradiction
    | Conflict
    | ByCases
    | Instantiate
    | Generalize
    | GeneralizeEventually
    | Rewrite
    | Linear
    | Scalar
)


@dataclass(frozen=True, eq=False)
class Derivation:
    rule: DeductionRule
    premises: tuple[Derivation, ...]
    hypotheses: frozenset[Formula]
    conclusion: Formula

    def iter_nodes(self) -> Iterator[Derivation]:
        """Yield each distinct node after its premises."""
        visited: set[Derivation] = set()
        stack = [(self, False)]
        while stack:
            node, is_expanded = stack.pop()
            if is_expanded:
                yield node
            elif node not in visited:
                visited.add(node)
                stack += [(node, True), *((premise, False) for premise in node.premises[::-1])]


def check_derivation(derivation: Derivation) -> None:
    """Raise InvalidInferenceError unless every node follows from its premises."""
    for node in derivation.iter_nodes():
        expected = infer(node.rule, *node.premises)
        require(
            (expected.hypotheses, expected.conclusion) == (node.hypotheses, node.conclusion),
            f"{type(node.rule).__name__}: the node states another sequent than its rule gives",
        )
        if isinstance(rule := node.rule, Scalar):
            _check_scalar(rule, node.premises)


def infer(rule: DeductionRule, *premises: Derivation) -> Derivation:
    """Apply `rule`. The preconditions of `Scalar` are left to `check_derivation`."""
    proved = [premise.conclusion for premise in premises]
    assumed = [premise.hypotheses for premise in premises]
    conclusion: Formula = FALSE
    match rule:
        case Assume(conclusion):
            assumed.append(frozenset([conclusion]))
        case Axiom(name, arguments):
            require(name in AXIOMS, f"Axiom: unknown schema {name!r}")
            required, conclusion = AXIOMS[name](*arguments)
            require(list(required) == proved, f"{name}: the premises are not its hypotheses")
        case Regroup(conclusion):
            available = {part for formula in proved for part in list_conjuncts(formula)}
            require(available.issuperset(list_conjuncts(conclusion)), "Regroup: missing conjunct")
        case ByContradiction(conclusion):
            require(proved == [FALSE], "ByContradiction: the premise is not FALSE")
            assumed[0] -= {conclusion.negate()}
        case Conflict():
            require(len(proved) == 2 and are_incompatible(*proved), "Conflict: no conflict")
        case ByCases():
            require(len(set(proved[1:])) == 1, "ByCases: the branches have different goals")
            require(isinstance(proved[0], Disjunction), "ByCases: no disjunction")
            require(len(proved[0].operands) == len(proved) - 1, "ByCases: a branch is missing")
            for i, disjunct in enumerate(proved[0].operands, start=1):
                assumed[i] -= {disjunct}
            conclusion = proved[1]
        case Instantiate(index):
            universal = proved[0]
            if not isinstance(universal, Universal) or proved[1:] != [universal.contains(index)]:
                raise InvalidInferenceError("Instantiate: index is not shown to be in the range")
            conclusion = universal.function(index)
        case Generalize(variable, lower, upper):
            require(len(proved) == 1, "Generalize: there must be one premise")
            assumed[0] -= {is_between(lower, variable, upper)}
            _require_arbitrary(variable, [lower, upper, *assumed[0]])
            conclusion = Universal.build(lower, upper, bind([variable], proved[0]))
        case GeneralizeEventually(variable):
            for formula in proved[1:]:
                require(isinstance(formula, Eventually), "GeneralizeEventually: invalid premise")
                assumed[0] -= {formula.operands[0](variable)}
            _require_arbitrary(variable, [*proved[1:], *assumed[0]])
            conclusion = make_eventually(bind([variable], proved[0]))
        case Rewrite(conclusion, replacements):
            require(proved[1:] == [equate(*pair) for pair in replacements], "Rewrite: no equation")
            rewrite = Substitution(dict(replacements))
            rewritten = rewrite(proved[0]), rewrite(conclusion)
            require(
                rewritten[0] is conclusion or rewritten[1] in (proved[0], rewritten[0]),
                "Rewrite: the formulas differ",
            )
        case Linear(multipliers):
            _check_linear(proved, multipliers)
        case Scalar():
            pass
        case _:
            assert_never(rule)
    return Derivation(rule, premises, frozenset().union(*assumed), conclusion)


def are_incompatible(first: Formula, second: Formula) -> bool:
    if isinstance(first, Comparison) and isinstance(second, Comparison):
        return first.operands == second.operands and not first.tag & second.tag
    return first is second.negate()


def _require_arbitrary(variable: Variable, terms: Iterable[Term]) -> None:
    require(type(variable) in (Variable, IntegerVariable), "variable is not a scalar variable")
    require(not any(variable in term.variables for term in terms), "variable is not arbitrary")


def orient_comparison(comparison: Comparison, multiplier: fmpq) -> tuple[LinearForm, bool]:
    """Return a linear form that `comparison` makes nonnegative, and whether it is positive."""
    term, signs = comparison.constraint
    signs = PRODUCT_SIGNS[signs][get_sign(multiplier)]
    require(is_subset(signs, NONNEGATIVE), "Linear: a multiplier has the wrong sign")
    form = {node: multiplier * c for node, c in get_linear_form(term).items()}
    if signs == POSITIVE and is_integer(term):
        return form | {ONE_TERM: form.get(ONE_TERM, 0) - abs(multiplier)}, False
    return form, signs == POSITIVE


def _check_linear(formulas: Sequence[Formula], multipliers: Sequence[fmpq]) -> None:
    require(len(formulas) == len(multipliers), "Linear: each premise needs one multiplier")
    total: LinearForm = {}
    is_positive = False
    for formula, multiplier in zip(formulas, multipliers, strict=True):
        if not isinstance(formula, Comparison):
            raise InvalidInferenceError("Linear: a premise is not a comparison")
        form, is_strict = orient_comparison(formula, multiplier)
        is_positive |= is_strict
        for node, coefficient in form.items():
            total[node] = total.get(node, 0) + coefficient
    constant = total.pop(ONE_TERM, 0)
    is_false = constant < 0 or (constant == 0 and is_positive)
    require(is_false and not any(total.values()), "Linear: the sum is not a false constant")


def list_open_conditions(term: Term) -> list[Constraint]:
    """Return the conditions for `term` to be defined that do not hold syntactically."""
    conditions = list(iter_conditions(term))
    infer_signs = Signs([]).infer_syntactic if conditions else None
    return [c for c in conditions if infer_signs and not is_subset(infer_signs(c.term), c.signs)]


def _check_scalar(rule: Scalar, premises: Sequence[Derivation]) -> None:
    substitute = Substitution(dict(rule.values))
    proved = {TRUE, *(premise.conclusion for premise in premises)}
    terms = [term for term, _ in rule.constraints]
    require(all(isinstance(key, Variable) for key, _ in rule.values), "Scalar: invalid values")
    require(not any(iter_compounds(terms)), "Scalar: a constraint is not scalar")
    for term, signs in rule.constraints:
        require(compare(substitute(term), signs) in proved, "Scalar: a constraint is not proved")
        is_defined = set(rule.constraints).issuperset(list_open_conditions(term))
        require(is_defined, "Scalar: a term is not shown to be defined")
    check_case(Case(rule.constraints, {}), [rule.certificate])
