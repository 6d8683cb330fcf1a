"""An instance of a lemma of library/limits.v for each of the kernel's limit schemas."""

from collections.abc import Sequence
from functools import reduce

from oddsproof.proofs.export.axioms import AxiomTranslator
from oddsproof.proofs.export.calculus import Differentiator
from oddsproof.proofs.export.conversion import MINUS_INFINITY, PLUS_INFINITY, get_approach
from oddsproof.proofs.export.expressions import (
    AND,
    OR,
    ZERO,
    Expr,
    bind_variable,
    make_expr,
    make_function,
    make_natural,
)
from oddsproof.proofs.export.facts import Argument, Fact, apply_lemma
from oddsproof.proofs.export.limits import INTEGERS, REALS, compare_limits
from oddsproof.proofs.trusted import terms
from oddsproof.proofs.trusted.indexed.binders import Lambda
from oddsproof.proofs.trusted.indexed.formulas import ExtendedTerm, Infinity
from oddsproof.proofs.trusted.terms import NEGATIVE, POSITIVE, Term, differentiate

_FINITE_ZERO = make_expr("Finite", ZERO)


def _get_limit(fact: Fact) -> Expr:
    return fact.statement.args[2]


def _derive_limit(source: Fact, outer: Expr, limit: Expr, lemma: str, *arguments: Argument) -> Fact:
    """Return that `outer` of the function of `source` tends to `limit`."""
    approach, function, _ = source.statement.args
    statement = make_expr("tends", approach, make_function(lambda y: outer(function(y))), limit)
    return apply_lemma(statement, lemma, approach, function, *arguments)


def _negate_limit(fact: Fact) -> Fact:
    limit = _get_limit(fact)
    opposite = (
        make_expr("Finite", -limit.args[0])
        if limit.args
        else PLUS_INFINITY
        if limit is MINUS_INFINITY
        else MINUS_INFINITY
    )
    return _derive_limit(fact, make_function(lambda u: -u), opposite, "tends_opp", limit, fact)


def _orient_limit(fact: Fact) -> Fact:
    """Return that a divergent function, or else its opposite, tends to +oo."""
    return fact if _get_limit(fact) is PLUS_INFINITY else _negate_limit(fact)


def _combine_limits(head: str, first: Fact, second: Fact, *positive: Argument) -> Fact:
    """Return the limit of a sum or a product. With +oo, the second factor's is `positive`."""
    (approach, f, a), (_, g, b) = first.statement.args, second.statement.args
    limit = (
        make_expr("Finite", make_expr(head, *a.args, *b.args))
        if a.args and b.args
        else b
        if a.args
        else a
    )
    statement = make_expr(
        "tends", approach, make_function(lambda y: make_expr(head, f(y), g(y))), limit
    )
    if head == "+":
        return apply_lemma(statement, "tends_add", *first.lemma_arguments, g, b, second)
    if a.args:
        return apply_lemma(
            statement, "tends_multiply", approach, f, *a.args, first, g, *b.args, second
        )
    return apply_lemma(statement, "tends_scale", approach, f, first, g, b, second, *positive)


class LimitAxiomTranslator(AxiomTranslator):
    def _prove_limit(self, variable: Term, term: Term, limit: ExtendedTerm) -> Fact:
        function = bind_variable(self._convert(variable), self._convert(term))
        value = self._convert.convert_limit(limit)
        return self._context.prove_formula(
            make_expr("tends", get_approach(variable), function, value)
        )

    def _prove_function_limit(self, function: Lambda, limit: ExtendedTerm) -> Fact:
        (variable,), body = function.open()
        return self._prove_limit(variable, body, limit)

    def _prove_eventually(self, variable: Term, formula: Expr) -> Fact:
        predicate = bind_variable(self._convert(variable), formula)
        return self._context.prove_formula(
            make_expr("eventually_at", get_approach(variable), predicate)
        )

    def _apply_continuous(self, fact: Fact, outer: Expr) -> Fact:
        (value,) = _get_limit(fact).args
        continuity = Differentiator(self._context, value).prove_continuity(outer)
        limit = make_expr("Finite", outer(value))
        return _derive_limit(fact, outer, limit, "tends_continuous", value, fact, outer, continuity)

    def take_leaf_limit(self, variable: Term, term: Term) -> Fact:
        approach, value = get_approach(variable), self._convert(term)
        function = bind_variable(self._convert(variable), value)
        if term is variable:
            return apply_lemma(
                make_expr("tends", approach, function, PLUS_INFINITY), f"tends_variable_{approach}"
            )
        statement = make_expr("tends", approach, function, make_expr("Finite", value))
        return apply_lemma(statement, "tends_constant", approach, value)

    def take_operation_limit(
        self, variable: Term, term: Term, limits: Sequence[ExtendedTerm], side: int | None = None
    ) -> Fact:
        facts = [self._prove_limit(variable, *pair) for pair in zip(term.args, limits, strict=True)]
        finite = [fact for fact in facts if _get_limit(fact).args]
        head = self._convert(term).head
        if isinstance(term, terms.Add) or (isinstance(term, terms.Multiply) and finite == facts):
            return reduce(lambda a, b: _combine_limits(head, a, b), facts)
        if isinstance(term, terms.Multiply):
            unit = self.take_leaf_limit(variable, terms.make_number(1 if side == POSITIVE else -1))
            scale = reduce(lambda a, b: _combine_limits("*", a, b), finite, unit)
            result, *others = (_orient_limit(fact) for fact in facts if fact not in finite)
            for other in (*others, scale):
                limit = _get_limit(other)
                positive = (
                    self._context.prove_formula(make_expr("<", 0, *limit.args))
                    if limit.args
                    else make_expr("I")
                )
                result = _combine_limits("*", result, other, positive)
            flips = [_get_limit(fact) for fact in facts].count(MINUS_INFINITY) + (side == NEGATIVE)
            return _negate_limit(result) if flips % 2 else result
        (fact,) = facts
        exponent = term.exponent if isinstance(term, terms.Power) else None
        outer = make_function(lambda u: make_expr(head, u) if exponent is None else u**exponent)
        if finite and side is None:
            return self._apply_continuous(fact, outer)
        if exponent:
            return self._raise_to_power(variable, fact, exponent, side)
        if finite:
            positive = self._prove_eventually(
                variable, make_expr("<", 0, self._convert(term.args[0]))
            )
            return _derive_limit(
                fact, outer, MINUS_INFINITY, "tends_ln_zero", self._restate_zero(fact), positive
            )
        if _get_limit(fact) is PLUS_INFINITY:
            return _derive_limit(fact, outer, PLUS_INFINITY, f"tends_{head}", fact)
        limit = _FINITE_ZERO if head == "exp" else PLUS_INFINITY
        return _derive_limit(fact, outer, limit, f"tends_{head}_opp", _negate_limit(fact))

    def _restate_zero(self, fact: Fact) -> Fact:
        return self._context.assume_facts(fact).prove_formula(
            make_expr("tends", fact.left, fact.right, _FINITE_ZERO)
        )

    def _raise_to_power(self, variable: Term, fact: Fact, exponent: int, side: int | None) -> Fact:
        """Return the limit of a power of a function that diverges, or that tends to 0 on `side`."""
        is_negative = side == NEGATIVE or _get_limit(fact) is MINUS_INFINITY
        fact, k = _negate_limit(fact) if is_negative else fact, abs(exponent)
        power, inverse = (
            make_function(lambda u: make_expr("^", u, make_natural(k))),
            make_function(lambda u: u**-1),
        )
        if _get_limit(fact).args:
            fact = self._restate_zero(self._apply_continuous(fact, power))
            positive = self._prove_eventually(
                variable, make_expr("<", 0, fact.right(self._convert(variable)))
            )
            fact = _derive_limit(fact, inverse, PLUS_INFINITY, "tends_inv_zero", fact, positive)
        else:
            fact = _derive_limit(fact, power, PLUS_INFINITY, "tends_pow", fact, make_natural(k - 1))
            fact = (
                _derive_limit(fact, inverse, _FINITE_ZERO, "tends_inv", fact)
                if exponent < 0
                else fact
            )
        return _negate_limit(fact) if is_negative and k % 2 else fact

    def take_termwise_limit(self, variable: Term, node: Term, limits: Term) -> Fact:
        (expr, a, b, f), y, values = (
            self._open_node(node),
            self._convert(variable),
            self._convert(limits),
        )
        approach = get_approach(variable)
        each = make_function(
            lambda i: make_expr(
                "tends", approach, bind_variable(y, f(i)), make_expr("Finite", values(i))
            )
        )
        conclusion = make_expr(
            "tends",
            approach,
            bind_variable(y, expr),
            make_expr("Finite", make_expr(expr.head, a, b, values)),
        )
        return self._apply_lemma(
            conclusion,
            f"tends_{expr.head}",
            [a, b],
            [approach, bind_variable(y, f), values],
            make_expr("forall_in", a, b, each),
        )

    def keep_limit_sign(self, variable: Term, term: Term, limit: ExtendedTerm, sign: int) -> Fact:
        fact = self._prove_limit(variable, term, limit)
        approach, function, value = fact.statement.args

        def state_sign(expr: Expr) -> Expr:
            return make_expr("<", 0, expr) if sign == POSITIVE else make_expr("<", expr, 0)

        order = (
            self._context.prove_formula(state_sign(*value.args)) if value.args else make_expr("I")
        )
        statement = make_expr(
            "eventually_at", approach, make_function(lambda y: state_sign(function(y)))
        )
        lemma = "tends_above" if sign == POSITIVE else "tends_below"
        return apply_lemma(statement, lemma, approach, function, value, 0, fact, order)

    def replace_function(
        self, variable: Term, term: Term, other: Term, limit: ExtendedTerm
    ) -> Fact:
        fact, function = (
            self._prove_limit(variable, other, limit),
            bind_variable(self._convert(variable), self._convert(term)),
        )
        equal = self._prove_eventually(
            variable, make_expr("=", self._convert(term), self._convert(other))
        )
        return apply_lemma(
            make_expr("tends", fact.left, function, _get_limit(fact)),
            "tends_eventually",
            *fact.lemma_arguments,
            function,
            equal,
        )

    def squeeze(self, variable: Term, term: Term, bound: Term) -> Fact:
        fact, value = self._prove_limit(variable, bound, terms.ZERO_TERM), self._convert(term)
        is_bounded = self._prove_eventually(
            variable, make_expr("<=", make_expr("Rabs", value), self._convert(bound))
        )
        statement = make_expr(
            "tends",
            fact.left,
            function := bind_variable(self._convert(variable), value),
            _FINITE_ZERO,
        )
        return apply_lemma(
            statement, "tends_squeeze", fact.left, fact.right, fact, function, is_bounded
        )

    def compose_limit(
        self, variable: Term, outer: Lambda, inner: Term, limit: ExtendedTerm
    ) -> Fact:
        diverges, fact = (
            self._prove_limit(variable, inner, Infinity.PLUS),
            self._prove_function_limit(outer, limit),
        )
        arguments = diverges, fact.right, _get_limit(fact), fact
        if fact.left is not INTEGERS:
            return _derive_limit(
                diverges, fact.right, _get_limit(fact), "tends_compose", *arguments
            )
        is_integer = self._prove_eventually(variable, make_expr("integer", self._convert(inner)))
        return _derive_limit(
            diverges, fact.right, _get_limit(fact), "tends_compose_integers", *arguments, is_integer
        )

    def apply_lhopital(
        self,
        variable: Term,
        numerator: Term,
        denominator: Term,
        denominator_limit: ExtendedTerm,
        limit: ExtendedTerm,
    ) -> Fact:
        y, parts = self._convert(variable), (numerator, denominator)
        f, g, d, e = (
            bind_variable(y, self._convert(t))
            for t in (*parts, *(differentiate(p, variable) for p in parts))
        )
        context, fact = self._context, self._prove_limit(variable, denominator, denominator_limit)
        magnitude = make_function(lambda u: make_expr("Rabs", u))
        if not _get_limit(fact).args:
            lemma = "tends_Rabs" if _get_limit(fact) is PLUS_INFINITY else "tends_Rabs_opp"
            context = context.assume_facts(
                _derive_limit(fact, magnitude, PLUS_INFINITY, lemma, _orient_limit(fact))
            )
        vanish = make_expr(AND, *(make_expr("tends", REALS, part, _FINITE_ZERO) for part in (f, g)))
        form = context.prove_formula(
            make_expr(
                OR,
                vanish,
                make_expr("tends", REALS, bind_variable(y, magnitude(g(y))), PLUS_INFINITY),
            )
        )
        slopes = make_expr("has_derivative", f, y, d(y)), make_expr("has_derivative", g, y, e(y))
        smooth = self._prove_eventually(variable, make_expr(AND, *slopes, make_expr("<>", e(y), 0)))
        value = self._convert.convert_limit(limit)
        ratio = context.prove_formula(
            make_expr("tends", REALS, bind_variable(y, d(y) / e(y)), value)
        )
        return apply_lemma(
            make_expr("tends", REALS, bind_variable(y, f(y) / g(y)), value),
            "lhopital",
            f,
            g,
            d,
            e,
            value,
            form,
            smooth,
            ratio,
        )

    def equate_limits(self, function: Lambda, first: ExtendedTerm, second: ExtendedTerm) -> Fact:
        return compare_limits(
            *(self._prove_function_limit(function, limit) for limit in (first, second))
        )

    def name_limit(self, function: Lambda, limit: Term) -> Fact:
        return self._prove_function_limit(function, limit)

    def replace_limit(self, function: Lambda, _: Term, value: Term) -> Fact:
        return self._prove_function_limit(function, value)
