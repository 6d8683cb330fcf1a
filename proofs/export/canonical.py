"""A canonical form modulo associativity, commutativity and constants, also under binders.

It needs no hypothesis, since it never cancels a quotient. Formulas get a negation normal form whose
comparisons are all `has_sign`. Two terms that the kernel identifies have the same canonical form.
"""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import count
from typing import NamedTuple

from oddsproof.proofs.export.expressions import (
    AND,
    CALL,
    FALSE,
    GROUP,
    ONE,
    OR,
    TRUE,
    ZERO,
    Expr,
    NotExportableError,
    bind_variable,
    combine_operands,
    make_expr,
    make_rational,
    make_variable,
)
from oddsproof.proofs.export.facts import (
    MASKS,
    Fact,
    abstract_proof,
    apply_lemma,
    chain_equations,
    derive_equation,
    extend_equation,
    flip_equation,
    make_hypothesis,
    prove_convertible,
    rewrite_arguments,
    rewrite_sign,
    split_conjunction,
    split_connective,
    state_sign,
    weaken_sign,
)
from oddsproof.proofs.export.forms import Form, make_form
from oddsproof.proofs.export.reflection import (
    evaluate_sign,
    make_group,
    prove_identity,
    rewrite_atoms,
)
from oddsproof.proofs.trusted.terms import ANY, NONNEGATIVE, NONPOSITIVE, NONZERO, RELATIONS
from oddsproof.proofs.trusted.terms import ZERO as ZERO_SIGN

_RELATION_SIGNS = {name.replace("!=", "<>"): signs for name, signs in RELATIONS.items()}
_DUALS = {AND: OR, OR: AND, "forall_in": "exists_in", "exists_in": "forall_in"}
_LEMMA_NAMES = {AND: "and", OR: "or", "forall_in": "forall_in", "exists_in": "exists_in"}
_CONSTANT_VALUES = {
    make_expr("inv", ZERO): (0, "Rinv_0"),
    make_expr("ln", ONE): (0, "ln_1"),
    make_expr("exp", ZERO): (1, "exp_0"),
    make_expr("sqrt", ZERO): (0, "sqrt_0"),
    make_expr("sqrt", ONE): (1, "sqrt_1"),
}
_SUMMANDS: dict[Expr, list[Form]] = {}
"""The monomials of each group that is a canonical sum."""


class Normalized(NamedTuple):
    """`equation` states that a term equals `form.expr`."""

    form: Form
    equation: Fact

    def prepend_equations(self, *equations: Fact) -> Normalized:
        return Normalized(self.form, chain_equations(*equations, self.equation))


def make_atom(atom: Expr) -> Normalized:
    return Normalized(Form(Fraction(1), ((atom, 1),)), prove_convertible(atom))


def list_summands(expr: Expr) -> list[tuple[int, Expr]]:
    """Return the signs and the operands of a chain of additions and subtractions."""
    first, *others = expr.args
    summands = [(-1 if expr.head == "-" else 1, arg) for arg in others]
    while first.head in ("+", "-") and all(first is not arg for _, arg in summands):
        summands[:0] = [(-1 if first.head == "-" else 1, arg) for arg in first.args[1:]]
        first = first.args[0]
    return [(1, first), *summands]


def get_definiens(expr: Expr) -> Expr | None:
    """Return a simpler term that is convertible to `expr`, or None."""
    match expr.head:
        case "/":
            return expr.args[0] * expr.args[1] ** -1
        case "logistic":
            return ONE / (ONE + make_expr("exp", -expr.args[0]))
        case "logit":
            return make_expr("ln", expr.args[0] / (ONE - expr.args[0]))
    return expr.args[0] if expr.head == GROUP else None


@cache
def canonicalize_term(expr: Expr) -> Normalized:
    if expr.value is not None:
        return Normalized(make_form(expr.value), prove_convertible(expr))
    if definiens := get_definiens(expr):
        form, equation = canonicalize_term(definiens)
        return Normalized(form, equation.restate_as(make_expr("=", expr, form.expr)))
    if expr.head in ("+", "-"):
        return _canonicalize_sum(expr)
    if expr.head in ("*", "opp", "^"):
        parts = [canonicalize_term(arg) for arg in expr.args[: 1 if expr.head == "^" else None]]
        form = make_form(-1 if expr.head == "opp" else 1).multiply(*(p.form for p in parts))
        form = form.raise_to(expr.args[1].value or 0) if expr.head == "^" else form
        rewritten = rewrite_atoms(expr, [part.equation for part in parts])
        return Normalized(form, prove_identity(rewritten.right, form.expr)).prepend_equations(
            rewritten
        )
    equation = _canonicalize_arguments(expr)
    return _fold_constants(equation.right).prepend_equations(equation)


def _canonicalize_arguments(expr: Expr) -> Fact:
    if expr.head != "if_then_else":
        return rewrite_arguments(
            expr, lambda e: None if e.head == "to_point" else _canonicalize_argument(e)
        )
    test, *branches = expr.args
    same = normalize_formula(test, rewrite_term=_canonicalize_argument)
    first = make_expr(expr.head, same.right, *branches)
    return chain_equations(
        derive_equation(expr, first, "if_equivalent", test, same.right, *branches, same),
        rewrite_arguments(first, lambda e: _canonicalize_argument(e) if e in branches else None),
    )


def _canonicalize_argument(expr: Expr) -> Fact:
    if expr.head != "fun":
        return canonicalize_term(expr).equation
    variable = get_parameter(expr)
    return extend_equation(variable, _canonicalize_argument(expr(variable)))


@cache
def _get_numbered_variable(index: int) -> Expr:
    return make_variable(f"k{index}")


def get_parameter(function: Expr) -> Expr:
    """Return a variable that is not free in `function`. Equal bodies then sort alike."""
    return next(x for x in map(_get_numbered_variable, count()) if x not in function.free)


def _fold_constants(expr: Expr) -> Normalized:
    if expr in _CONSTANT_VALUES:
        constant, lemma = _CONSTANT_VALUES[expr]
        return Normalized(
            make_form(constant), derive_equation(expr, make_form(constant).expr, lemma)
        )
    if expr.head == "if_then_else":
        test, first, second = expr.args
        if first is second:
            return canonicalize_term(first).prepend_equations(
                derive_equation(expr, first, "if_same", test, first)
            )
        if first.head == CALL == second.head and (same := _prove_same_element(*expr.args)):
            return make_atom(second).prepend_equations(
                derive_equation(expr, second, "if_equal", *expr.args, same)
            )
        if first.head == expr.head and first.args[0] is test:
            value = make_expr(expr.head, test, first.args[1], second)
            return canonicalize_term(value).prepend_equations(
                derive_equation(expr, value, "if_nested", *first.args, second)
            )
        if test is TRUE:
            return canonicalize_term(first).prepend_equations(
                derive_equation(expr, first, "if_true", *expr.args, make_expr("I"))
            )
        if test is FALSE:
            proof = make_expr("False_ind", FALSE)
            return canonicalize_term(second).prepend_equations(
                derive_equation(expr, second, "if_false", *expr.args, proof)
            )
    if expr.head == "inv" and not (form := canonicalize_term(expr.args[0]).form).powers:
        return Normalized(form.raise_to(-1), prove_identity(expr, form.raise_to(-1).expr))
    if expr.head == "inv" and form.constant != 1:
        factors = make_rational(form.constant), Form(Fraction(1), form.powers).expr
        product, value = factors[0] * factors[1], factors[0] ** -1 * factors[1] ** -1
        split = rewrite_arguments(expr, lambda _: prove_identity(form.expr, product))
        return canonicalize_term(value).prepend_equations(
            split, derive_equation(split.right, value, "Rinv_mult", *factors)
        )
    if expr.head == "Rabs" and not (form := canonicalize_term(expr.args[0]).form).powers:
        signs, lemma = (
            (NONNEGATIVE, "abs_nonnegative")
            if form.constant >= 0
            else (NONPOSITIVE, "abs_nonpositive")
        )
        sign = weaken_sign(evaluate_sign(form.expr, []), signs)
        value = form.expr if form.constant >= 0 else -form.expr
        return canonicalize_term(value).prepend_equations(
            derive_equation(expr, value, lemma, form.expr, sign)
        )
    return make_atom(expr)


def _prove_same_element(test: Expr, first: Expr, second: Expr) -> Expr | None:
    """Return a proof that two elements are equal if `test` holds, which equates their indices."""
    hypothesis = make_hypothesis(test)
    facts = split_conjunction(hypothesis) if test.head == AND else [hypothesis]
    zeros = {
        canonicalize_term(fact.term).form.powers: fact
        for fact in facts
        if fact.statement.head == "has_sign" and fact.signs == ZERO_SIGN
    }
    equations = {}
    for a, b in zip(first.args, second.args, strict=False):
        if a is not b and (zero := zeros.get((form := canonicalize_term(a - b).form).powers)):
            scale = make_rational(canonicalize_term(zero.term).form.constant / form.constant)
            zero = restate_sign(zero, scale * (a - b))
            nonzero = weaken_sign(evaluate_sign(scale, []), NONZERO)
            equations[a] = derive_equation(a, b, "scaled_equation", scale, a, b, zero, nonzero)
    equation = rewrite_arguments(first, equations.get)
    return abstract_proof([hypothesis], equation) if equation.right is second else None


def _canonicalize_sum(expr: Expr) -> Normalized:
    coefficients = Counter[tuple[tuple[Expr, int], ...]]()
    equations = []
    for sign, operand in list_summands(expr):
        form, equation = canonicalize_term(operand)
        monomials = [Form(Fraction(1), form.powers)]
        if (base := monomials[0].expr) in _SUMMANDS:
            monomials, opened = _SUMMANDS[base], Form(form.constant, ((base.args[0], 1),))
            equation = equation.restate_as(make_expr("=", operand, opened.expr))
        equations.append(equation)
        for constant, powers in monomials:
            coefficients[powers] += sign * form.constant * constant  # type: ignore[assignment]
    rewritten = rewrite_atoms(expr, equations)
    order = sorted(coefficients, key=lambda powers: [(-b.serial, n) for b, n in powers] or [(1, 0)])
    monomials = [Form(Fraction(coefficients[p]), p) for p in order if coefficients[p]]
    form = opened = monomials[0] if monomials else make_form(0)
    if len(monomials) > 1:
        scale = form.constant
        monomials = [Form(constant / scale, powers) for constant, powers in monomials]
        total = combine_operands("+", (monomial.expr for monomial in monomials))
        _SUMMANDS[make_group(total)] = monomials
        form, opened = Form(scale, ((make_group(total), 1),)), Form(scale, ((total, 1),))
    identity = prove_identity(rewritten.right, opened.expr)
    equation = identity.restate_as(make_expr("=", rewritten.right, form.expr))
    return Normalized(form, equation).prepend_equations(rewritten)


def prove_same(left: Expr, right: Expr) -> Fact:
    """Prove that two terms with the same canonical form are equal."""
    if left is right:
        return prove_convertible(left)
    first, second = canonicalize_term(left), canonicalize_term(right)
    if first.form != second.form:
        raise NotExportableError("two terms of its certificate were not shown to be equal")
    return chain_equations(first.equation, flip_equation(second.equation))


def restate_sign(fact: Fact, term: Expr) -> Fact:
    """Return `fact` about `term`, which has the canonical form of its own term."""
    return rewrite_sign(fact, prove_same(fact.term, term))


def _state_equivalence(left: Expr, right: Expr, lemma: str, *args: Expr | Fact) -> Fact:
    if left is right:
        return apply_lemma(make_expr("<->", left, left), "iff_refl", left)
    return apply_lemma(make_expr("<->", left, right), lemma, *args)


def _chain_equivalences(first: Fact, second: Fact) -> Fact:
    if first.left is first.right or second.left is second.right:
        return second if first.left is first.right else first
    formulas = first.left, first.right, second.right
    return _state_equivalence(first.left, second.right, "@iff_trans", *formulas, first, second)


@cache
def normalize_formula(formula: Expr, rewrite_term: Callable[[Expr], Fact] | None = None) -> Fact:
    """Return `formula <-> normal`. `rewrite_term` gives an equation for each compared term."""

    def continue_with(new: Expr, lemma: str, *args: Expr) -> Fact:
        step = _state_equivalence(formula, new, lemma, *args)
        return _chain_equivalences(step, normalize_formula(new, rewrite_term))

    head, args = formula.head, formula.args
    if head in _RELATION_SIGNS:
        signs, (left, right) = _RELATION_SIGNS[head], args
        if right is ZERO:
            return continue_with(state_sign(signs, left), "zero_related", MASKS[signs], left)
        if left is ZERO and head in ("<", "<="):
            signs = _RELATION_SIGNS[head.replace("<", ">")]
            lemma = "zero_less" if head == "<" else "zero_less_equal"
            return continue_with(state_sign(signs, right), lemma, right)
        return continue_with(state_sign(signs, left - right), "related_sign", MASKS[signs], *args)
    if head == "has_sign" and rewrite_term:
        equation = rewrite_term(args[1])
        new = make_expr(head, args[0], equation.right)
        step = _state_equivalence(
            formula, new, "sign_equivalent", args[0], *equation.lemma_arguments
        )
        return _chain_equivalences(step, _decide_comparison(new))
    if head == "->":
        return continue_with(
            make_expr(OR, make_expr("~", args[0]), args[1]), "implication_as_or", *args
        )
    if head == "<->":
        both = make_expr(AND, make_expr("->", *args), make_expr("->", *args[::-1]))
        return continue_with(both, "iff_refl", formula)
    if head in (AND, OR):
        first, rest = (normalize_formula(e, rewrite_term) for e in split_connective(formula))
        tail = rest.right.args if rest.right.head == head else [rest.right]
        lemma = f"{_LEMMA_NAMES[head]}_equivalent"
        new = make_expr(head, first.right, *tail)
        step = _state_equivalence(
            formula, new, lemma, *first.lemma_arguments, *rest.lemma_arguments
        )
        for side, constant, other in (("left", first, rest), ("right", rest, first)):
            if constant.right in (TRUE, FALSE):
                kept = (
                    other.right if constant.right is combine_operands(head, []) else constant.right
                )
                lemma = f"{_LEMMA_NAMES[head]}_{constant.right}_{side}"
                return _chain_equivalences(step, _state_equivalence(new, kept, lemma, other.right))
        return step
    if head in ("forall_in", "exists_in"):
        variable = get_parameter(formula)
        body = normalize_formula(args[2](variable), rewrite_term)
        predicate, proof = bind_variable(variable, body.right), abstract_proof([variable], body)
        new = make_expr(head, *args[:2], predicate)
        return _state_equivalence(formula, new, f"{head}_equivalent", *args, predicate, proof)
    if head == "~":
        inner = normalize_formula(args[0])
        if inner.right is not args[0]:
            step = _state_equivalence(
                formula, make_expr("~", inner.right), "not_equivalent", *inner.lemma_arguments
            )
            return _chain_equivalences(step, normalize_formula(step.right, rewrite_term))
        if negation := _negate_formula(args[0]):
            return continue_with(*negation)
    return _state_equivalence(formula, formula, "")


def _decide_comparison(formula: Expr) -> Fact:
    """Return `formula <-> True` or `formula <-> False` for a rational constant."""
    mask, term = formula.args
    if term.free or (form := canonicalize_term(term).form).powers or form.expr is not term:
        return _state_equivalence(formula, formula, "")
    fact, signs = evaluate_sign(term, []), MASKS.index(mask)
    if fact.signs & signs:
        return _state_equivalence(formula, TRUE, "holds_as_true", formula, weaken_sign(fact, signs))
    opposite = weaken_sign(fact, ANY & ~signs)
    return _state_equivalence(formula, FALSE, "fails_as_false", mask, term, opposite)


def _negate_formula(formula: Expr) -> tuple[Expr, str, *tuple[Expr, ...]] | None:
    """Move a negation one level inwards. Return the result, the lemma and its arguments."""
    head, args = formula.head, formula.args
    if head == "has_sign":
        return state_sign(ANY & ~MASKS.index(args[0]), args[1]), "not_sign", *args
    if head in (AND, OR):
        parts = split_connective(formula)
        return (
            make_expr(_DUALS[head], *(make_expr("~", e) for e in parts)),
            f"not_{_LEMMA_NAMES[head]}",
            *parts,
        )
    if head in _DUALS:
        variable = make_variable()
        predicate = bind_variable(variable, make_expr("~", args[2](variable)))
        return make_expr(_DUALS[head], *args[:2], predicate), f"not_{head}", *args
    if formula in (TRUE, FALSE):
        return (FALSE, "not_true") if formula is TRUE else (TRUE, "not_false")
    return (args[0], "not_not", args[0]) if head == "~" else None


def apply_equivalence(equivalence: Fact, fact: Fact, *, is_reversed: bool = False) -> Fact:
    """Return the right side of `equivalence`, given the left; or the left, given the right."""
    left, right = equivalence.statement.args
    if left is right:
        return fact
    lemma = "iff_backward" if is_reversed else "iff_forward"
    return apply_lemma(left if is_reversed else right, lemma, *equivalence.lemma_arguments, fact)
