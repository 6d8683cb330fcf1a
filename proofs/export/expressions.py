"""Coq terms as a hash-consed graph, and their text. This module is trusted.

One class represents reals, propositions and proofs. Equal terms are the same object, also up to the
names of the variables that `bind_variable` binds.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import count

BINDERS = {"fun": " =>", "forall": ",", "exists": ","}
RELATIONS = ("=", "<>", "<", "<=", ">", ">=")
AND, OR = "/\\", "\\/"
GROUP = "()"
"""Prints as its argument. It marks a subterm that arithmetic treats as one atom."""
CALL = "@"
"""Applies its first argument to the others."""

# Coq's precedence levels. A smaller level binds tighter.
_INFIX_LEVELS = {"^": 30, "*": 40, "/": 40, "+": 50, "-": 50, AND: 80, OR: 85, "<->": 95, "->": 99}
_INFIX_LEVELS |= dict.fromkeys(RELATIONS, 70)
_PREFIXES = {"opp": ("-", 35), "inv": ("/", 35), "~": ("~", 75)}
_APPLICATION_LEVEL, _BINDER_LEVEL = 10, 200
_SERIAL_NUMBERS = count()


class NotExportableError(Exception):
    """A step has no Coq statement, or its certificate has no translation."""


class Expr:
    """`head` applied to `args`. An integer literal has a `value`, and a variable has a `sort`."""

    __slots__ = ("args", "free", "head", "height", "serial", "sort", "value")

    def __init__(self, head: str, args: tuple[Expr, ...] = (), sort: Expr | None = None) -> None:
        self.head, self.args, self.sort, self.serial = head, args, sort, next(_SERIAL_NUMBERS)
        self.value: int | None = None
        self.height: int = max([arg.height for arg in args], default=0) + (head in BINDERS)
        self.free: frozenset[Expr] = frozenset().union(*[arg.free for arg in args])
        if sort:
            self.free = sort.free | {self}
        elif head in BINDERS:
            self.free -= {args[0]}

    def __add__(self, other: Expr | int) -> Expr:
        return make_expr("+", self, other)

    def __sub__(self, other: Expr | int) -> Expr:
        return make_expr("-", self, other)

    def __mul__(self, other: Expr | int) -> Expr:
        return make_expr("*", self, other)

    def __truediv__(self, other: Expr | int) -> Expr:
        return make_expr("/", self, other)

    def __neg__(self) -> Expr:
        return make_expr("opp", self)

    def __pow__(self, exponent: int) -> Expr:
        power = make_expr("^", self, make_natural(abs(exponent))) if abs(exponent) != 1 else self
        return power if exponent >= 0 else make_expr("inv", power)

    def __call__(self, *arguments: Expr) -> Expr:
        """Apply this function, reducing it if it is a `fun`."""
        if self.head != "fun" or not arguments:
            return make_expr(CALL, self, *arguments) if arguments else self
        return replace_subterms(self.args[1], {self.args[0]: arguments[0]})(*arguments[1:])

    def __repr__(self) -> str:
        return format_expr(self, {})


_INTERNED: dict[tuple[str, tuple[Expr, ...]], Expr] = {}
_BOUND_VARIABLES: dict[int, Expr] = {}


def make_expr(head: str, *args: Expr | int) -> Expr:
    key = head, tuple([make_integer(arg) if isinstance(arg, int) else arg for arg in args])
    return _INTERNED.get(key) or _INTERNED.setdefault(key, Expr(*key))


def make_integer(value: int) -> Expr:
    literal = make_expr(str(value) if value >= 0 else f"({value})")
    literal.value = value
    return literal


def make_natural(value: int) -> Expr:
    literal = make_expr(f"{value}%nat")
    literal.value = value
    return literal


def make_rational(value: Fraction) -> Expr:
    numerator = make_integer(value.numerator)
    return numerator if value.denominator == 1 else numerator / value.denominator


REAL, TRUE, FALSE, ZERO, ONE = (
    make_expr("R"),
    make_expr("True"),
    make_expr("False"),
    *map(make_integer, (0, 1)),
)


def combine_operands(head: str, args: Iterable[Expr]) -> Expr:
    """Return the sum, product, conjunction or disjunction of any number of `args`."""
    parts = list(args) or [{"+": ZERO, "*": ONE, AND: TRUE, OR: FALSE}[head]]
    return parts[0] if len(parts) == 1 else make_expr(head, *parts)


def make_variable(name: str = "", sort: Expr = REAL) -> Expr:
    """Return a new variable. The caller keeps a nonempty `name` unique."""
    return Expr(name or f"x{next(_SERIAL_NUMBERS)}", sort=sort)


def bind_variable(variable: Expr, body: Expr) -> Expr:
    """Return `fun variable => body`. The parameter is named by the nesting depth of `body`."""
    if body.height not in _BOUND_VARIABLES:
        _BOUND_VARIABLES[body.height] = make_variable(f"i{body.height + 1}")
    parameter = _BOUND_VARIABLES[body.height]
    return make_expr("fun", parameter, replace_subterms(body, {variable: parameter}))


def make_function(get_body: Callable[[Expr], Expr]) -> Expr:
    variable = make_variable()
    return bind_variable(variable, get_body(variable))


def replace_subterms(expr: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    """Replace subterms simultaneously. A replaced function is reduced where it is applied."""
    results = dict(replacements)

    def visit(node: Expr) -> Expr:
        if node not in results:
            if not node.args or not any(old.free <= node.free for old in replacements):
                results[node] = node
            elif node.head == "fun":
                results[node] = make_function(lambda variable: visit(node(variable)))
            else:
                args = [visit(arg) for arg in node.args]
                results[node] = (
                    args[0](*args[1:]) if node.head == CALL else make_expr(node.head, *args)
                )
        return results[node]

    return visit(expr)


def iter_nodes(root: Expr, is_skipped: Callable[[Expr], bool] = lambda _: False) -> Iterator[Expr]:
    """Yield each distinct subterm in post-order, without entering the skipped ones."""
    visited, stack = set[Expr](), [(root, False)]
    while stack:
        node, is_expanded = stack.pop()
        if is_expanded:
            yield node
        elif node not in visited and not is_skipped(node):
            visited.add(node)
            stack += [(node, True), *[(arg, False) for arg in reversed(node.args)]]


def format_expr(expr: Expr, names: Mapping[Expr, str], max_level: int = _BINDER_LEVEL) -> str:
    """Return the text of `expr`, with each subterm in `names` abbreviated."""

    def format_arg(arg: Expr, level: int) -> str:
        return names.get(arg) or format_expr(arg, names, level)

    return format_node(expr, format_arg, max_level)


def format_node(expr: Expr, format_arg: Callable[[Expr, int], str], max_level: int) -> str:
    """Return the text of `expr`, in parentheses if its precedence level exceeds `max_level`."""
    head, args = expr.head, expr.args
    if not args:
        return head
    if head == GROUP:
        return format_arg(args[0], max_level)
    if head in BINDERS:
        assert args[0].sort
        level, sort = _BINDER_LEVEL, format_arg(args[0].sort, _BINDER_LEVEL)
        text = f"{head} {args[0].head} : {sort}{BINDERS[head]} {format_arg(args[1], level)}"
    elif head in _PREFIXES:
        symbol, level = _PREFIXES[head]
        text = f"{symbol} {format_arg(args[0], _APPLICATION_LEVEL)}"
    elif level := _INFIX_LEVELS.get(head, 0):
        levels = [level if head in "+-*/" else level - 1] + [level - 1] * (len(args) - 1)
        parts = list(map(format_arg, args, levels, strict=True))
        text = f" {head} ".join(parts).removesuffix("%nat")
    else:
        level, parts = _APPLICATION_LEVEL, [format_arg(arg, 0) for arg in args]
        text = " ".join(parts if head == CALL else [head, *parts])
    return f"({text})" if level > max_level else text
