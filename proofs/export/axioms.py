"""An instance of a lemma of library/axioms.v for each of the kernel's indexed axiom schemas."""

from collections.abc import Sequence

from oddsproof.proofs.export.context import Context
from oddsproof.proofs.export.conversion import Converter
from oddsproof.proofs.export.expressions import (
    AND,
    ONE,
    OR,
    TRUE,
    ZERO,
    Expr,
    combine_operands,
    make_expr,
    make_function,
    make_integer,
    make_natural,
)
from oddsproof.proofs.export.facts import (
    MASKS,
    Argument,
    Fact,
    apply_lemma,
    chain_equations,
    check_by_computation,
    derive_equation,
    rewrite_arguments,
    state_sign,
)
from oddsproof.proofs.trusted import terms
from oddsproof.proofs.trusted.indexed.binders import canonicalize_integer, get_linear_form
from oddsproof.proofs.trusted.terms import NONNEGATIVE, POSITIVE, Term

_MINUS_ONE = make_integer(-1)
_IS_TRUE = check_by_computation(TRUE, is_large=False)


class AxiomTranslator:
    """Has a method for each schema, with its name and parameters. `context` has its premises."""

    def __init__(self, context: Context, convert: Converter) -> None:
        self._context, self._convert = context, convert

    def _apply_lemma(
        self,
        conclusion: Expr,
        lemma: str,
        integers: Sequence[Expr],
        arguments: Sequence[Argument],
        *hypotheses: Expr,
        mask: int | None = None,
    ) -> Fact:
        """Each lemma takes a mask, then integers, then other arguments, then hypotheses."""
        prefix = [] if mask is None else [MASKS[mask], _IS_TRUE]
        facts = map(self._context.prove_formula, hypotheses)
        return apply_lemma(
            conclusion,
            lemma,
            *prefix,
            *self._context.list_integer_arguments(*integers),
            *arguments,
            *facts,
        )

    def _open_node(self, node: Term) -> tuple[Expr, ...]:
        """Return the conversion of `node`, then its arguments."""
        return (expr := self._convert(node)), *expr.args

    def split_sign(self, *_: object) -> Fact:
        return apply_lemma(TRUE, "I")

    def induct(self, goal: Term) -> Fact:
        expr, a, b, holds = self._open_node(goal)
        step = make_expr(
            "forall_in", a, b - 1, make_function(lambda k: make_expr("->", holds(k), holds(k + 1)))
        )
        return self._apply_lemma(
            expr,
            "induction_in",
            [a, b],
            [holds],
            make_expr("->", make_expr("<=", a, b), holds(a)),
            step,
        )

    def evaluate_empty_range(self, node: Term) -> Fact:
        expr, a, b, _ = self._open_node(node)
        conclusion = make_expr("=", expr, ZERO if expr.head == "Sum" else ONE)
        return self._apply_lemma(
            conclusion, f"{expr.head}_empty", [], expr.args, make_expr("<", b, a)
        )

    def evaluate_unit_range(self, node: Term) -> Fact:
        expr, a, b, f = self._open_node(node)
        return self._apply_lemma(
            make_expr("=", expr, f(a)), f"{expr.head}_single", [a, b], [f], make_expr("=", a, b)
        )

    def split_range(self, node: Term, cut: Term) -> Fact:
        (expr, a, b, f), c = self._open_node(node), self._convert(cut)
        parts = make_expr(expr.head, a, c - 1, f), make_expr(expr.head, c, b, f)
        conclusion = make_expr("=", expr, make_expr("+" if expr.head == "Sum" else "*", *parts))
        return self._apply_lemma(
            conclusion,
            f"{expr.head}_split",
            [a, b, c],
            [f],
            make_expr("<=", a, c),
            make_expr("<=", c, b + 1),
        )

    def reindex(self, node: Term, offset: Term, is_reversed: bool) -> Fact:
        (expr, a, b, f), c = self._open_node(node), self._convert(offset)
        bounds, name = ((c - b, c - a), "reverse") if is_reversed else ((c + a, c + b), "shift")
        value = make_expr(
            expr.head, *bounds, make_function(lambda k: f(c - k if is_reversed else k - c))
        )
        return self._apply_lemma(make_expr("=", expr, value), f"{expr.head}_{name}", [a, b, c], [f])

    def expand_sum(
        self, node: Term, parts: Sequence[tuple[Term, Term]], excluded: Term | None = None
    ) -> Fact:
        expr, a, b, f = self._open_node(node)
        total = derive_equation(
            make_expr("Sum", a, b, make_function(lambda _: ZERO)), ZERO, "Sum_zero", a, b
        )
        for c, h in (map(self._convert, part) for part in parts):
            g = total.left.args[2]
            left = make_expr("Sum", a, b, make_function(lambda i: g(i) + c * h(i)))  # noqa: B023
            total = derive_equation(
                left,
                total.right + c * make_expr("Sum", a, b, h),
                "Sum_linear",
                a,
                b,
                g,
                total.right,
                total,
                c,
                h,
            )
        g = total.left.args[2]
        if excluded is None:
            return self._replace_terms(expr, total)
        j = self._convert(excluded)
        others = make_expr(
            "forall_in",
            a,
            b,
            make_function(
                lambda i: make_expr(OR, make_expr("=", i, j), make_expr("=", f(i), g(i)))
            ),
        )
        conclusion = make_expr("=", expr, total.left + (f(j) - g(j)))
        fact = self._apply_lemma(
            conclusion,
            "Sum_except",
            [a, b, j],
            [f, g],
            make_expr("<=", a, j),
            make_expr("<=", j, b),
            others,
        )
        return chain_equations(fact, rewrite_arguments(fact.right, {total.left: total}.get))

    def _replace_terms(self, expr: Expr, total: Fact) -> Fact:
        """Continue with `total`, whose left side has the same terms as `expr`."""
        (a, b, f), g = expr.args, total.left.args[2]
        equal = make_expr("forall_in", a, b, make_function(lambda i: make_expr("=", f(i), g(i))))
        fact = self._apply_lemma(
            make_expr("=", expr, total.left), f"{expr.head}_extensional", [a, b], [f, g], equal
        )
        return chain_equations(fact, total)

    def bound_sum(self, node: Term, signs: int, excluded: Term | None = None) -> Fact:
        expr, a, b, f = self._open_node(node)
        if excluded is not None:
            j = self._convert(excluded)
            others = make_function(
                lambda i: make_expr(OR, make_expr("=", i, j), state_sign(signs, f(i)))
            )
            hypotheses = (
                make_expr("<=", a, j),
                make_expr("<=", j, b),
                make_expr("forall_in", a, b, others),
            )
            conclusion = state_sign(signs | terms.ZERO, expr - f(j))
            return self._apply_lemma(
                conclusion, "Sum_sign_except", [a, b, j], [f], *hypotheses, mask=signs
            )
        each = make_expr("forall_in", a, b, make_function(lambda i: state_sign(signs, f(i))))
        lemma, *nonempty = (
            ("Sum_weak_sign",) if signs & terms.ZERO else ("Sum_sign", make_expr("<=", a, b))
        )
        return self._apply_lemma(
            state_sign(signs, expr), lemma, [a, b], [f], each, *nonempty, mask=signs
        )

    def telescope(self, node: Term, antidifference: Term) -> Fact:
        (expr, a, b, f), total = self._open_node(node), self._convert(antidifference)
        steps = make_expr(
            "forall_in",
            a,
            b,
            make_function(lambda i: make_expr("=", f(i), total(i + 1) - total(i))),
        )
        conclusion = make_expr("=", expr, total(b + 1) - total(a))
        return self._apply_lemma(
            conclusion, "Sum_telescope", [a, b], [f, total], make_expr("<=", a, b + 1), steps
        )

    def swap_sums(self, node: Term) -> Fact:
        expr, a, b, f = self._open_node(node)
        c, d, _ = f(a).args
        entry = make_function(lambda i: f(i).args[2])
        value = make_expr(
            "Sum",
            c,
            d,
            make_function(lambda k: make_expr("Sum", a, b, make_function(lambda i: entry(i, k)))),
        )
        return derive_equation(expr, value, "Sum_swap", a, b, c, d, entry)

    def apply_cauchy_schwarz(self, node: Term, first: Term, second: Term) -> Fact:
        (expr, a, b, f), g, h = self._open_node(node), self._convert(first), self._convert(second)

        def state_bounds(i: Expr) -> Expr:
            return make_expr(
                AND,
                make_expr(">=", g(i), 0),
                make_expr(">=", h(i), 0),
                make_expr(">=", g(i) * h(i), f(i) ** 2),
            )

        conclusion = make_expr(">=", make_expr("Sum", a, b, g) * make_expr("Sum", a, b, h), expr**2)
        return self._apply_lemma(
            conclusion,
            "cauchy_schwarz",
            [a, b],
            [f, g, h],
            make_expr("forall_in", a, b, make_function(state_bounds)),
        )

    def exponentiate_sum(self, node: Term) -> Fact:
        expr, a, b, f = self._open_node(node)
        value = make_expr(
            "exp", make_expr("Sum", a, b, make_function(lambda i: make_expr("ln", f(i))))
        )
        positive = make_expr("forall_in", a, b, make_function(lambda i: make_expr(">", f(i), 0)))
        return self._apply_lemma(
            make_expr("=", expr, value), "Product_as_exp", [a, b], [f], positive
        )

    def expand_product(self, node: Term, constant: Term, parts: Sequence[tuple[Term, int]]) -> Fact:
        (expr, a, b, _), c = self._open_node(node), self._convert(constant)
        left = make_expr("Product", a, b, make_function(lambda _: c))
        if c is ONE:
            total = derive_equation(left, ONE, "Product_one", a, b)
        else:
            conclusion = make_expr("=", left, make_expr("power", c, b + 1 - a))
            total = self._apply_lemma(
                conclusion, "Product_constant", [a, b], [c], make_expr("<=", a, b + 1)
            )
        for function, exponent in parts:
            g, h, k = total.left.args[2], self._convert(function), make_natural(abs(exponent))
            lemma, side = ("Product_multiply", 1) if exponent >= 0 else ("Product_divide", -1)
            left = make_expr(
                "Product",
                a,
                b,
                make_function(lambda i: g(i) * make_expr("^", h(i), k) ** side),  # noqa: B023
            )
            right = total.right * make_expr("^", make_expr("Product", a, b, h), k) ** side
            total = derive_equation(left, right, lemma, a, b, g, total.right, total, k, h)
        return self._replace_terms(expr, total)

    def bound_product(self, node: Term, signs: int) -> Fact:
        expr, a, b, f = self._open_node(node)
        each = make_expr("forall_in", a, b, make_function(lambda i: state_sign(signs, f(i))))
        return self._apply_lemma(
            state_sign(signs, expr), "Product_sign", [a, b], [f], each, mask=signs
        )

    def select_branch(self, node: Term, is_true: bool) -> Fact:
        expr, test, first, second = self._open_node(node)
        if is_true:
            return self._apply_lemma(make_expr("=", expr, first), "if_true", [], expr.args, test)
        return self._apply_lemma(
            make_expr("=", expr, second), "if_false", [], expr.args, make_expr("~", test)
        )

    def evaluate_power(self, node: Term, base_sign: int) -> Fact:
        expr, x, y = self._open_node(node)
        if base_sign == POSITIVE:
            value, lemma = make_expr("exp", y * make_expr("ln", x)), "power_positive"
        elif base_sign == terms.ZERO:
            value, lemma = make_expr("if_then_else", state_sign(terms.ZERO, y), 1, 0), "power_zero"
        else:
            value = make_expr("power", _MINUS_ONE, y) * make_expr("exp", y * make_expr("ln", -x))
            return self._apply_lemma(
                make_expr("=", expr, value),
                "power_of_negative",
                [],
                [x, y],
                make_expr("integer", y),
                make_expr("<", x, 0),
            )
        return self._apply_lemma(
            make_expr("=", expr, value), lemma, [], [x, y], state_sign(base_sign, x)
        )

    def reduce_parity(self, exponent: Term) -> Fact:
        form = get_linear_form(canonicalize_integer(exponent))
        half = combine_operands(
            "+", (make_integer(int(c.p) // 2) * self._convert(m) for m, c in form.items())
        )
        total = make_integer(2) * half
        fact = self._apply_lemma(
            make_expr("=", make_expr("power", _MINUS_ONE, total), ONE), "parity_even", [half], []
        )
        for summand in (self._convert(m) for m, c in form.items() if c.p % 2):
            left, factor = (make_expr("power", _MINUS_ONE, e) for e in (total + summand, summand))
            step = self._apply_lemma(
                make_expr("=", left, fact.left * factor), "parity_add", [total, summand], []
            )
            fact, total = (
                chain_equations(step, rewrite_arguments(step.right, {fact.left: fact}.get)),
                total + summand,
            )
        return fact

    def square_parity(self, exponent: Term) -> Fact:
        x = self._convert(exponent)
        return self._apply_lemma(
            make_expr("=", make_expr("power", _MINUS_ONE, x) ** 2, ONE), "parity_square", [x], []
        )

    def bound_floor(self, term: Term) -> Fact:
        fraction = (x := self._convert(term)) - make_expr("floor", x)
        return apply_lemma(
            make_expr(AND, make_expr(">=", fraction, 0), make_expr(">", ONE - fraction, 0)),
            "floor_bounds",
            x,
        )

    def select_initial_value(self, node: Term, offset: int) -> Fact:
        expr, n, start, _, *initial = self._open_node(node)
        lemma, index = (f"{expr.head}_second", n - 1) if offset else (f"{expr.head}_first", n)
        return self._apply_lemma(
            make_expr("=", expr, initial[offset]),
            lemma,
            [],
            expr.args,
            state_sign(terms.ZERO, index - start),
        )

    def unfold_recurrence(self, node: Term) -> Fact:
        expr, n, start, step, *initial = self._open_node(node)
        previous = [make_expr(expr.head, n - k, *expr.args[1:]) for k in range(len(initial), 0, -1)]
        conclusion = make_expr("=", expr, step(n - len(initial), *previous))
        hypotheses = (
            make_expr("integer", n),
            make_expr("integer", start),
            state_sign(NONNEGATIVE, n - len(initial) - start),
        )
        return self._apply_lemma(conclusion, f"{expr.head}_step", [], expr.args, *hypotheses)
