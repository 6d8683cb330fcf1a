"""Each term as a product of powers of irreducible polynomials in atoms, with a proof.

It follows `trusted.normal_form`. The atoms are variables, `ln_abs f` and `root k f` for a factor or
a prime f, and `exp m` for a monomial m. A factor with a negative exponent is known to be nonzero.
"""

from abc import ABC, abstractmethod
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from math import gcd, lcm

from oddsproof.proofs.export.canonical import (
    Normalized,
    canonicalize_term,
    get_definiens,
    list_summands,
    make_atom,
)
from oddsproof.proofs.export.expressions import (
    Expr,
    NotExportableError,
    combine_operands,
    make_expr,
    make_natural,
    make_rational,
)
from oddsproof.proofs.export.facts import (
    Fact,
    chain_equations,
    derive_equation,
    flip_equation,
    prove_convertible,
    rewrite_arguments,
    rewrite_sign,
    weaken_sign,
)
from oddsproof.proofs.export.forms import (
    Form,
    Polynomial,
    expand_polynomial,
    expand_polynomials,
    factorize_polynomial,
    make_form,
)
from oddsproof.proofs.export.monomials import (
    expand_logarithm,
    get_root_degree,
    is_monomial,
    list_magnitude_powers,
    list_roots,
)
from oddsproof.proofs.export.reflection import (
    evaluate_sign,
    list_atoms,
    make_group,
    open_group,
    prove_identity,
    rewrite_atoms,
)
from oddsproof.proofs.trusted.signs import is_subset
from oddsproof.proofs.trusted.terms import NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO

MAX_DEGREE = 64
"""Past this degree, a power of an exponential or of a root becomes an atom of its own."""


class Normalizer(ABC):
    """`is_stale` is set when an atom turns out to be a power of a finer one."""

    def __init__(self) -> None:
        self.forms: dict[Expr, Normalized] = {}
        self.is_stale = False
        self.unsigned_factors: dict[Expr, None] = {}
        """The factors whose absolute value became an atom."""
        self.has_zero_magnitude, self.zero_orientation = False, 1
        """If a factor f is zero, then |f| is `zero_orientation` * f. The kernel may use either."""
        self._exp_units: dict[object, tuple[Fraction, Fraction]] = {}
        self._root_orders: dict[Expr, int] = {}

    @abstractmethod
    def infer_factor(self, factor: Expr) -> Fact:
        """Return the signs of an irreducible factor."""

    @abstractmethod
    def prove_condition(self, term: Expr, signs: int) -> Fact:
        """Prove a condition for being defined, or raise NotExportableError."""

    @abstractmethod
    def propagate_signs(self, form: Form, fact: Fact) -> None:
        """Narrow the signs of the factors of `form`, given the `fact` about it."""

    def normalize_term(self, expr: Expr) -> Normalized:
        if expr not in self.forms:
            result = self._normalize_node(expr)
            if result.form.expr is expr:
                result = Normalized(result.form, prove_convertible(expr))
            self.forms[expr] = result
        return self.forms[expr]

    def prove_equal(self, left: Expr, right: Expr) -> Fact:
        first, second = self.normalize_term(left), self.normalize_term(right)
        if first.form == second.form:
            return chain_equations(first.equation, flip_equation(second.equation))
        form, equation = self.normalize_term(left - right)
        if form.constant:
            raise NotExportableError("an equation of its certificate was not reproduced")
        return derive_equation(left, right, "Rminus_diag_uniq", left, right, equation)

    def _continue_with(self, *equations: Fact) -> Normalized:
        return self.normalize_term(equations[-1].right).prepend_equations(*equations)

    def _normalize_node(self, expr: Expr) -> Normalized:
        head, args = expr.head, expr.args
        if definiens := get_definiens(expr):
            form, equation = self.normalize_term(definiens)
            return Normalized(form, equation.restate_as(make_expr("=", expr, form.expr)))
        match head:
            case "+" | "-":
                return self._normalize_sum(expr)
            case "*" | "opp" | "^" | "inv":
                parts = [self.normalize_term(arg) for arg in args[: 1 if head == "^" else None]]
                form = make_form(-1 if head == "opp" else 1).multiply(*(p.form for p in parts))
                if head == "inv":
                    self._require_nonzero(args[0])
                exponent = {"^": args[-1].value or 0, "inv": -1}.get(head, 1)
                rewritten = rewrite_atoms(expr, [part.equation for part in parts])
                divisors = [*(part.form for part in parts), form.raise_to(min(exponent, 1))]
                return self._collect_factors(rewritten, form.raise_to(exponent), divisors)
            case "ln":
                positive = self.prove_condition(args[0], POSITIVE)
                return self._continue_with(
                    derive_equation(
                        expr, make_expr("ln_abs", *args), "ln_as_ln_abs", *args, positive
                    )
                )
            case "ln_abs":
                return self._normalize_logarithm(expr)
            case "exp":
                return self._normalize_exponential(expr)
            case "Rabs":
                return self._normalize_magnitude(expr)
            case "sqrt":
                return self._normalize_square_root(expr)
            case "if_then_else" if args[2].value == 0 and args[1].value != 1:
                with suppress(NotExportableError):
                    product = args[1] * make_expr(head, args[0], 1, 0)
                    return self._continue_with(
                        derive_equation(expr, product, "if_as_product", *args[:2])
                    )
            case "root":
                return make_atom(expr)
        return canonicalize_term(expr)

    def _require_nonzero(self, expr: Expr) -> None:
        form, equation = self.normalize_term(expr)
        factors = (factor for factor, _ in form.powers)
        if not form.constant or any(self.infer_factor(f).signs & ZERO for f in factors):
            self.propagate_signs(form, rewrite_sign(self.prove_condition(expr, NONZERO), equation))

    def _list_nonzero_facts(self, *forms: Form) -> tuple[Fact, ...]:
        divisors = dict.fromkeys(f for form in forms for f, n in form.powers if n < 0)
        return tuple(weaken_sign(self.infer_factor(factor), NONZERO) for factor in divisors)

    def _collect_factors(self, equation: Fact, form: Form, divisors: list[Form]) -> Normalized:
        """Finish `equation`, whose right side equals `form` with the factors as atoms."""
        identity = prove_identity(equation.right, form.expr, self._list_nonzero_facts(*divisors))
        equation = chain_equations(equation, identity)
        for side in (1, -1):
            powers = [(f, n * side) for f, n in form.powers if n * side > 0 and list_roots(f)]
            degrees = Counter[Expr]()
            for factor, exponent in powers:
                degrees.update({root: n * exponent for root, n in list_roots(factor)})
            if all(degree < get_root_degree(root) for root, degree in degrees.items()):
                continue
            part = make_form(1, dict(powers))
            reduced, rest = (
                self._factorize_polynomial(part.expr),
                form.multiply(part.raise_to(-side)),
            )
            self.forms[part.expr] = reduced
            if side < 0:
                nonzero = self._list_nonzero_facts(part.raise_to(-1))
                self.propagate_signs(
                    reduced.form, rewrite_sign(evaluate_sign(part.expr, nonzero), reduced.equation)
                )
            split = prove_identity(
                form.expr, rest.expr * part.expr**side, self._list_nonzero_facts(form)
            )
            rewritten = rewrite_atoms(split.right, [prove_convertible(rest.expr), reduced.equation])
            power = reduced.form.raise_to(side)
            equation = chain_equations(equation, split, rewritten)
            return self._collect_factors(equation, rest.multiply(power), [rest, power])
        return Normalized(form, equation)

    def _normalize_sum(self, expr: Expr) -> Normalized:
        summands = list_summands(expr)
        if all(is_monomial(operand) for _, operand in summands):
            parts = [self.normalize_term(atom) for atom in list_atoms(expr)]
        else:
            parts = []
        if parts and all(n > 0 for part in parts for _, n in part.form.powers):
            rewritten = rewrite_atoms(expr, [part.equation for part in parts])
            return self._factorize_polynomial(rewritten.right).prepend_equations(rewritten)
        parts = [self.normalize_term(operand) for _, operand in summands]
        rewritten = rewrite_atoms(expr, [part.equation for part in parts])
        forms = [make_form(s).multiply(p.form) for (s, _), p in zip(summands, parts, strict=True)]
        exponents = [dict(form.powers) for form in forms if form.constant]
        common = make_form(
            1, {f: min(e.get(f, 0) for e in exponents) for x in exponents for f in x}
        )
        if not common.powers:
            return self._factorize_polynomial(rewritten.right).prepend_equations(rewritten)
        core = combine_operands("+", (form.multiply(common.raise_to(-1)).expr for form in forms))
        split = prove_identity(
            rewritten.right, common.expr * core, self._list_nonzero_facts(common)
        )
        factors = self._factorize_polynomial(core)
        replaced = rewrite_arguments(split.right, {core: factors.equation}.get)
        equation = chain_equations(rewritten, split, replaced)
        return self._collect_factors(equation, common.multiply(factors.form), [common])

    def _factorize_polynomial(self, expr: Expr) -> Normalized:
        """Factorize a polynomial in groups and atoms, after lowering the powers of its roots."""
        root = next((r for r, n in list_roots(expr) if n >= get_root_degree(r)), None)
        if root is None:
            form = factorize_polynomial(expr)
            return Normalized(form, prove_identity(expr, form.expr, opens_groups=True))
        degree, factor = get_root_degree(root), root.args[1]
        power, monomials = make_group(root**degree), []
        for constant, powers in expand_polynomial(expr).list_monomials():
            exponents = dict(powers)
            exponents[power], exponents[root] = divmod(exponents.get(root, 0), degree)
            monomials.append(make_form(constant, exponents).expr)
        if root.args[0].value == 1:
            relation = derive_equation(power, factor**2, "root_square", factor)
        else:
            magnitude = make_expr("Rabs", factor)
            relation = derive_equation(
                power, magnitude, "root_power", make_natural(degree - 1), factor
            )
            relation = self._continue_with(relation).equation
        split = prove_identity(expr, combine_operands("+", monomials), opens_groups=True)
        rewritten = rewrite_atoms(split.right, [relation])
        return self._factorize_polynomial(rewritten.right).prepend_equations(split, rewritten)

    def _normalize_logarithm(self, expr: Expr) -> Normalized:
        (argument,) = expr.args
        self._require_nonzero(argument)
        form, equation = self.normalize_term(argument)
        powers = list_magnitude_powers(form)
        if powers == [(argument, 1)] and form.constant > 0:
            if argument.head == "exp":
                return self._continue_with(
                    derive_equation(expr, argument.args[0], "ln_abs_exp", argument.args[0])
                )
            if argument.head != "root":
                return make_atom(expr)
            order, inner = argument.args
            value = make_expr("ln_abs", inner) / (order.value or 1)
            nonzero = self.prove_condition(inner, NONZERO)
            return self._continue_with(
                derive_equation(expr, value, "ln_abs_root", order, inner, nonzero)
            )
        opened = (open_group(f) ** n if open_group(f).value else f**n for f, n in powers)
        products = [combine_operands("*", parts) for parts in (opened, (f**n for f, n in powers))]
        opened_product, product = (-p if form.constant < 0 else p for p in products)
        identity = prove_identity(form.expr, opened_product, self._list_nonzero_facts(form))
        equation = chain_equations(
            equation, identity.restate_as(make_expr("=", form.expr, product))
        )
        rewritten = rewrite_arguments(expr, lambda _: equation)
        facts = [self.infer_factor(factor) for factor, _ in powers]
        return self._continue_with(rewritten, expand_logarithm(product, facts))

    def _normalize_exponential(self, expr: Expr) -> Normalized:
        (argument,) = expr.args
        form = self.normalize_term(argument).form
        divisor = make_form(1, {f: -n for f, n in form.powers if n < 0})
        numerator, denominator = expand_polynomials([form.multiply(divisor).expr, divisor.expr])
        integral, rest = divmod(numerator.value, denominator.value)
        factors = []
        for part, scale in ((integral, make_form(1)), (rest, divisor.raise_to(-1))):
            for monomial in Polynomial(part, numerator.atoms).list_monomials():
                multiple, powers = monomial.multiply(scale)
                direction = Form(Fraction(1), powers).expr
                is_small = multiple.denominator <= MAX_DEGREE and abs(multiple) <= 16 * MAX_DEGREE
                if direction.head == "ln_abs" and is_small:
                    factors.append(self._raise_magnitude(direction.args[0], multiple))
                else:
                    unit = self._select_exp_unit(powers, multiple)
                    factors.append(
                        make_expr("exp", Form(unit, powers).expr) ** int(multiple / unit)
                    )
        if (value := combine_operands("*", factors)) is expr:
            return make_atom(expr)
        positive = self.prove_condition(value, POSITIVE)
        expansion = expand_logarithm(
            value, [self.prove_condition(e, NONZERO) for e in list_atoms(value)]
        )
        logarithm = chain_equations(
            derive_equation(
                make_expr("ln", value), expansion.left, "ln_as_ln_abs", value, positive
            ),
            expansion,
            self.prove_equal(expansion.right, argument),
        )
        equation = derive_equation(expr, value, "exp_unique", argument, value, positive, logarithm)
        return self._continue_with(equation)

    def _select_exp_unit(self, direction: object, multiple: Fraction) -> Fraction:
        unit, largest = self._exp_units.get(direction, (abs(multiple), abs(multiple)))
        numerators, denominators = zip(
            unit.as_integer_ratio(), multiple.as_integer_ratio(), strict=True
        )
        finer, larger = Fraction(gcd(*numerators), lcm(*denominators)), max(largest, abs(multiple))
        if larger / finer > MAX_DEGREE:
            return abs(multiple)
        self._exp_units[direction] = finer, larger
        self.is_stale |= finer != unit
        return finer

    def _raise_magnitude(self, factor: Expr, exponent: Fraction) -> Expr:
        """Return |factor| raised to `exponent`, as a term whose structure shows its sign."""
        if exponent.denominator == 1:
            return (make_expr("Rabs", factor) if exponent % 2 else factor) ** int(exponent)
        if factor.head == "exp":
            return make_expr("exp", make_rational(exponent) * factor.args[0])
        if factor.head == "root":
            return self._raise_magnitude(factor.args[1], exponent / (factor.args[0].value or 1))
        previous = self._root_orders.get(factor, exponent.denominator)
        if (order := lcm(previous, exponent.denominator)) <= MAX_DEGREE:
            self._root_orders[factor] = order
            self.is_stale |= order != previous
        else:
            order = exponent.denominator
        return make_expr("root", make_natural(order), factor) ** int(exponent * order)

    def _normalize_magnitude(self, expr: Expr) -> Normalized:
        (argument,) = expr.args
        form = self.normalize_term(argument).form
        if form.powers == ((argument, 1),):
            sign = self.infer_factor(argument)
            self.has_zero_magnitude |= sign.signs == ZERO
            for signs, value, lemma in (
                (NONNEGATIVE, argument, "abs_nonnegative"),
                (NONPOSITIVE, -argument, "abs_nonpositive"),
            )[:: self.zero_orientation]:
                if is_subset(sign.signs, signs):
                    return self._continue_with(
                        derive_equation(expr, value, lemma, argument, weaken_sign(sign, signs))
                    )
            self.unsigned_factors[argument] = None
            root = make_expr("root", make_natural(1), argument)
            return self._continue_with(derive_equation(expr, root, "abs_as_root", argument))
        factors = (self._raise_magnitude(f, Fraction(n)) for f, n in form.powers)
        value = combine_operands("*", [make_rational(abs(form.constant)), *factors])
        arguments = (
            self.prove_condition(value, NONNEGATIVE),
            self.prove_equal(value**2, argument**2),
        )
        return self._continue_with(
            derive_equation(expr, value, "abs_unique", argument, value, *arguments)
        )

    def _normalize_square_root(self, expr: Expr) -> Normalized:
        (argument,) = expr.args
        form, magnitude = self.normalize_term(argument).form, make_expr("Rabs", argument)
        value = form.expr
        if form.constant:
            powers = list_magnitude_powers(form)
            value = combine_operands(
                "*", (self._raise_magnitude(f, Fraction(n, 2)) for f, n in powers)
            )
        nonnegative = self.prove_condition(argument, NONNEGATIVE)
        square = chain_equations(
            self.prove_equal(value**2, magnitude),
            derive_equation(magnitude, argument, "abs_nonnegative", argument, nonnegative),
        )
        arguments = argument, value, self.prove_condition(value, NONNEGATIVE), square
        return self._continue_with(derive_equation(expr, value, "sqrt_unique", *arguments))
