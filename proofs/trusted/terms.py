"""Real-valued terms as a hash-consed graph, with their domain conditions and derivatives.

`Term` is a closed union with one class for each node. Structurally equal terms are the same object,
so compare them with `is`. Build them with the functions and operators of this module, which fold
constants and cancel nothing: p/p still requires p != 0.
"""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, assert_never
from weakref import WeakValueDictionary

from flint import fmpq

# A set of signs is a bit mask.
NEGATIVE, ZERO, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = 3, 5, 6, 7
RELATIONS = {
    "<": NEGATIVE,
    "=": ZERO,
    ">": POSITIVE,
    "<=": NONPOSITIVE,
    "!=": NONZERO,
    ">=": NONNEGATIVE,
}

MAX_NUMBER_BITS = 1_000_000


class ExpressionTooLargeError(Exception):
    """An expression exceeds a size limit."""


class _Node:
    __slots__ = ("__weakref__", "args", "data", "variables")
    args: tuple[Term, ...]
    data: Any
    """The fields other than `args`, which subclasses expose by name."""
    variables: frozenset[Variable]
    """The free variables."""

    def __reduce__(self) -> tuple[Any, ...]:
        return intern_node, (type(self), self.args, self.data)

    def collect_free_variables(self) -> frozenset[Variable]:
        return frozenset().union(*[arg.variables for arg in self.args])

    def __add__(self: Any, other: Term | int) -> Term:
        return add(self, _to_term(other))

    def __radd__(self: Any, other: int) -> Term:
        return add(make_number(other), self)

    def __neg__(self: Any) -> Term:
        return multiply(_MINUS_ONE_TERM, self)

    def __sub__(self: Any, other: Term | int) -> Term:
        return add(self, -_to_term(other))

    def __rsub__(self, other: int) -> Term:
        return add(make_number(other), -self)

    def __mul__(self: Any, other: Term | int) -> Term:
        return multiply(self, _to_term(other))

    def __rmul__(self: Any, other: int) -> Term:
        return multiply(make_number(other), self)

    def __truediv__(self: Any, other: Term | int) -> Term:
        return multiply(self, _to_term(other) ** -1)

    def __rtruediv__(self, other: int) -> Term:
        return multiply(make_number(other), self**-1)

    def __pow__(self: Any, exponent: int) -> Term:
        return raise_to_power(self, exponent)


class Number(_Node):
    """A rational constant."""

    __slots__ = ()

    @property
    def value(self) -> fmpq:
        return self.data  # type: ignore[no-any-return]


class Variable(_Node):
    __slots__ = ()

    @property
    def name(self) -> str:
        return self.data  # type: ignore[no-any-return]

    def collect_free_variables(self) -> frozenset[Variable]:
        return frozenset([self])


class Add(_Node):
    """The sum of two or more `args`. At most one is a Number, and it is the last."""

    __slots__ = ()


class Multiply(_Node):
    """The product of two or more `args`. At most one is a Number, and it is the first."""

    __slots__ = ()


class Power(_Node):
    """`args[0]` raised to a constant integer. Division is the exponent -1."""

    __slots__ = ()

    @property
    def exponent(self) -> int:
        return self.data  # type: ignore[no-any-return]


class Log(_Node):
    """The natural logarithm of `args[0]`."""

    __slots__ = ()


class Exp(_Node):
    __slots__ = ()


class Abs(_Node):
    __slots__ = ()


class Sqrt(_Node):
    __slots__ = ()


class Opaque(_Node):
    """Base class of the nodes that scalar arithmetic treats as unknown reals, such as sums.

    Their `args` are empty, so that a traversal never crosses a binder.
    """

    __slots__ = ()

    def substitute(self, substitution: Substitution) -> Term:
        raise NotImplementedError


type Term = Number | Variable | Add | Multiply | Power | Log | Exp | Abs | Sqrt | Opaque


class Constraint(NamedTuple):
    """`term` is defined, and its sign is in the mask `signs`."""

    term: Term
    signs: int

    def negate(self) -> Constraint:
        return Constraint(self.term, ANY & ~self.signs)


_INTERNED_NODES: WeakValueDictionary[object, Any] = WeakValueDictionary()


def intern_node[T: _Node](node_class: type[T], args: tuple[Term, ...], data: Any = None) -> T:
    """Return the unique node with these fields, without constant folding."""
    key = (node_class, args, (int(data.p), int(data.q)) if node_class is Number else data)
    node: T | None = _INTERNED_NODES.get(key)
    if node is None:
        node = _INTERNED_NODES[key] = node_class()
        node.args, node.data = args, data
        node.variables = node.collect_free_variables()
    return node


def make_number(value: int | fmpq) -> Number:
    if (exact := fmpq(value)).height_bits() > MAX_NUMBER_BITS:
        raise ExpressionTooLargeError
    return intern_node(Number, (), exact)


def make_variable(name: str) -> Variable:
    return intern_node(Variable, (), name)


def _to_term(value: Term | int) -> Term:
    return make_number(value) if isinstance(value, int) else value


def add(*terms: Term) -> Term:
    args: list[Term] = [term for term in terms if type(term) is not Number]
    constant = sum([term.data for term in terms if type(term) is Number], 0)
    if constant != 0 or not args:
        args.append(make_number(constant))
    return args[0] if len(args) == 1 else intern_node(Add, tuple(args))


def multiply(*terms: Term) -> Term:
    constant, args = 1, []
    for term in terms:
        if type(term) is Number:
            constant *= term.data
        else:
            args.append(term)
    if constant != 1 or not args:
        args.insert(0, make_number(constant))
    return args[0] if len(args) == 1 else intern_node(Multiply, tuple(args))


def raise_to_power(base: Term, exponent: int) -> Term:
    if exponent == 1:
        return base
    if isinstance(base, Number) and (base.value != 0 or exponent >= 0):
        if (base.value.height_bits() - 1) * abs(exponent) > MAX_NUMBER_BITS:
            raise ExpressionTooLargeError
        return make_number(base.value**exponent)
    return intern_node(Power, (base,), exponent)


def ln(term: Term) -> Term:
    return ZERO_TERM if term is ONE_TERM else intern_node(Log, (term,))


def exp(term: Term) -> Term:
    return ONE_TERM if term is ZERO_TERM else intern_node(Exp, (term,))


def absolute(term: Term) -> Term:
    return make_number(abs(term.value)) if isinstance(term, Number) else intern_node(Abs, (term,))


def sqrt(term: Term) -> Term:
    return term if term in (ZERO_TERM, ONE_TERM) else intern_node(Sqrt, (term,))


ZERO_TERM, ONE_TERM, _MINUS_ONE_TERM = make_number(0), make_number(1), make_number(-1)


def replace_args(node: Term, args: tuple[Term, ...]) -> Term:
    """Return a node of the same class with new `args`, folding constants."""
    match node:
        case Add():
            return add(*args)
        case Multiply():
            return multiply(*args)
        case Power():
            return args[0] ** node.exponent
        case Log():
            return ln(*args)
        case Exp():
            return exp(*args)
        case Abs():
            return absolute(*args)
        case Sqrt():
            return sqrt(*args)
        case Number() | Variable() | Opaque():
            return node
    assert_never(node)


def iter_subterms(terms: Iterable[Term], skipped: Container[Term] = ()) -> Iterator[Term]:
    """Yield each distinct subterm in post-order, without entering those in `skipped`."""
    visited: set[Term] = set()
    stack: list[tuple[Term, Iterator[Term]]] = []
    pending = iter(terms)
    while True:
        for term in pending:
            if term not in visited and term not in skipped:
                visited.add(term)
                if term.args:
                    stack.append((term, pending))
                    pending = iter(term.args)
                    break
                yield term
        else:
            if not stack:
                return
            term, pending = stack.pop()
            yield term


def sort_variables(variables: Iterable[Variable]) -> list[Variable]:
    """Sort by name. Sets of terms iterate by address, which differs between runs."""
    return sorted(variables, key=lambda variable: variable.name)


def collect_variables(terms: Iterable[Term]) -> list[Variable]:
    return sort_variables(frozenset().union(*(term.variables for term in terms)))


class Substitution:
    """A simultaneous, capture-avoiding replacement of subterms."""

    def __init__[Key: Term](self, replacements: Mapping[Key, Term]) -> None:
        self.replacements: dict[Term, Term] = dict(replacements.items())
        self._cache = dict(self.replacements)

    def __call__(self, term: Term) -> Term:
        cache = self._cache
        if term in cache:
            return cache[term]
        for node in iter_subterms([term], cache):
            if node.args:
                args = tuple([cache[arg] for arg in node.args])
                cache[node] = node if args == node.args else replace_args(node, args)
            else:
                cache[node] = node.substitute(self) if isinstance(node, Opaque) else node
        return cache[term]


def iter_conditions(term: Term, smooth_in: Term | None = None) -> Iterator[Constraint]:
    """Yield the conditions for `term` to be defined, innermost first.

    With `smooth_in`, they also make it differentiable in that variable.
    """
    for node in iter_subterms([term]):
        if not node.args or type(node) in (Add, Multiply):
            continue
        varies = smooth_in in node.variables
        if isinstance(node, Log) or (isinstance(node, Sqrt) and varies):
            yield Constraint(node.args[0], POSITIVE)
        elif isinstance(node, Sqrt):
            yield Constraint(node.args[0], NONNEGATIVE)
        elif (isinstance(node, Power) and node.exponent < 0) or (isinstance(node, Abs) and varies):
            yield Constraint(node.args[0], NONZERO)


def differentiate(term: Term, variable: Term) -> Term:
    """Return the partial derivative, valid where `iter_conditions(term, variable)` hold."""
    return apply_chain_rule(term, {variable: ONE_TERM})


def apply_chain_rule(term: Term, leaf_derivatives: Mapping[Term, Term]) -> Term:
    """Return the derivative of `term`. Leaves missing from `leaf_derivatives` are constant."""
    derivatives = dict(leaf_derivatives)
    for node in iter_subterms([term], derivatives):
        varying = [i for i, arg in enumerate(node.args) if derivatives[arg] is not ZERO_TERM]
        if isinstance(node, Power) and node.exponent == 0:
            varying = []
        derivatives[node] = add(
            *(_differentiate_node(node, i) * derivatives[node.args[i]] for i in varying)
        )
    return derivatives[term]


def _differentiate_node(node: Term, index: int) -> Term:
    """Return the derivative of `node` with respect to `node.args[index]`."""
    argument = node.args[index]
    match node:
        case Add():
            return ONE_TERM
        case Multiply():
            return multiply(*node.args[:index], *node.args[index + 1 :])
        case Power():
            return node.exponent * argument ** (node.exponent - 1)
        case Log():
            return 1 / argument
        case Exp():
            return node
        case Abs():
            return argument / node
        case Sqrt():
            return 1 / (2 * node)
        case Number() | Variable() | Opaque():
            return ZERO_TERM
    assert_never(node)
