"""Rewrite the terms of a statement to the kernel's: take derivatives, and evaluate ranges."""

from contextlib import suppress
from functools import cache
from math import floor
from typing import TYPE_CHECKING

from oddsproof.proofs.export.calculus import Differentiator
from oddsproof.proofs.export.canonical import canonicalize_term, normalize_formula, prove_same
from oddsproof.proofs.export.expressions import (
    ONE,
    ZERO,
    Expr,
    NotExportableError,
    iter_nodes,
    make_expr,
    make_function,
    make_integer,
    make_natural,
    make_variable,
)
from oddsproof.proofs.export.facts import (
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
    rewrite_subterm,
    state_sign,
)
from oddsproof.proofs.export.limits import unfold_limit
from oddsproof.proofs.export.reflection import ARITHMETIC_HEADS, rewrite_atoms
from oddsproof.proofs.trusted.terms import NONNEGATIVE, POSITIVE
from oddsproof.proofs.trusted.terms import ZERO as ZERO_SIGN

if TYPE_CHECKING:
    from oddsproof.proofs.export.context import Context

_RANGED_HEADS = ("Sum", "Product")
_UNFOLDED_HEADS = {"Derive", "power", "Rmax", "Rmin", "tanh", "limit"}
_EVALUATED_HEADS = {*_RANGED_HEADS, "recurrence", "recurrence2", "if_then_else", "floor"}
_MAX_INTEGER_EXPONENT = 10_000


@cache
def needs_unfolding(term: Expr, is_evaluating: bool) -> bool:
    if term.head in _UNFOLDED_HEADS or (is_evaluating and term.head in _EVALUATED_HEADS):
        return True
    return _remove_corner(term) is not None or any(
        needs_unfolding(e, is_evaluating) for e in term.args
    )


def _remove_corner(term: Expr) -> Fact | None:
    """Rewrite sqrt(x^2) and an even power of abs(x), as elaboration does."""
    inner = term.args[0] if term.args else term
    if term.head == "sqrt" and inner.head == "^" and inner.args[1].value == 2:
        return derive_equation(
            term, make_expr("Rabs", inner.args[0]), "sqrt_of_square", inner.args[0]
        )
    if term.head == "^" and inner.head == "Rabs" and (k := term.args[1].value or 0) % 2 == 0:
        return derive_equation(
            term, inner.args[0] ** k, "even_power_of_abs", inner.args[0], make_natural(k // 2)
        )
    return None


def unfold_term(context: Context, term: Expr) -> Fact:
    if not context.needs_unfolding(term):
        return prove_convertible(term)
    controls = term.args[: 1 if term.head == "if_then_else" else 2]
    is_determined = not any(arg.free for arg in controls)
    if context.is_evaluating and term.head in _EVALUATED_HEADS and is_determined:
        step = _evaluate_node(context, term)
        return chain_equations(step, context.unfold_term(step.right))
    if term.head == "limit":
        if value := unfold_limit(context, term):
            return chain_equations(value, context.unfold_term(value.right))
        if term.args[0].args:
            return prove_convertible(term)
    if term.head == "Derive":
        point = rewrite_arguments(
            term, lambda e: None if e.head == "fun" else context.unfold_term(e)
        )
        derivative = Differentiator(context, point.right.args[1]).prove_derivative(term.args[0])
        slope = derive_equation(
            point.right,
            derivative.statement.args[2],
            "derivative_value",
            *derivative.lemma_arguments,
        )
        return chain_equations(point, slope, context.unfold_term(slope.right))
    equation = _unfold_arguments(context, term)
    if outer := _remove_corner(equation.right) or _unfold_function(context, equation.right):
        return chain_equations(equation, outer, context.unfold_term(outer.right))
    return equation


def _unfold_arguments(context: Context, term: Expr) -> Fact:
    def unfold_argument(arg: Expr) -> Fact:
        if arg.head != "fun" or not context.needs_unfolding(arg):
            return context.unfold_term(arg)
        return extend_equation(x := make_variable(), unfold_argument(arg(x)))

    if term.head in ARITHMETIC_HEADS:
        return rewrite_atoms(
            term, [context.unfold_term(arg) for arg in term.args if arg.value is None]
        )
    if term.head == "if_then_else":
        test, *branches = term.args
        same = normalize_formula(test, context.unfold_term)
        first = make_expr(term.head, same.right, *branches)
        return chain_equations(
            derive_equation(term, first, "if_equivalent", test, same.right, *branches, same),
            rewrite_arguments(first, lambda e: context.unfold_term(e) if e in branches else None),
        )
    if term.head not in _RANGED_HEADS:
        return rewrite_arguments(term, unfold_argument)
    bounds = rewrite_arguments(term, lambda e: None if e.head == "fun" else context.unfold_term(e))
    lower, upper, function = bounds.right.args
    terms = context.generalize_index(lower, upper, lambda inner, i: inner.unfold_term(function(i)))
    return chain_equations(bounds, _extend_range(context, term.head, terms))


def _extend_range(context: Context, head: str, terms: Fact) -> Fact:
    """Return the equation of two sums or products, from that of their `terms`."""
    lower, upper, equation = terms.statement.args
    functions = [make_function(lambda i, side=side: equation(i).args[side]) for side in (0, 1)]  # type: ignore[misc]
    left, right = (make_expr(head, lower, upper, function) for function in functions)
    if left is right:
        return prove_convertible(left)
    bounds = context.list_integer_arguments(lower, upper)
    return derive_equation(left, right, f"{head}_extensional", *bounds, *functions, terms)


def _unfold_function(context: Context, term: Expr) -> Fact | None:
    if term.head == "tanh":
        value = ONE - make_integer(2) / (ONE + make_expr("exp", make_integer(2) * term.args[0]))
        return derive_equation(term, value, "tanh_as_exp", *term.args)
    if term.head in ("Rmax", "Rmin"):
        (a, b), name = term.args, term.head[1:]
        with suppress(NotExportableError):
            if not context.is_scalar and context.list_integer_arguments(a, b):
                test = state_sign(NONNEGATIVE, a - b if name == "max" else b - a)
                return derive_equation(
                    term, make_expr("if_then_else", test, a, b), f"{name}_as_if", a, b
                )
        value = make_expr("+" if name == "max" else "-", a + b, make_expr("Rabs", a - b)) / 2
        return derive_equation(term, value, f"{name}_as_abs", a, b)
    return _unfold_power(context, term) if term.head == "power" else None


def _unfold_power(context: Context, term: Expr) -> Fact | None:
    base, exponent = term.args
    form, equation = canonicalize_term(exponent)
    if (
        not form.powers
        and form.constant.denominator == 1
        and abs(form.constant) <= _MAX_INTEGER_EXPONENT
    ):
        k, literal = int(form.constant), make_expr("power", base, form.expr)
        power = make_expr("^", base, make_natural(abs(k)))
        value, lemma = (power, "power_natural") if k >= 0 else (power**-1, "power_negative")
        rewritten = derive_equation(
            term, literal, "@f_equal R R", make_expr("power", base), *equation.lemma_arguments
        )
        return chain_equations(
            rewritten, derive_equation(literal, value, lemma, base, power.args[1])
        )
    with suppress(NotExportableError):
        if context.is_evaluating and context.signs.infer_signs(base) == ZERO_SIGN:
            value = make_expr("if_then_else", state_sign(ZERO_SIGN, exponent), 1, 0)
            return derive_equation(
                term,
                value,
                "power_zero",
                base,
                exponent,
                context.prove_formula(state_sign(ZERO_SIGN, base)),
            )
        if context.is_scalar:
            positive = context.prove_formula(state_sign(POSITIVE, base))
            return derive_equation(
                term,
                make_expr("exp", exponent * make_expr("ln", base)),
                "power_positive",
                base,
                exponent,
                positive,
            )
    return None


def evaluate_integer(context: Context, term: Expr) -> tuple[int, Fact]:
    unfolded = context.unfold_term(term)
    form, equation = canonicalize_term(unfolded.right)
    if form.powers or form.constant.denominator != 1:
        raise NotExportableError("a bound of its counterexample is not an integer literal")
    return int(form.constant), chain_equations(unfolded, equation)


def _evaluate_node(context: Context, term: Expr) -> Fact:
    """Take one step of evaluation of a term whose bounds or test have no variable."""
    head, args = term.head, term.args

    def prove_sign(signs: int, expr: Expr) -> Fact:
        return context.prove_formula(state_sign(signs, expr))

    if head == "if_then_else":
        with suppress(NotExportableError):
            return derive_equation(term, args[1], "if_true", *args, context.prove_formula(args[0]))
        return derive_equation(
            term, args[2], "if_false", *args, context.prove_formula(make_expr("~", args[0]))
        )
    if head == "floor":
        if (form := canonicalize_term(context.unfold_term(args[0]).right).form).powers:
            raise NotExportableError("an exponent of its counterexample is irrational")
        k = make_integer(floor(form.constant))
        bounds = prove_sign(NONNEGATIVE, args[0] - k), prove_sign(POSITIVE, k + 1 - args[0])
        return derive_equation(term, k, "floor_value", args[0], make_expr(f"{k.head}%Z"), *bounds)
    literals = {arg: evaluate_integer(context, arg)[1] for arg in args[:2]}
    if any(arg.value is None for arg in args[:2]):
        return rewrite_arguments(term, literals.get)
    first, second = args[:2]
    integers = context.prove_integer(first), context.prove_integer(second)
    distance = (first.value or 0) - (second.value or 0)
    if head in _RANGED_HEADS:
        if distance > 0:
            value = ZERO if head == "Sum" else ONE
            return derive_equation(
                term, value, f"{head}_of_nothing", *args, prove_sign(POSITIVE, first - second)
            )
        value = make_expr(
            "+" if head == "Sum" else "*",
            make_expr(head, first, second - 1, args[2]),
            args[2](second),
        )
        return derive_equation(
            term, value, f"{head}_unroll", *args, *integers, prove_sign(NONNEGATIVE, second - first)
        )
    order = len(args) - 3
    if distance < order:
        lemma, index = (f"{head}_first", first) if distance <= 0 else (f"{head}_second", first - 1)
        return derive_equation(
            term, args[3 + max(distance, 0)], lemma, *args, prove_sign(ZERO_SIGN, index - second)
        )
    previous = [make_expr(head, first - k, *args[1:]) for k in range(order, 0, -1)]
    is_stepped = prove_sign(NONNEGATIVE, first - order - second)
    return derive_equation(
        term, args[2](first - order, *previous), f"{head}_step", *args, *integers, is_stepped
    )


def prove_by_matching(context: Context, term: Expr, signs: int) -> Fact:
    """Prove a sign after replacing each sum in `term` by an equal one that the facts mention."""
    known = _list_compounds(*(fact.term for fact in context.signs.facts))
    # A conditional may equal several others by accident, so first match only the sums.
    for candidates in ([node for node in known if node.head in _RANGED_HEADS], known):
        if (equation := _match_compounds(context, term, candidates)).right is not term:
            with suppress(NotExportableError):
                fact = context.signs.prove_sign(equation.right, signs)
                return rewrite_sign(fact, flip_equation(equation))
    raise NotExportableError("a sign in its statement was not derived from the certificate")


def _list_compounds(*terms: Expr) -> list[Expr]:
    """Return the outermost sums, products and conditionals."""
    found: dict[Expr, None] = {}

    def visit_compound(node: Expr) -> bool:
        if node.head in _EVALUATED_HEADS:
            found[node] = None
        return node in found

    for term in terms:
        list(iter_nodes(term, visit_compound))
    return list(found)


def _match_compounds(context: Context, term: Expr, others: list[Expr]) -> Fact:
    result, candidates = prove_convertible(term), _list_compounds(*others)
    known = {canonicalize_term(candidate).form for candidate in candidates}
    for node in _list_compounds(term):
        for candidate in reversed(candidates) if canonicalize_term(node).form not in known else ():
            with suppress(NotExportableError):
                if candidate.head == node.head:
                    equation = _prove_compounds_equal(context, node, candidate)
                    result = chain_equations(result, rewrite_subterm(result.right, equation))
                    break
    return result


def _prove_compounds_equal(context: Context, left: Expr, right: Expr) -> Fact:
    if left.head not in _RANGED_HEADS:
        return _prove_equal(context, left, right)
    (lower, upper, function), other = left.args, right.args[2]
    bounds = prove_same(make_expr(left.head, lower, upper, other), right)
    terms = context.generalize_index(
        lower, upper, lambda inner, i: _prove_equal(inner, function(i), other(i))
    )
    return chain_equations(_extend_range(context, left.head, terms), bounds)


def _prove_equal(context: Context, left: Expr, right: Expr) -> Fact:
    """Prove an equation by cases on each conditional, then by normal forms."""
    with suppress(NotExportableError):
        return prove_same(left, right)
    goal = make_expr("=", left, right)
    node = next((e for e in _list_compounds(left, right) if e.head == "if_then_else"), None)
    if node is None:
        matched = _match_compounds(context, left, [right])
        with suppress(NotExportableError):
            return chain_equations(matched, context.signs.prove_equation(matched.right, right))
        zero = context.signs.prove_sign(matched.right - right, ZERO_SIGN)
        return chain_equations(
            matched,
            derive_equation(matched.right, right, "sign_to_equation", matched.right, right, zero),
        )
    branches = []
    for hypothesis in (
        make_hypothesis(node.args[0]),
        make_hypothesis(make_expr("~", node.args[0])),
    ):
        inner = context.assume_facts(hypothesis)
        sides = [_select_branches(inner, side) for side in (left, right)]
        middle = _prove_equal(inner, sides[0].right, sides[1].right)
        branches.append(
            abstract_proof([hypothesis], chain_equations(sides[0], middle, flip_equation(sides[1])))
        )
    return apply_lemma(goal, "by_cases", node.args[0], goal, *branches)


def _select_branches(context: Context, term: Expr) -> Fact:
    """Replace each outermost conditional whose test the context decides."""
    result = prove_convertible(term)
    for node in _list_compounds(term):
        if node.head == "if_then_else":
            test, *values = node.args
            for formula, value, lemma in zip(
                (test, make_expr("~", test)), values, ("if_true", "if_false"), strict=True
            ):
                with suppress(NotExportableError):
                    equation = derive_equation(
                        node,
                        value,
                        lemma,
                        *node.args,
                        context.prove_formula(formula, is_quick=True),
                    )
                    result = chain_equations(result, rewrite_subterm(result.right, equation))
                    break
    return result
