"""The declarations, definitions and assumptions of one file, in order."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple, assert_never, cast

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.elaboration.events import EventTable
from oddsproof.proofs.language.elaboration.expressions import Binding, Elaborator
from oddsproof.proofs.language.elaboration.partial_derivatives import check_independent_variables
from oddsproof.proofs.language.elaboration.recurrences import define_recurrence
from oddsproof.proofs.language.syntax import SourceError
from oddsproof.proofs.trusted.indexed.assertions import Assertion, Condition, ConditionalTerm
from oddsproof.proofs.trusted.indexed.binders import (
    Array,
    IntegerArray,
    IntegerVariable,
    bind,
    iter_nested_compounds,
    make_fresh_variable,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    Comparison,
    Formula,
    Universal,
    compare,
    conjoin,
    is_between,
    list_conjuncts,
)
from oddsproof.proofs.trusted.indexed.operators import make_element
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    ONE_TERM,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Add,
    Multiply,
    Term,
    Variable,
    collect_variables,
    intern_node,
    iter_subterms,
    multiply,
)

MAX_ARRAY_RANK = 4
MAX_FUNCTION_SIZE = 10_000


class Declaration(NamedTuple):
    """A variable, with the bounds of each index if it is an array."""

    variable: Variable
    ranges: tuple[tuple[Term, Term], ...] = ()


class Scope:
    """`statements` are needed in advance only for their events, which share one table."""

    def __init__(self, statements: Iterable[syntax.Statement]) -> None:
        self.table = EventTable(statements)
        self.elaborator = Elaborator(self.table)
        self.declarations: list[Declaration] = []
        self.domain: list[Formula] = []
        self._equations: list[tuple[syntax.Statement, Term, Term]] = []
        self._lines: dict[str, int] = {}
        self.last_index_location = syntax.Location(1, 1)

    def assume(self, statement: syntax.Assumption) -> list[Assertion]:
        """Return the conjuncts of an assumption."""
        self.elaborator.variations = []
        assertions = self.elaborator.list_assertions(statement.formula)
        if not self.elaborator.variations:  # An equation on a diff or a limit selects a point.
            for assertion in assertions:
                sides = _match_equation(assertion)
                self._equations += [(statement, *sides)] if sides else []
        return assertions

    def elaborate_step(self, formula: syntax.Formula) -> Assertion:
        self.elaborator.variations = []
        first, *others = parts = self.elaborator.list_assertions(formula)
        for use in self.elaborator.variations:
            check_independent_variables(use, self._equations)
        if not others:
            return first
        conditions = dict.fromkeys(condition for part in parts for condition in part.conditions)
        return Assertion(tuple(conditions), conjoin(*(part.formula for part in parts)))

    def declare(self, statement: syntax.Statement) -> None:
        """Add a declaration or a definition."""
        elaborator = self.elaborator
        elaborator.variations = []
        match statement:
            case syntax.EventDeclaration(events):
                if not elaborator.events:
                    self.declarations += map(Declaration, self.table.cells)
                    self.domain += self.table.list_domain(self.table.allows_zero_cells)
                for event in events:
                    self._reserve_name(event, event.name)
                    elaborator.events[event.name] = self.table.select_cells(event.name)
            case syntax.VariableDeclaration(domain, variables):
                for variable in variables:
                    self._declare_variable(variable, domain)
            case syntax.IndexDeclaration(names, bounds):
                lower, upper = self._translate_range(bounds)
                self.last_index_location = statement.location
                for node in names:
                    self._declare_variable(
                        syntax.Variable(node.name, location=node.location), "integer"
                    )
                    self.domain.append(is_between(lower, self.declarations[-1].variable, upper))
            case syntax.EventDefinition(name, event):
                cells = elaborator.translate_event(event)
                self._reserve_name(statement, name)
                elaborator.events[name] = cells
            case syntax.Definition(name, body):
                self._define(statement, name, Binding(elaborator.isolate(body)))
            case syntax.FunctionDefinition() | syntax.IndexedDefinition():
                self._define_function(statement)
            case syntax.RecurrenceBase(name, index):
                bases = elaborator.bases.setdefault(name, [])
                if not bases:
                    self._reserve_name(statement, name)
                elif index != bases[-1].index + 1:
                    message = f"the next base value of `{name}` is {name}[{bases[-1].index + 1}]"
                    raise SourceError.from_node(statement, message)
                elaborator.isolate(statement.body)  # Reports an error in it before any later one.
                bases.append(statement)
            case syntax.RecurrenceStep(name):
                if name not in elaborator.bases:
                    self._reserve_name(statement, name)
                    message = f"`{name}` needs a base above this line, as in `let {name}[0] = 0`"
                    raise SourceError.from_node(statement, message)
                binding = define_recurrence(elaborator, elaborator.bases.pop(name), statement)
                elaborator.bindings[name] = binding._replace(
                    variations=tuple(elaborator.variations)
                )

    def _reserve_name(self, node: syntax.Node, name: str) -> None:
        if line := self._lines.get(name):
            raise SourceError.from_node(node, f"`{name}` already has a meaning, from line {line}")
        self._lines[name] = node.location.line

    def _define(self, node: syntax.Node, name: str, binding: Binding) -> None:
        self._reserve_name(node, name)
        variations = tuple(dict.fromkeys(self.elaborator.variations))
        self.elaborator.bindings[name] = binding._replace(variations=variations)

    def _define_function(self, node: syntax.FunctionDefinition | syntax.IndexedDefinition) -> None:
        is_indexed = isinstance(node, syntax.IndexedDefinition)
        sort = IntegerVariable if is_indexed else Variable
        parameters = {name: make_fresh_variable(sort) for name in node.parameters}
        if len(parameters) != len(node.parameters):
            raise SourceError.from_node(node, f"`{node.name}` has two parameters of one name")
        value = self.elaborator.isolate_with_sorts(node.body, parameters)
        operands = (
            x for compound in iter_nested_compounds([value.term]) for x in compound.operands
        )
        if sum(1 for _ in iter_subterms([value.term, *operands])) > MAX_FUNCTION_SIZE:
            message = f"a function may have at most {MAX_FUNCTION_SIZE:,} operations, written out"
            raise SourceError.from_node(node, message)
        self._define(node, node.name, Binding(value, tuple(parameters.values()), is_indexed))

    def _translate_range(self, node: syntax.Range) -> tuple[Term, Term]:
        self.elaborator.conditions = {}
        lower, upper = map(self.elaborator.translate_integer, (node.lower, node.upper))
        if self.elaborator.conditions:
            raise SourceError.from_node(node, "the bounds of a declaration must always be defined")
        return lower, upper

    def _declare_variable(self, node: syntax.Variable, domain: syntax.Domain) -> None:
        if len(node.ranges) > MAX_ARRAY_RANK:
            raise SourceError.from_node(
                node, f"a variable may have at most {MAX_ARRAY_RANK} indices"
            )
        ranges = tuple(map(self._translate_range, node.ranges))
        sorts = (
            (IntegerVariable, IntegerArray)
            if domain in ("integer", "binary")
            else (Variable, Array)
        )
        variable = intern_node(sorts[bool(ranges)], (), node.name)
        indices = tuple(make_fresh_variable(IntegerVariable) for _ in ranges)
        value = make_element(cast("Array", variable), *indices) if ranges else variable
        formula, conditions = conjoin(*_list_domain_constraints(value, domain)), []
        for index, (lower, upper) in reversed([*zip(indices, ranges, strict=True)]):
            formula = Universal.build(lower, upper, bind([index], formula))
            message = f"an index of `{node.name}` is outside its range"
            conditions.append(Condition(is_between(lower, index, upper), message))
        binding = Binding(ConditionalTerm(value, tuple(conditions)), indices, bool(ranges))
        self._define(node, node.name, binding)
        self.elaborator.array_bounds[variable] = frozenset(collect_variables(chain(*ranges)))
        self.declarations.append(Declaration(variable, ranges))
        self.domain += list_conjuncts(formula)


def _list_domain_constraints(x: Term, domain: syntax.Domain) -> list[Formula]:
    match domain:
        case "real" | "integer":
            return []
        case "positive" | "nonnegative":
            return [compare(x, POSITIVE if domain == "positive" else NONNEGATIVE)]
        case "probability":
            return [compare(x, POSITIVE), compare(1 - x, POSITIVE)]
        case "binary":
            return [
                compare(x, NONNEGATIVE),
                compare(1 - x, NONNEGATIVE),
                compare(x * (1 - x), ZERO),
            ]
    assert_never(domain)


def _match_equation(assertion: Assertion) -> tuple[Term, Term] | None:
    """Return the two sides of an equation, which may be under `for`."""
    formula = assertion.formula
    while isinstance(formula, Universal):
        formula = formula.function.operands[0]
    if not isinstance(formula, Comparison) or formula.tag != ZERO:
        return None
    term = formula.constraint.term
    if isinstance(term, Add) and len(term.args) == 2:
        left, right = term.args
        is_negated = isinstance(right, Multiply) and right.args[0] is -ONE_TERM
        return left, multiply(*right.args[1:]) if is_negated else -right
    return term, ZERO_TERM
