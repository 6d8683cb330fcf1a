"""Translate expressions and formulas to terms, and collect their conditions for being defined."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial, reduce
from typing import Any, NamedTuple, assert_never, cast

from flint import fmpq

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.elaboration.events import MAX_EVENTS, CellSet, EventTable
from oddsproof.proofs.language.elaboration.limits import translate_limit
from oddsproof.proofs.language.elaboration.partial_derivatives import (
    Variation,
    differentiate_by_formula,
    differentiate_expression,
    substitute_expression,
)
from oddsproof.proofs.language.elaboration.suggestions import (
    describe_undeclared_name,
    describe_unknown_function,
)
from oddsproof.proofs.language.syntax import SourceError
from oddsproof.proofs.trusted.indexed.assertions import (
    Assertion,
    Condition,
    ConditionalTerm,
    relate,
)
from oddsproof.proofs.trusted.indexed.binders import (
    IntegerVariable,
    Lambda,
    NotIntegerError,
    bind,
    canonicalize_integer,
    is_integer,
    make_fresh_variable,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    TRUE,
    Formula,
    Ranged,
    Universal,
    compare,
    conjoin,
    disjoin,
    imply,
)
from oddsproof.proofs.trusted.indexed.operators import (
    MAX_INTEGER_EXPONENT,
    Element,
    FiniteProduct,
    FiniteSum,
    make_conditional,
    make_real_power,
    require_integer,
)
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    RELATIONS,
    ZERO,
    Abs,
    ExpressionTooLargeError,
    Number,
    Power,
    Term,
    Variable,
    absolute,
    add,
    exp,
    ln,
    make_number,
    multiply,
    sqrt,
)

MAX_LITERAL_DIGITS = 1000
MAX_BINDER_DEPTH = 6
_DIVISION_BY_ZERO = "it divides by zero"


class Binding(NamedTuple):
    """The meaning of a name: `value`, with arguments substituted for `parameters`."""

    value: ConditionalTerm
    parameters: tuple[Variable, ...] = ()
    is_indexed: bool = False
    variations: tuple[Variation, ...] = ()


class Elaborator:
    """Holds the names in scope. `conditions` and `variations` accumulate during a translation."""

    def __init__(self, table: EventTable) -> None:
        self.table = table
        self.events: dict[str, CellSet] = {}
        self.bindings = ChainMap[str, Binding]()
        self.array_bounds: dict[Variable, frozenset[Variable]] = {}
        self.bases: dict[str, list[syntax.RecurrenceBase]] = {}
        """The base values of each recurrence that has no step yet."""
        self.conditions: dict[Condition, None] = {}
        self.variations: list[Variation] = []
        self._fixed_variables: dict[Term, set[Variable]] = defaultdict(set)

    def require(self, formula: Formula, message: str) -> None:
        if formula is not TRUE:
            self.conditions[Condition(formula, message)] = None

    def include(self, value: ConditionalTerm, wrap: Callable[[Any], Formula] = lambda f: f) -> Term:
        """Require each condition of `value`, transformed by `wrap`, and return its term."""
        for formula, message in value.conditions:
            self.require(wrap(formula), message)
        return value.term

    def isolate(
        self, node: syntax.Expression | syntax.Formula, variables: Mapping[str, Term] = {}
    ) -> ConditionalTerm:
        """Translate `node` with `variables` in scope, and return its conditions with it."""
        outer = self.conditions, self.bindings
        local = {name: Binding(ConditionalTerm(term)) for name, term in variables.items()}
        self.conditions, self.bindings = {}, self.bindings.new_child(local)
        try:
            is_formula = isinstance(node, syntax.Formula.__value__)
            translate: Callable[[Any], Term] = (
                self._translate_formula if is_formula else self.translate
            )
            return ConditionalTerm(translate(node), tuple(self.conditions))
        except ExpressionTooLargeError:
            raise SourceError.from_node(
                node, "this holds a number too large to work with"
            ) from None
        finally:
            self.conditions, self.bindings = outer

    def translate_event(self, node: syntax.Event | None) -> CellSet:
        """Return the cells of an event. None is the certain event."""
        match node:
            case None:
                return self.table.all_cells
            case syntax.EventName(name):
                if name in self.events:
                    return self.events[name]
                message = f"an event is needed here, and `{name}` is a number"
                if name not in self.bindings:
                    message = describe_undeclared_name(name, self.events, "events")
                raise SourceError.from_node(node, message)
            case syntax.Complement(operand):
                return self.table.all_cells - self.translate_event(operand)
            case syntax.Intersection(operands):
                return frozenset.intersection(*map(self.translate_event, operands))
            case syntax.Union(operands):
                return frozenset.union(*map(self.translate_event, operands))
        assert_never(node)

    def list_assertions(self, node: syntax.Formula) -> list[Assertion]:
        """Return assertions whose conjunction is `node`, with one for each top-level relation."""
        match node:
            case syntax.Relation(operator, left, right):
                return [relate(self.isolate(left), self.isolate(right), RELATIONS[operator])]
            case syntax.Independence(events, given):
                if len(events) > MAX_EVENTS:
                    raise SourceError.from_node(node, f"this lists more than {MAX_EVENTS} events")
                cells = [self.translate_event(event) for event in events]
                return self.table.assert_independence(cells, self.translate_event(given))
            case syntax.Conjunction(operands):
                return [part for operand in operands for part in self.list_assertions(operand)]
        formula, conditions = self.isolate(node)
        return [Assertion(conditions, cast("Formula", formula))]

    def _translate_formula(self, node: syntax.Formula) -> Any:
        match node:
            case syntax.Implication(premise, conclusion):
                antecedent = self._translate_formula(premise)
                wrap = partial(imply, antecedent)
                return wrap(cast("Formula", self.include(self.isolate(conclusion), wrap)))
            case syntax.Equivalence(left, right):
                first, second = self._translate_formula(left), self._translate_formula(right)
                return conjoin(imply(first, second), imply(second, first))
            case syntax.ForAll():
                return self._translate_ranged(node, Universal)
        parts = self.list_assertions(node)
        for part in parts:
            self.include(ConditionalTerm(part.formula, part.conditions))
        return conjoin(*(part.formula for part in parts))

    def translate(self, node: syntax.Expression) -> Term:
        match node:
            case syntax.Number():
                return _parse_literal(node)
            case syntax.Name() | syntax.Element() | syntax.Application():
                return self._translate_reference(node)
            case syntax.Negation(operand):
                return -self.translate(operand)
            case syntax.Sum(operators, operands):
                terms = zip(operators, map(self.translate, operands), strict=True)
                return add(*(-term if operator == "-" else term for operator, term in terms))
            case syntax.Product(operators, operands):
                factors = [self.translate(operand) for operand in operands]
                for i in (i for i, operator in enumerate(operators) if operator == "/"):
                    self.require(compare(factors[i], NONZERO), _DIVISION_BY_ZERO)
                    factors[i] **= -1
                return multiply(*factors)
            case syntax.Power():
                return self._translate_power(node)
            case syntax.Call(function, arguments):
                return self._apply_builtin(function, *map(self.translate, arguments))
            case syntax.Conditional(condition, if_true, if_false):
                test = self._translate_formula(condition)
                first = self.include(self.isolate(if_true), partial(imply, test))
                second = self.include(self.isolate(if_false), partial(imply, test.negate()))
                return make_conditional(test, first, second)
            case syntax.Derivative():
                return self._translate_derivative(node)
            case syntax.IndexedSum():
                return self._translate_ranged(node, FiniteSum)
            case syntax.IndexedProduct():
                return self._translate_ranged(node, FiniteProduct)
            case syntax.Limit():
                return translate_limit(self, node)
            case syntax.Probability(event, given):
                cells = self.translate_event(event), self.translate_event(given)
                return self.include(self.table.make_probability(*cells))
            case syntax.Count(counted):
                if counted is None and not self.events:
                    raise SourceError.from_node(node, "N() needs an event, declared with `events`")
                return self.table.sum_cells(self.translate_event(counted))
        assert_never(node)

    def translate_integer(self, node: syntax.Expression) -> Term:
        try:
            return canonicalize_integer(self.translate(node))
        except NotIntegerError as error:
            message = "an index or a bound must be built from `integer` or `index` variables"
            raise SourceError.from_node(node, f"{message} with +, - and *") from error

    def _translate_reference(self, node: syntax.Name | syntax.Element | syntax.Application) -> Term:
        name, arguments = node.name, cast("list[syntax.Expression]", syntax.list_children(node))
        if name not in self.bindings:
            if name in self.events:
                message = f"`{name}` is an event; write P({name}) or N({name}) for a number"
            elif name in self.bases:
                message = f"`{name}` needs a step above this line, as in `let {name}[t + 1] = ...`"
            elif isinstance(node, syntax.Application):
                functions = [key for key, b in self.bindings.items() if b.parameters]
                message = describe_unknown_function(name, functions)
            else:
                message = describe_undeclared_name(name, self.bindings, "real")
            raise SourceError.from_node(node, message)
        value, parameters, is_indexed, variations = self.bindings[name]
        if len(arguments) != len(parameters) or is_indexed != isinstance(node, syntax.Element):
            names = ", ".join(("ijklmn" if is_indexed else "xyzuvw")[: len(parameters)])
            usage = f"{name}[{names}]" if is_indexed else f"{name}({names})"
            message = f"`{name}` is used as in `{usage}`"
            if not parameters:
                message = f"`{name}` is a number; write `{name} * (...)` to multiply"
            raise SourceError.from_node(node, message)
        self.variations += variations
        replacements = {
            x: (self.translate_integer if isinstance(x, IntegerVariable) else self.translate)(a)
            for x, a in zip(parameters, arguments, strict=True)
        }
        for x, argument in replacements.items():
            for use in variations:
                if x in use.arguments - use.varied and argument.variables & use.varied:
                    raise SourceError.from_node(
                        node,
                        f"the {use.operator} in `{name}` holds its parameters fixed, but this "
                        f"argument depends on `{use.name}`; write the {use.operator} out here",
                    )
        return self.include(substitute_expression(value, replacements) if parameters else value)

    def _translate_power(self, node: syntax.Power) -> Term:
        base, exponent = self.translate(node.base), self.translate(node.exponent)
        if node.base == syntax.Name("e") and not (
            isinstance(exponent, Number) and is_integer(exponent)
        ):
            raise SourceError.from_node(node.base, "`e` is an ordinary name; write exp(x) for e^x")
        if isinstance(exponent, Number) and is_integer(exponent):
            if abs(exponent.value) > MAX_INTEGER_EXPONENT:
                message = f"an integer exponent may be at most {MAX_INTEGER_EXPONENT:,}"
                raise SourceError.from_node(node.exponent, message)
            if isinstance(base, Abs) and exponent.value.p % 2 == 0:  # The power is smooth.
                base = base.args[0]
        message = "a power needs a positive base unless its exponent is an integer"
        if is_integer(exponent):
            has_no_pole = disjoin(compare(base, NONZERO), compare(exponent, NONNEGATIVE))
            self.require(has_no_pole, _DIVISION_BY_ZERO)
        elif isinstance(exponent, Number):
            self.require(compare(base, NONNEGATIVE if exponent.value > 0 else POSITIVE), message)
        else:
            at_zero = conjoin(compare(base, ZERO), compare(exponent, NONNEGATIVE))
            below_zero = conjoin(compare(base, NEGATIVE), require_integer(exponent))
            self.require(disjoin(compare(base, POSITIVE), at_zero, below_zero), message)
        return make_real_power(base, exponent)

    def _apply_builtin(self, function: syntax.BuiltinFunction, x: Term, *others: Term) -> Term:
        match function:
            case "ln":
                self.require(compare(x, POSITIVE), "a logarithm needs a positive number")
                return ln(x)
            case "exp":
                return exp(x)
            case "abs":
                return absolute(x)
            case "sqrt":
                if isinstance(x, Power) and x.exponent == 2:
                    return absolute(x.args[0])
                message = "it takes the square root of a negative number"
                self.require(compare(x, NONNEGATIVE), message)
                return sqrt(x)
            case "logit":
                for margin in (x, 1 - x):
                    self.require(compare(margin, POSITIVE), "logit needs a number between 0 and 1")
                return ln(x / (1 - x))
            case "logistic":
                return 1 / (1 + exp(-x))
            case "tanh":
                return 1 - 2 / (1 + exp(2 * x))
            case "min" | "max":
                return reduce(partial(_select_extreme, 1 if function == "max" else -1), others, x)
        assert_never(function)

    def _translate_ranged(
        self, node: syntax.IndexedSum | syntax.IndexedProduct | syntax.ForAll, kind: type[Ranged]
    ) -> Term:
        lower, upper = map(self.translate_integer, (node.range.lower, node.range.upper))
        index = make_fresh_variable(IntegerVariable)
        body = self.isolate(node.body, {node.variable: index})
        function = self.bind_variable(node, index, body.term)
        self.include(body, lambda formula: Universal.build(lower, upper, bind([index], formula)))
        return kind.build(lower, upper, function)  # type: ignore[no-any-return]

    def isolate_with_sorts(
        self, node: syntax.Expression, variables: dict[str, Variable]
    ) -> ConditionalTerm:
        """Like `isolate`, but make each of `variables` that is used as an index an integer."""
        while True:
            try:
                return self.isolate(node, variables)
            except SourceError as error:
                cause = error.__cause__
                used = cause.term.variables if isinstance(cause, NotIntegerError) else frozenset()
                names = [name for name, x in variables.items() if x in used and type(x) is Variable]
                if not names:
                    raise
                variables[names[0]] = make_fresh_variable(IntegerVariable)

    def _translate_derivative(self, node: syntax.Derivative) -> Term:
        function, variable = self.isolate(node.body), self.translate(node.variable)
        if is_integer(variable):
            message = f"diff needs a real variable here, and `{node.variable.name}` is an integer"
            raise SourceError.from_node(node.variable, message)
        varied = variable.operands[0] if isinstance(variable, Element) else variable
        self.variations.append(Variation(node, function.term.variables, varied.variables))
        if isinstance(variable, Variable | Element):
            return self.include(differentiate_expression(function, variable))
        fixed = self._fixed_variables[variable]
        return self.include(differentiate_by_formula(node, function, variable, fixed))

    @staticmethod
    def bind_variable(node: syntax.Node, variable: Variable, body: Term) -> Lambda:
        """Return the function of `variable`. Raise SourceError past MAX_BINDER_DEPTH."""
        if (function := bind([variable], body)).height > MAX_BINDER_DEPTH:
            message = f"sums, products and limits may be nested at most {MAX_BINDER_DEPTH} deep"
            raise SourceError.from_node(node, message)
        return function


def _select_extreme(direction: int, first: Term, second: Term) -> Term:
    """Return the maximum if `direction` is 1, and the minimum if it is -1."""
    if is_integer(first) and is_integer(second):  # The result must be usable as an index.
        return make_conditional(compare(direction * (first - second), NONNEGATIVE), first, second)
    return (first + second + direction * absolute(first - second)) / 2


def _parse_literal(node: syntax.Number) -> Term:
    digits, _, exponent = node.text.lower().partition("e")
    if len(exponent) > 6 or max(len(digits), abs(int(exponent or 0))) > MAX_LITERAL_DIGITS:
        raise SourceError.from_node(
            node, f"a number may have at most {MAX_LITERAL_DIGITS:,} digits"
        )
    return make_number(fmpq(*Fraction(node.text).as_integer_ratio()))
