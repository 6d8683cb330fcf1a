"""The Coq statement of each step, from the syntax tree alone. This module is trusted.

Coq's functions are total: it proves 1 / 0 = 0. So a statement lists each condition for being
defined (a guard) before the formula. Integers are reals with the predicate `integer`.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations, product
from typing import NamedTuple, assert_never

from oddsproof.proofs.export.expressions import (
    AND,
    CALL,
    OR,
    REAL,
    Expr,
    NotExportableError,
    bind_variable,
    combine_operands,
    format_expr,
    iter_nodes,
    make_expr,
    make_rational,
    make_variable,
    replace_subterms,
)
from oddsproof.proofs.language import syntax

_FUNCTION_NAMES = {"abs": "Rabs", "min": "Rmin", "max": "Rmax"}


class Guarded(NamedTuple):
    """A term or a formula, which is defined where `guards` hold. It may have `parameters`."""

    value: Expr
    guards: tuple[Expr, ...] = ()
    parameters: tuple[Expr, ...] = ()

    def replace(self, replacements: Mapping[Expr, Expr]) -> Guarded:
        value, *guards = (replace_subterms(e, replacements) for e in (self.value, *self.guards))
        return Guarded(value, tuple(guards))


class Claim(NamedTuple):
    """For all `variables`, by their source names, the `premises` imply the `conclusions`."""

    variables: Mapping[str, Expr]
    premises: tuple[Expr, ...]
    conclusions: tuple[Expr, ...]


class StatementPrinter:
    """Reads the statements of one scope, which the checker has accepted as well formed.

    `claims` has an entry for each step: its `Claim`, or the reason that it has none.
    """

    def __init__(self, statements: Sequence[syntax.Statement]) -> None:
        self.claims: list[Claim | NotExportableError] = []
        self._identifiers: set[str] = set()
        self._abbreviations: dict[Expr, str] = {}
        self._variables: dict[str, Expr] = {}
        self._premises: dict[Expr, None] = {}
        self._bindings: dict[str, Guarded | NotExportableError] = {}
        self._bases: dict[str, list[syntax.RecurrenceBase]] = {}
        self._guards: dict[Expr, None] = {}
        self._integers: set[Expr] = set()
        """The variables that are declared as integers, or occur in an index or a bound."""
        declarations = [s for s in statements if isinstance(s, syntax.EventDeclaration)]
        names = [event.name for declaration in declarations for event in declaration.events]
        rows = list(product(*([name, f"~{name}"] for name in names)))
        labels = [f"N({' & '.join(row)})" for row in rows]
        self._cells = {label: make_variable(self._make_identifier(label)) for label in labels}
        self._events = {
            name: frozenset(label for label, row in zip(labels, rows, strict=True) if name in row)
            for name in names
        }
        self._failure: NotExportableError | None = None
        for statement in statements:
            try:
                self._read_statement(statement)
            except (NotExportableError, RecursionError) as cause:
                is_deep = isinstance(cause, RecursionError)
                error = NotExportableError("it is nested too deeply" if is_deep else str(cause))
                if isinstance(statement, syntax.Show):
                    self.claims.append(error)
                elif name := getattr(statement, "name", None):
                    self._bindings[name] = error
                else:  # Every later step would lack a premise.
                    self._failure = error

    def format_theorem(self, claim: Claim) -> str:
        return self._format_claim("forall", " ->\n  ", claim, claim.conclusions)

    def format_refutation(self, claim: Claim) -> str:
        return f"~ ({self.format_theorem(claim)})"

    def format_satisfiability(self, claim: Claim) -> str:
        return self._format_claim("exists", f" {AND}\n  ", claim, ())

    def _format_claim(
        self, quantifier: str, joint: str, claim: Claim, goals: Sequence[Expr]
    ) -> str:
        names, parameters = self._abbreviations, set(claim.variables.values())
        used = iter_nodes(combine_operands(AND, [*claim.premises, *goals]))
        names = {e: names[e] for e in used if e in names and e.args and e.free <= parameters}
        binders = " ".join(f"({x.head} : {x.sort})" for x in claim.variables.values())
        lines = [f"{quantifier} {binders},"] if binders else []
        lines += [f"let {name} := {format_expr(e, names)} in" for e, name in names.items()]
        conclusion = f" {AND}\n  ".join(format_expr(e, names, 79) for e in goals) or "True"
        premises = [format_expr(e, names, 79) for e in claim.premises]
        return "\n  ".join([*lines, joint.join([*premises, conclusion])])

    def _make_identifier(self, text: str) -> str:
        """Return an unused identifier. `text` starts with N(, P( or v_, as no name in Coq does."""
        for symbol, word in (("~", "not"), ("|", "given")):
            text = text.replace(symbol, word)
        words = re.findall(r"\w+", text.encode("ascii", "backslashreplace").decode())
        identifier = "_".join(words)[:60]
        while identifier in self._identifiers:
            identifier += "'"
        self._identifiers.add(identifier)
        return identifier

    def _add_abbreviation(self, expr: Expr, text: str) -> Expr:
        if expr not in self._abbreviations:
            self._abbreviations[expr] = self._make_identifier(text)
        return expr

    def _read_statement(self, statement: syntax.Statement) -> None:
        match statement:
            case syntax.EventDeclaration(_, allows_zero_cells):
                self._variables |= self._cells
                cells = list(self._cells.values())
                self._add_premises(
                    *(make_expr("<=" if allows_zero_cells else "<", 0, n) for n in cells)
                )
                self._add_premises(
                    *[make_expr("<", 0, combine_operands("+", cells))] * allows_zero_cells
                )
            case syntax.VariableDeclaration(domain, variables):
                for variable in variables:
                    self._declare_variable(variable.name, domain, variable.ranges)
            case syntax.IndexDeclaration(names, bounds):
                lower, upper = self._translate_range(bounds)
                for node in names:
                    index = self._declare_variable(node.name, "integer", ())
                    self._add_premises(make_expr("<=", lower, index), make_expr("<=", index, upper))
            case syntax.EventDefinition(name, event):
                self._events[name] = self._select_cells(event)
            case syntax.Definition(name, body):
                self._bindings[name] = definition = self._translate_guarded(body)
                self._add_abbreviation(definition.value, f"v_{name}")
            case syntax.FunctionDefinition() | syntax.IndexedDefinition():
                local = {name: make_variable() for name in statement.parameters}
                value, guards, _ = self._translate_guarded(statement.body, local)
                self._bindings[statement.name] = Guarded(value, guards, tuple(local.values()))
            case syntax.RecurrenceBase(name):
                self._bases.setdefault(name, []).append(statement)
            case syntax.RecurrenceStep(name):
                self._bindings[name] = self._define_recurrence(self._bases[name], statement)
            case syntax.Assumption(formula):
                value, guards, _ = self._translate_guarded(formula)
                self._add_premises(*guards, value)
            case syntax.Show(formula):
                value, guards, _ = self._translate_guarded(formula)
                premises = tuple(self._premises)
                claim = Claim(dict(self._variables), premises, (*guards, value))
                self.claims.append(self._failure or claim)

    def _add_premises(self, *formulas: Expr) -> None:
        self._premises |= dict.fromkeys(formulas)

    def _declare_variable(
        self, name: str, domain: syntax.Domain, ranges: Sequence[syntax.Range]
    ) -> Expr:
        sort = make_expr("->", *[REAL] * (len(ranges) + 1)) if ranges else REAL
        variable = self._variables[name] = make_variable(self._make_identifier(f"v_{name}"), sort)
        indices = [(make_variable(), *self._translate_range(bounds)) for bounds in ranges]
        parameters = tuple(index for index, _, _ in indices)
        x = variable(*parameters)
        formulas = {
            "positive": [make_expr("<", 0, x)],
            "nonnegative": [make_expr("<=", 0, x)],
            "probability": [make_expr("<", 0, x), make_expr("<", x, 1)],
            "binary": [make_expr(OR, make_expr("=", x, 0), make_expr("=", x, 1))],
        }.get(domain, [])
        for index, lower, upper in reversed(indices):
            formulas = [
                make_expr("forall_in", lower, upper, bind_variable(index, f)) for f in formulas
            ]
        if domain in ("integer", "binary"):
            is_integer = make_expr("integer", x)
            self._integers.add(variable)
            for index in reversed(parameters):
                is_integer = make_expr("everywhere", bind_variable(index, is_integer))
            self._add_premises(is_integer)
        self._add_premises(*formulas)
        guards = [make_expr("<=", *pair) for i, a, b in indices for pair in ((a, i), (i, b))]
        self._bindings[name] = Guarded(x, tuple(guards), parameters)
        return variable

    def _define_recurrence(
        self, bases: Sequence[syntax.RecurrenceBase], step: syntax.RecurrenceStep
    ) -> Guarded:
        order, start = len(bases), make_rational(Fraction(bases[0].index))
        initial = [self._translate_guarded(base.body) for base in bases]
        t, n, history = make_variable(), make_variable(), make_variable()
        previous = [make_variable() for _ in bases]
        self._bindings[step.name] = Guarded(make_expr(CALL, history, n), (), (n,))
        shifted = t + (order - step.offset) if order != step.offset else t
        body = self._translate_guarded(step.body, {step.variable: shifted})
        terms = {}
        for node in iter_nodes(combine_operands(AND, [body.value, *body.guards])):
            if node.head == CALL and node.args[0] is history:
                # The checker admits only the indices t + k and start + k, for 0 <= k < order.
                k, other = (_evaluate_constant(node.args[1], {t: value}) for value in (0, 1))
                if k is None or order > 2:
                    raise NotExportableError(f"the recurrence `{step.name}` has no Coq definition")
                is_base = k == other
                terms[node] = (
                    initial[int(k) - bases[0].index].value if is_base else previous[int(k)]
                )
        body = body.replace(terms)
        is_lazy = order > 1 or any(node.head == "if_then_else" for node in iter_nodes(body.value))
        if is_lazy and (body.guards or any(base.guards for base in initial)):
            raise NotExportableError(f"`{step.name}` need not be defined at every earlier index")
        function = reduce(
            lambda inner, x: bind_variable(x, inner), reversed([t, *previous]), body.value
        )
        head = "recurrence" if order == 1 else "recurrence2"
        value = make_expr(head, n, start, function, *(base.value for base in initial))
        reached = body.replace({previous[0]: replace_subterms(value, {n: t})}).guards
        guards = [
            make_expr("forall_in", start, n - 1, bind_variable(t, guard)) for guard in reached
        ]
        return Guarded(value, (make_expr("<=", start, n), *initial[0].guards, *guards), (n,))

    def _select_cells(self, event: syntax.Event | None) -> frozenset[str]:
        match event:
            case None:
                return frozenset(self._cells)
            case syntax.EventName(name):
                return self._events[name]
            case syntax.Complement(operand):
                return frozenset(self._cells) - self._select_cells(operand)
            case syntax.Intersection(operands):
                return frozenset.intersection(*map(self._select_cells, operands))
            case syntax.Union(operands):
                return frozenset.union(*map(self._select_cells, operands))
        assert_never(event)

    def _count_cells(self, event: syntax.Event | None) -> Expr:
        selected = self._select_cells(event)
        total = combine_operands(
            "+", (cell for label, cell in self._cells.items() if label in selected)
        )
        return self._add_abbreviation(total, f"N({_describe_event(event)})")

    def _translate_probability(self, event: syntax.Event, given: syntax.Event | None) -> Expr:
        self._add_guards(make_expr("<", 0, total := self._count_cells(given)))
        count = self._count_cells(syntax.Intersection((event, given)) if given else event)
        condition = f" | {_describe_event(given)}" if given else ""
        return self._add_abbreviation(count / total, f"P({_describe_event(event)}{condition})")

    def _add_guards(self, *guards: Expr) -> None:
        self._guards |= dict.fromkeys(guards)

    def _translate_guarded(self, node: syntax.Node, local: Mapping[str, Expr] = {}) -> Guarded:
        """Translate `node` with the names `local` in scope, and return its guards with it."""
        outer = self._guards, self._bindings
        self._guards = {}
        self._bindings = self._bindings | {name: Guarded(value) for name, value in local.items()}
        try:
            return Guarded(self._translate_node(node), tuple(self._guards))
        finally:
            self._guards, self._bindings = outer

    def _include_guards(
        self, part: Guarded, wrap: Callable[[Expr], Expr] = lambda guard: guard
    ) -> Expr:
        self._add_guards(*map(wrap, part.guards))
        return part.value

    def _translate_range(self, bounds: syntax.Range) -> tuple[Expr, Expr]:
        lower, upper = self._translate_children(bounds)
        self._integers |= lower.free | upper.free
        return lower, upper

    def _translate_node(self, node: syntax.Node) -> Expr:
        match node:
            case syntax.Number(text):
                return make_rational(Fraction(text))
            case syntax.Name(name) | syntax.Element(name) | syntax.Application(name):
                binding, arguments = self._bindings[name], self._translate_children(node)
                if isinstance(binding, NotExportableError):
                    raise binding
                replacements = dict(zip(binding.parameters, arguments, strict=True))
                for parameter, argument in replacements.items():
                    if isinstance(node, syntax.Element) or parameter in self._integers:
                        self._integers |= argument.free
                return self._include_guards(binding.replace(replacements))
            case syntax.Negation(operand):
                return -self._translate_node(operand)
            case syntax.Sum(operators) | syntax.Product(operators):
                result, *operands = self._translate_children(node)
                for operator, term in zip(operators[1:], operands, strict=True):
                    if operator == "/" and not term.value:  # A literal other than 0 needs none.
                        self._add_guards(make_expr("<>", term, 0))
                    result = make_expr(operator, result, term)
                return result
            case syntax.Power():
                return self._translate_power(*self._translate_children(node))
            case syntax.Call(function):
                x, *others = self._translate_children(node)
                guards = {"ln": [("<", 0, x)], "sqrt": [("<=", 0, x)]}
                guards["logit"] = [("<", 0, x), (">", 1, x)]
                self._add_guards(*(make_expr(*guard) for guard in guards.get(function, [])))
                apply = partial(make_expr, _FUNCTION_NAMES.get(function, function))
                return reduce(apply, others, x) if others else apply(x)
            case syntax.Conditional(condition, if_true, if_false):
                test = self._translate_node(condition)
                first = self._include_guards(
                    self._translate_guarded(if_true), partial(make_expr, "->", test)
                )
                second = self._include_guards(
                    self._translate_guarded(if_false),
                    partial(make_expr, "->", make_expr("~", test)),
                )
                return make_expr("if_then_else", test, first, second)
            case syntax.Derivative(body, variable):
                return self._translate_derivative(
                    self._translate_guarded(body), self._translate_node(variable)
                )
            case syntax.IndexedSum() | syntax.IndexedProduct() | syntax.ForAll():
                bounds, index = self._translate_range(node.range), make_variable()

                def quantify(body: Expr, head: str = "forall_in") -> Expr:
                    return make_expr(head, *bounds, bind_variable(index, body))

                term = self._include_guards(
                    self._translate_guarded(node.body, {node.variable: index}), quantify
                )
                heads = {syntax.IndexedSum: "Sum", syntax.IndexedProduct: "Product"}
                return quantify(term, heads.get(type(node), "forall_in"))
            case syntax.Limit():
                return self._translate_limit(node)
            case syntax.Probability(event, given):
                return self._translate_probability(event, given)
            case syntax.Count(counted):
                return self._count_cells(counted)
            case syntax.Relation(operator):
                return make_expr(operator.replace("!=", "<>"), *self._translate_children(node))
            case syntax.Independence(events, given):
                get = partial(self._translate_probability, given=given)
                subsets = [s for k in range(2, len(events) + 1) for s in combinations(events, k)]
                sides = [
                    (get(syntax.Intersection(s)), make_expr("*", *map(get, s))) for s in subsets
                ]
                return combine_operands(AND, (make_expr("=", *pair) for pair in sides))
            case syntax.Conjunction():
                return combine_operands(AND, self._translate_children(node))
            case syntax.Implication(premise, conclusion):
                imply = partial(make_expr, "->", self._translate_node(premise))
                return imply(self._include_guards(self._translate_guarded(conclusion), imply))
            case syntax.Equivalence():
                return make_expr("<->", *self._translate_children(node))
        raise NotExportableError(f"a {type(node).__name__} has no Coq statement")

    def _translate_children(self, node: syntax.Node) -> list[Expr]:
        return [self._translate_node(child) for child in syntax.list_children(node)]

    def _translate_power(self, base: Expr, exponent: Expr) -> Expr:
        value = _evaluate_constant(exponent, {})
        if value is not None and value.denominator == 1 and abs(value) <= 10_000:
            self._add_guards(*[make_expr("<>", base, 0)] * (value < 0))
            return base ** int(value)
        at_zero = make_expr(AND, make_expr("=", base, 0), make_expr("<=", 0, exponent))
        below_zero = make_expr(AND, make_expr("<", base, 0), make_expr("integer", exponent))
        self._add_guards(make_expr(OR, make_expr("<", 0, base), at_zero, below_zero))
        return make_expr("power", base, exponent)

    def _translate_limit(self, node: syntax.Limit) -> Expr:
        """A declared variable also varies in the definitions. An index runs over the integers."""
        x, declared = make_variable(), self._variables.get(node.variable)
        body = self._translate_guarded(node.body, {node.variable: x})
        is_visible = declared and self._bindings[node.variable] == Guarded(declared)
        if declared and is_visible and (declared in self._integers or x not in self._integers):
            self._integers |= {x} if declared in self._integers else set()
            body = body.replace({declared: x})
        if isinstance(node.target, syntax.Infinity):
            name = "to_minus_infinity" if node.target.is_negative else "to_infinity"
            approach = make_expr(f"integers_{name}" if x in self._integers else name)
        else:
            approach = make_expr("to_point", self._translate_node(node.target))
        function = self._include_guards(
            body, lambda guard: make_expr("eventually_at", approach, bind_variable(x, guard))
        )
        self._add_guards(make_expr("converges", approach, function := bind_variable(x, function)))
        return make_expr("limit", approach, function)

    def _translate_derivative(self, body: Guarded, point: Expr) -> Expr:
        """Vary `point`: a variable, a defined name or an element. `body` must be defined nearby."""
        x, varied = make_variable(), point
        value = x
        if point.head == CALL:
            varied, *fixed = point.args
            indices = [make_variable() for _ in fixed]
            is_varied = combine_operands(
                AND, map(partial(make_expr, "="), indices, fixed, strict=True)
            )
            value = make_expr("if_then_else", is_varied, x, varied(*indices))
            value = reduce(
                lambda inner, index: bind_variable(index, inner), reversed(indices), value
            )
        general = body.replace({varied: value})
        nearby = [
            make_expr("locally", point, bind_variable(x, g)) for g in general.guards if x in g.free
        ]
        function = bind_variable(x, general.value)
        self._add_guards(*body.guards, *nearby, make_expr("ex_derive", function, point))
        return make_expr("Derive", function, point)


def _evaluate_constant(expr: Expr, values: Mapping[Expr, int]) -> Fraction | None:
    """Return the value of a rational expression in the variables `values`, or else None."""
    if expr.value is not None or expr in values:
        return Fraction(values.get(expr, expr.value or 0))
    if expr.head not in ("+", "-", "*", "/", "opp"):
        return None
    args = [value for arg in expr.args if (value := _evaluate_constant(arg, values)) is not None]
    if len(args) != len(expr.args) or (expr.head == "/" and not args[1]):
        return None
    operations = {"+": Fraction.__add__, "-": Fraction.__sub__, "*": Fraction.__mul__}
    return (
        -args[0]
        if expr.head == "opp"
        else reduce(operations.get(expr.head, Fraction.__truediv__), args)
    )


def _describe_event(event: syntax.Node | None) -> str:
    """Return words for an identifier. They have no effect on the meaning of a statement."""
    if isinstance(event, syntax.EventName):
        return event.name
    words: Iterable[str] = map(_describe_event, syntax.list_children(event)) if event else ["all"]
    joint = " or " if isinstance(event, syntax.Union) else " "
    return "~" * isinstance(event, syntax.Complement) + joint.join(words)
