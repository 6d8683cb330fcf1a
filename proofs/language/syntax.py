"""The syntax tree: one immutable class for each node, with no ambiguity left in it.

The parser has already used the declarations to tell `a(1 - a)` from `f(x)`, and `x_i` from a name.
It does not check that names are declared, or used with the right number of indices or arguments.
Nodes compare equal regardless of their locations.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

from oddsproof.common.errors import InputError

type BuiltinFunction = Literal[
    "ln", "exp", "sqrt", "abs", "logistic", "logit", "tanh", "min", "max"
]
type RelationOperator = Literal["=", "!=", "<", "<=", ">", ">="]
type Domain = Literal["real", "positive", "nonnegative", "probability", "integer", "binary"]

BUILTIN_FUNCTIONS = ("ln", "exp", "sqrt", "abs", "logistic", "logit", "tanh", "min", "max")
RESERVED_FUNCTIONS = ("ln", "log", "exp", "sqrt", "abs", "logistic", "logit")
RESERVED_WORDS = (*RESERVED_FUNCTIONS, "or", "and", "not", "given", "independent")
"""The only words that cannot be declared as names."""


class Location(NamedTuple):
    """A position in a source file. Both fields count from 1."""

    line: int
    column: int


@dataclass(frozen=True)
class Node:
    location: Location = field(default=Location(1, 1), kw_only=True, compare=False, repr=False)


class SourceError(InputError):
    """Bad input at a known location. The caller that knows the file name adds it."""

    def __init__(self, location: Location, cause: str) -> None:
        super().__init__(location, cause)
        self.location, self.cause = location, cause

    @classmethod
    def from_node(cls, node: Node, cause: str) -> Self:
        return cls(node.location, cause)


# Expressions, whose values are real numbers


@dataclass(frozen=True)
class Number(Node):
    """An unsigned decimal literal, such as `0.1` or `1e-12`. Its value is exact."""

    text: str


@dataclass(frozen=True)
class Name(Node):
    """A variable, a definition, a parameter or a bound variable. The innermost binding counts."""

    name: str


@dataclass(frozen=True)
class Element(Node):
    """`name[indices]`, of an indexed variable, an indexed definition or a recurrence."""

    name: str
    indices: tuple[Expression, ...]


@dataclass(frozen=True)
class Negation(Node):
    operand: Expression


@dataclass(frozen=True)
class Sum(Node):
    """`operators` has a `+` or `-` for each operand, and starts with `+`."""

    operators: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Product(Node):
    """`operators` has a `*` or `/` for each operand, and starts with `*`."""

    operators: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Power(Node):
    base: Expression
    exponent: Expression


@dataclass(frozen=True)
class Call(Node):
    """A built-in function. `min` and `max` have two or more arguments, and the others one."""

    function: BuiltinFunction
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Application(Node):
    """A function defined by `let`, or an unknown one."""

    name: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Conditional(Node):
    condition: Formula
    if_true: Expression
    if_false: Expression


@dataclass(frozen=True)
class Derivative(Node):
    body: Expression
    variable: Name | Element


@dataclass(frozen=True)
class Range(Node):
    """The integers from `lower` to `upper`, inclusive. No binder's scope includes its own range."""

    lower: Expression
    upper: Expression


@dataclass(frozen=True)
class IndexedSum(Node):
    variable: str
    range: Range
    body: Expression


@dataclass(frozen=True)
class IndexedProduct(Node):
    variable: str
    range: Range
    body: Expression


@dataclass(frozen=True)
class Infinity(Node):
    is_negative: bool = False


@dataclass(frozen=True)
class Limit(Node):
    variable: str
    target: Expression | Infinity
    body: Expression
    side: Literal["", "+", "-"] = ""
    """`+` for a limit from above, `-` from below, and empty for one from both sides."""


@dataclass(frozen=True)
class Probability(Node):
    event: Event
    condition: Event | None = None


@dataclass(frozen=True)
class Count(Node):
    """`N(event)`, or the total `N()` if `event` is None."""

    event: Event | None


type Expression = (
    Number | Name | Element | Negation | Sum | Product | Power | Call | Application | Conditional
    | Derivative | IndexedSum | IndexedProduct | Limit | Probability | Count
)  # fmt: skip

# Events


@dataclass(frozen=True)
class EventName(Node):
    name: str


@dataclass(frozen=True)
class Complement(Node):
    operand: Event


@dataclass(frozen=True)
class Intersection(Node):
    operands: tuple[Event, ...]


@dataclass(frozen=True)
class Union(Node):
    operands: tuple[Event, ...]


type Event = EventName | Complement | Intersection | Union

# Formulas, which are true or false


@dataclass(frozen=True)
class Relation(Node):
    operator: RelationOperator
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Independence(Node):
    """Mutual independence of two or more events, given `condition` unless that is None.

    `X ⊥ Y | Z` is parsed as a `Conjunction` of these, one for each value of Z.
    """

    events: tuple[Event, ...]
    condition: Event | None = None


@dataclass(frozen=True)
class Conjunction(Node):
    operands: tuple[Formula, ...]


@dataclass(frozen=True)
class Implication(Node):
    premise: Formula
    conclusion: Formula


@dataclass(frozen=True)
class Equivalence(Node):
    left: Formula
    right: Formula


@dataclass(frozen=True)
class ForAll(Node):
    variable: str
    range: Range
    body: Formula


type Formula = Relation | Independence | Conjunction | Implication | Equivalence | ForAll

# Statements


@dataclass(frozen=True)
class Statement(Node):
    """`text` is the source, less `let`, `assume` or `show`. Manuscripts add `label` and `cell`."""

    kind: ClassVar[str] = "let"
    text: str = field(default="", kw_only=True, compare=False)
    comment: str = field(default="", kw_only=True, compare=False)
    label: str | None = field(default=None, kw_only=True, compare=False)
    cell: int | None = field(default=None, kw_only=True, compare=False)


@dataclass(frozen=True)
class Comment(Statement):
    """A line with only a comment."""

    kind = "comment"


@dataclass(frozen=True)
class EventDeclaration(Statement):
    kind = "declare"
    events: tuple[EventName, ...]
    allows_zero_cells: bool = False


@dataclass(frozen=True)
class Variable(Node):
    """A declared name, with one range for each index."""

    name: str
    ranges: tuple[Range, ...] = ()


@dataclass(frozen=True)
class VariableDeclaration(Statement):
    kind = "declare"
    domain: Domain
    variables: tuple[Variable, ...]


@dataclass(frozen=True)
class IndexDeclaration(Statement):
    kind = "declare"
    names: tuple[Name, ...]
    range: Range


@dataclass(frozen=True)
class Definition(Statement):
    """`let name = body`. The location of every kind of definition is that of its name."""

    name: str
    body: Expression


@dataclass(frozen=True)
class EventDefinition(Statement):
    name: str
    body: Event


@dataclass(frozen=True)
class FunctionDefinition(Statement):
    name: str
    parameters: tuple[str, ...]
    body: Expression


@dataclass(frozen=True)
class IndexedDefinition(Statement):
    """`let name[parameters] = body`, where `body` does not refer to `name`."""

    name: str
    parameters: tuple[str, ...]
    body: Expression


@dataclass(frozen=True)
class RecurrenceBase(Statement):
    name: str
    index: int
    body: Expression


@dataclass(frozen=True)
class RecurrenceStep(Statement):
    """`let name[variable + offset] = body`. `offset` is 0 for `let V[t] = V[t - 1] + 1`."""

    name: str
    variable: str
    offset: int
    body: Expression


@dataclass(frozen=True)
class Assumption(Statement):
    """An `assume`, or one link of its chain."""

    kind = "assume"
    formula: Formula


@dataclass(frozen=True)
class Show(Statement):
    """One step. For a link of a chain, the location is that of its relation sign."""

    kind = "show"
    formula: Formula


def list_children(node: Node) -> list[Node]:
    """Return the nodes directly below `node`, in the order of its fields."""
    items = (value if type(value) is tuple else (value,) for value in vars(node).values())
    return [child for item in items for child in item if isinstance(child, Node)]


def map_children[T: Node](node: T, transform: Callable[[Any], Node]) -> T:
    """Return a copy of `node` with `transform` applied to each node directly below it."""

    def map_value(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(map_value, value))
        return transform(value) if isinstance(value, Node) else value

    return replace(node, **{key: map_value(value) for key, value in vars(node).items()})


def walk_tree(node: Node) -> Iterator[Node]:
    """Yield `node` and all its descendants, in preorder."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += reversed(list_children(node))
