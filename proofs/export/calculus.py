"""Derivatives, continuity and neighborhoods, with one lemma for each operator."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from oddsproof.proofs.export.canonical import canonicalize_term, get_definiens
from oddsproof.proofs.export.expressions import (
    AND,
    ONE,
    OR,
    ZERO,
    Expr,
    NotExportableError,
    bind_variable,
    combine_operands,
    iter_nodes,
    make_expr,
    make_function,
    make_integer,
    make_natural,
    make_variable,
    replace_subterms,
)
from oddsproof.proofs.export.facts import (
    Fact,
    abstract_fact,
    abstract_proof,
    apply_lemma,
    check_by_computation,
    derive_equation,
    make_hypothesis,
    state_sign,
    weaken_sign,
)
from oddsproof.proofs.trusted.terms import NONZERO, POSITIVE

if TYPE_CHECKING:
    from oddsproof.proofs.export.context import Context

BINARY_NAMES = {"+": "add", "-": "subtract", "*": "multiply"}
_UNARY_DERIVATIVES: dict[str, tuple[Callable[[Expr], Expr], int | None]] = {
    "opp": (lambda _: -ONE, None),
    "inv": (lambda u: -(u**-2), NONZERO),
    "ln": (lambda u: u**-1, POSITIVE),
    "exp": (lambda u: make_expr("exp", u), None),
    "sqrt": (lambda u: (make_integer(2) * make_expr("sqrt", u)) ** -1, POSITIVE),
    "Rabs": (lambda u: u / make_expr("Rabs", u), NONZERO),
}
"""The derivative of each function, and the signs of its argument at which that holds."""


def split_binary(expr: Expr) -> tuple[Expr, Expr]:
    """Return the two operands of a sum or a product, as Coq associates it."""
    return combine_operands(expr.head, expr.args[:-1]), expr.args[-1]


class Differentiator:
    """Proves facts about functions at `point`."""

    def __init__(self, context: Context, point: Expr) -> None:
        self._context, self._point, self._variable = context, point, make_variable()
        self._derivatives: dict[Expr, Fact] = {}

    def prove_derivative(self, function: Expr) -> Fact:
        """Return `has_derivative function point d`."""
        body = function(self._variable)
        if not self._context.needs_unfolding(body):
            return self.differentiate_unfolded(function)
        nearby = Neighborhood(self._context, self._point)
        equation = nearby.context.unfold_term(function(nearby.variable))
        unfolded = self.differentiate_unfolded(bind_variable(nearby.variable, equation.right))
        _, point, value = unfolded.statement.args
        statement = make_expr("has_derivative", function, point, value)
        return apply_lemma(
            statement,
            "derivative_nearby",
            function,
            *unfolded.lemma_arguments,
            nearby.discharge_hypotheses(equation),
        )

    def differentiate_unfolded(self, function: Expr) -> Fact:
        """Also try each absolute value as a conditional, since its corner may cancel."""
        x, body = self._variable, function(self._variable)
        try:
            return self._differentiate_body(body)
        except NotExportableError:
            corners = (e for e in iter_nodes(body) if e.head == "Rabs" and x in e.free)
            if not (node := next((e for e in corners if e.free <= body.free), None)):
                raise
        (u,), outer = node.args, make_function(lambda v: replace_subterms(body, {node: v}))
        split = make_expr("if_then_else", state_sign(POSITIVE, u), outer(u), outer(-u))
        fact, equation = (
            self._differentiate_body(split),
            derive_equation(body, split, "abs_as_if", outer, u),
        )
        nearby = make_expr("locally", self._point, bind_variable(x, equation.statement))
        equal = apply_lemma(
            nearby, "nearby_everywhere", *nearby.args, abstract_proof([x], equation)
        )
        return self._state_fact(
            body,
            fact.statement.args[2],
            "derivative_nearby",
            function,
            *fact.lemma_arguments,
            equal,
        )

    def _evaluate_at_point(self, body: Expr) -> Expr:
        return replace_subterms(body, {self._variable: self._point})

    def _state_fact(self, body: Expr, value: Expr, lemma: str | Fact, *args: Expr | Fact) -> Fact:
        statement = make_expr(
            "has_derivative", bind_variable(self._variable, body), self._point, value
        )
        return apply_lemma(statement, lemma, *args)

    def _differentiate_body(self, body: Expr) -> Fact:
        if body not in self._derivatives:
            fact = self._differentiate_node(body)
            form, equation = canonicalize_term(value := fact.statement.args[2])
            if form.expr is not value and value.args:
                fact = self._state_fact(
                    body,
                    form.expr,
                    "derivative_rewrite",
                    *fact.statement.args,
                    form.expr,
                    fact,
                    equation,
                )
            self._derivatives[body] = fact
        return self._derivatives[body]

    def _differentiate_node(self, body: Expr) -> Fact:
        head, args, x = body.head, body.args, self._variable
        if x not in body.free:
            return self._state_fact(body, ZERO, "derivative_constant", body, self._point)
        if body is x:
            return self._state_fact(body, ONE, "derivative_variable", self._point)
        if definiens := get_definiens(body):
            fact = self._differentiate_body(definiens)
            return self._state_fact(body, fact.statement.args[2], fact)
        if head == "if_then_else":
            return self._differentiate_branches(body)
        if head == "recurrence" and x not in (args[0] + args[1]).free:
            return self._differentiate_recurrence(body)
        if head in BINARY_NAMES:
            first, second = map(self._differentiate_body, operands := split_binary(body))
            d, (g, _, e) = first.statement.args[2], second.statement.args
            u, v = map(self._evaluate_at_point, operands)
            value = d * v + u * e if head == "*" else make_expr(head, d, e)
            return self._state_fact(
                body,
                value,
                f"derivative_{BINARY_NAMES[head]}",
                *first.lemma_arguments,
                g,
                e,
                second,
            )
        if head in ("Sum", "Product") and x not in (args[0] + args[1]).free:
            return self._differentiate_range(body)
        if head == "power":
            with suppress(NotExportableError):
                return self._differentiate_power(body)
        outer = self._differentiate_outer(body)
        inner = self._differentiate_body(args[0])
        g, _, e = outer.statement.args
        return self._state_fact(
            body,
            e * inner.statement.args[2],
            "derivative_compose",
            *inner.lemma_arguments,
            g,
            e,
            outer,
        )

    def _differentiate_branches(self, body: Expr) -> Fact:
        """Return the derivative of a conditional. Where its test changes, the branches agree."""
        test, x, point = body.args[0], self._variable, self._point
        first, second = map(self._differentiate_body, body.args[1:])
        (f, _, d), (g, _, e) = first.statement.args, second.statement.args
        value = make_expr(body.head, self._evaluate_at_point(test), d, e)
        if x not in test.free:
            return self._state_fact(
                body, value, "derivative_if", test, *first.lemma_arguments, g, e, second
            )
        sides = (
            make_expr("locally", point, bind_variable(x, formula))
            for formula in (test, make_expr("~", test))
        )
        agreement = make_expr(AND, make_expr("=", f(point), g(point)), make_expr("=", d, e))
        cases = self._context.prove_formula(make_expr(OR, *sides, agreement))
        return self._state_fact(
            body,
            value,
            "derivative_branches",
            bind_variable(x, test),
            *first.lemma_arguments,
            g,
            e,
            second,
            cases,
        )

    def _differentiate_recurrence(self, body: Expr) -> Fact:
        (n, start, step, first), x = body.args, self._variable

        def differentiate_step(context: Context, t: Expr) -> Fact:
            inner, slope = Differentiator(context, self._point), make_variable()
            previous = make_expr(body.head, t, start, step, first)
            known = make_hypothesis(
                make_expr("has_derivative", bind_variable(x, previous), self._point, slope)
            )
            inner._variable, inner._derivatives = x, {previous: known}
            fact = inner._differentiate_body(step(t, previous))
            statement = make_expr(
                "everywhere", bind_variable(slope, make_expr("->", known.statement, fact.statement))
            )
            return abstract_fact(statement, [slope, known], fact)

        steps, initial = (
            self._context.generalize_index(start, n - 1, differentiate_step),
            self._differentiate_body(first),
        )
        slopes = make_function(
            lambda t: make_function(lambda e: steps.statement.args[2](t).args[0](e).args[1].args[2])
        )
        value, bounds = (
            make_expr(body.head, n, start, slopes, initial.statement.args[2]),
            self._context.list_integer_arguments(start, n),
        )
        return self._state_fact(
            body,
            value,
            "derivative_recurrence",
            *bounds,
            bind_variable(x, step),
            slopes,
            *initial.lemma_arguments,
            steps,
        )

    def _differentiate_power(self, body: Expr) -> Fact:
        """Return the derivative of a real power whose base is positive."""
        u, v = map(self._evaluate_at_point, body.args)
        positive = self._context.prove_formula(make_expr(">", u, 0))
        first, second = map(self._differentiate_body, body.args)
        d, (g, _, e) = first.statement.args[2], second.statement.args
        value = (
            v * make_expr("power", u, v - 1) * d + make_expr("ln", u) * make_expr("power", u, v) * e
        )
        return self._state_fact(
            body, value, "derivative_power", *first.lemma_arguments, g, e, second, positive
        )

    def _differentiate_outer(self, body: Expr) -> Fact:
        """Return the derivative of the outermost function of `body`, at its argument."""
        if body.head == "power" and self._variable not in body.args[1].free:
            u, k = map(self._evaluate_at_point, body.args)
            domain = [self._context.prove_formula(make_expr("integer", k))]
            domain.append(
                self._context.prove_formula(
                    make_expr(OR, make_expr("<>", u, 0), make_expr(">=", k, 0))
                )
            )
            statement = make_expr(
                "has_derivative", _get_outer_function(body), u, k * make_expr("power", u, k - 1)
            )
            return apply_lemma(statement, "derivative_integer_power", k, u, *domain)
        if body.head != "^" and body.head not in _UNARY_DERIVATIVES:
            raise NotExportableError(f"the derivative of `{body.head}` has no Coq translation")
        u, function = self._evaluate_at_point(body.args[0]), _get_outer_function(body)
        if body.head == "^":
            n = body.args[1].value or 0
            value = make_integer(n) * make_expr("^", u, make_natural(max(n - 1, 0)))
            return apply_lemma(
                make_expr("has_derivative", function, u, value), "derivative_pow", body.args[1], u
            )
        get_value, signs = _UNARY_DERIVATIVES[body.head]
        domain = [self._context.prove_formula(state_sign(signs, u))] if signs else []
        return apply_lemma(
            make_expr("has_derivative", function, u, get_value(u)),
            f"derivative_{body.head}",
            u,
            *domain,
        )

    def _differentiate_range(self, body: Expr) -> Fact:
        lower, upper, function = body.args

        def differentiate_term(context: Context, index: Expr) -> Fact:
            return Differentiator(context, self._point).differentiate_unfolded(
                bind_variable(self._variable, function(index))
            )

        terms = self._context.generalize_index(lower, upper, differentiate_term)
        slopes = summand = make_function(lambda i: terms.statement.args[2](i).args[2])
        if body.head == "Product":
            f = self._evaluate_at_point(function)
            summand = make_function(
                lambda i: (
                    slopes(i)
                    * make_expr("Product", lower, i - 1, f)
                    * make_expr("Product", i + 1, upper, f)
                )
            )
        bounds = self._context.list_integer_arguments(lower, upper)
        arguments = *bounds, bind_variable(self._variable, function), self._point, slopes, terms
        return self._state_fact(
            body, make_expr("Sum", lower, upper, summand), f"derivative_{body.head}", *arguments
        )

    def prove_continuity(self, function: Expr) -> Fact:
        """Return `is_continuous function point`, for a function that needs no unfolding."""
        statement, body = (
            make_expr("is_continuous", function, self._point),
            function(self._variable),
        )
        has_corner = any(
            node.head in ("Rabs", "sqrt") and self._variable in node.free
            for node in iter_nodes(body)
        )
        if not has_corner or body.head in ("Sum", "Product", "if_then_else"):
            return apply_lemma(
                statement,
                "continuous_from_derivative",
                *self._differentiate_body(body).lemma_arguments,
            )
        if definiens := get_definiens(body):
            return self.prove_continuity(bind_variable(self._variable, definiens)).restate_as(
                statement
            )
        if body.head in BINARY_NAMES:
            first, second = (
                self.prove_continuity(bind_variable(self._variable, e)) for e in split_binary(body)
            )
            return apply_lemma(
                statement,
                f"continuous_{BINARY_NAMES[body.head]}",
                *first.lemma_arguments,
                second.left,
                second,
            )
        inner, function = (
            self.prove_continuity(bind_variable(self._variable, body.args[0])),
            _get_outer_function(body),
        )
        at_argument = make_expr(
            "is_continuous", function, u := self._evaluate_at_point(body.args[0])
        )
        if body.head in ("Rabs", "sqrt"):
            outer = apply_lemma(at_argument, f"continuous_{body.head}", u)
        else:
            outer = apply_lemma(
                at_argument,
                "continuous_from_derivative",
                *self._differentiate_outer(body).lemma_arguments,
            )
        return apply_lemma(statement, "continuous_compose", *inner.lemma_arguments, function, outer)


def _get_outer_function(body: Expr) -> Expr:
    return make_function(lambda u: make_expr(body.head, u, *body.args[1:]))


class Neighborhood:
    """`context` describes a `variable` near `point`: it has each strict sign that holds there."""

    def __init__(self, outer: Context, point: Expr) -> None:
        self.variable, self._outer, self._point = make_variable(), outer, point
        self._hypotheses: dict[Expr, tuple[Fact, Fact]] = {}
        self.context = outer.with_sign_source(self._suppose_sign)

    def _suppose_sign(self, term: Expr, signs: int) -> Fact:
        if self.variable not in term.free:
            return self._outer.prove_formula(state_sign(signs, term))
        if (statement := state_sign(signs & NONZERO, term)) not in self._hypotheses:
            function = bind_variable(self.variable, term)
            at_point = self._outer.prove_formula(state_sign(signs & NONZERO, function(self._point)))
            continuity = Differentiator(self._outer, self._point).prove_continuity(function)
            arguments = (
                *continuity.lemma_arguments,
                at_point.left,
                at_point,
                check_by_computation(term, False),
            )
            nearby = apply_lemma(self._state_fact(statement), "nearby_sign", *arguments)
            self._hypotheses[statement] = make_hypothesis(statement), nearby
        return weaken_sign(self._hypotheses[statement][0], signs)

    def _state_fact(self, formula: Expr) -> Expr:
        return make_expr("locally", self._point, bind_variable(self.variable, formula))

    def discharge_hypotheses(self, fact: Fact) -> Fact:
        """Return that `fact`, which was proved in `context`, holds near the point."""
        used = [pair for pair in self._hypotheses.values() if pair[0].proof in fact.proof.free]
        for hypothesis, _ in reversed(used):
            fact = abstract_fact(
                make_expr("->", hypothesis.statement, fact.statement), [hypothesis], fact
            )
        formula = fact.statement
        statement = self._state_fact(formula)
        result = apply_lemma(
            statement, "nearby_everywhere", *statement.args, abstract_proof([self.variable], fact)
        )
        for _, nearby in used:
            formula = formula.args[1]
            statement = self._state_fact(formula)
            result = apply_lemma(
                statement, "nearby_apply", *nearby.statement.args, statement.args[1], result, nearby
            )
        return result
