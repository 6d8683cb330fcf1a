"""Sorts, bound variables, and the base class of the nodes that scalar arithmetic does not enter."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import Any, Self

from flint import fmpq

from oddsproof.proofs.trusted.cases import InvalidInferenceError, require
from oddsproof.proofs.trusted.terms import (
    ONE_TERM,
    Abs,
    Add,
    Multiply,
    Number,
    Opaque,
    Power,
    Substitution,
    Term,
    Variable,
    add,
    intern_node,
    iter_subterms,
    make_number,
    multiply,
)

type LinearForm = dict[Term, fmpq]
"""The coefficient of each non-linear subterm. The constant is the coefficient of ONE_TERM."""


class IntegerVariable(Variable):
    __slots__ = ()


class Array(Variable):
    """A function from integer indices to reals. It occurs only as the head of an `Element`."""

    __slots__ = ()


class IntegerArray(Array):
    __slots__ = ()


class NotIntegerError(InvalidInferenceError):
    """An index or a bound is not of the integer sort."""

    def __init__(self, term: Term) -> None:
        super().__init__("an index or a bound is not an integer")
        self.term = term


class Compound(Opaque):
    """A node whose children are `operands`. `tag` holds the fields that are not terms."""

    @classmethod
    def intern(cls, *operands: Term, tag: Any = None) -> Self:
        return intern_node(cls, (), (operands, tag))

    @property
    def operands(self) -> tuple[Any, ...]:
        return self.data[0]  # type: ignore[no-any-return]

    @property
    def tag(self) -> Any:
        return self.data[1]

    @property
    def is_integer(self) -> bool:
        return False

    @cached_property
    def height(self) -> int:
        """The nesting depth of the binders in this node."""
        depth = max((node.height for node in iter_compounds(self.operands)), default=0)
        return depth + isinstance(self, Lambda)

    def collect_free_variables(self) -> frozenset[Variable]:
        return frozenset().union(*[operand.variables for operand in self.operands])

    def __str__(self) -> str:
        from oddsproof.proofs.trusted.indexed import printing

        return printing.format_compound(self)

    def rebuild(self, *operands: Any) -> Term:
        """Return a node of this class with new operands, in canonical form."""
        return self.intern(*operands, tag=self.tag)

    def substitute(self, substitution: Substitution) -> Term:
        if not any(key.variables <= self.variables for key in substitution.replacements):
            return self
        return self.map_operands(substitution)

    def map_operands(self, function: Callable[[Term], Term]) -> Term:
        return self.rebuild(*map(function, self.operands))


class Lambda(Compound):
    """A function. Its parameters are named by its height, so alpha-equivalence is identity."""

    @property
    def parameters(self) -> tuple[Variable, ...]:
        return self.tag  # type: ignore[no-any-return]

    def collect_free_variables(self) -> frozenset[Variable]:
        return super().collect_free_variables().difference(self.parameters)

    def __call__(self, *arguments: Term) -> Any:
        for parameter, argument in zip(self.parameters, arguments, strict=True):
            if isinstance(parameter, IntegerVariable) and not is_integer(argument):
                raise NotIntegerError(argument)
        return Substitution(dict(zip(self.parameters, arguments, strict=True)))(self.operands[0])

    def open(self) -> tuple[list[Variable], Any]:
        """Return a fresh variable for each parameter, and the body in terms of them."""
        variables = [make_fresh_variable(type(parameter)) for parameter in self.parameters]
        return variables, self(*variables)

    def map_operands(self, function: Callable[[Term], Term]) -> Lambda:
        variables, body = self.open()
        return bind(variables, function(body))


_FRESH_NUMBERS = count()


def make_fresh_variable[T: Variable](sort: type[T]) -> T:
    return intern_node(sort, (), f"#fresh{next(_FRESH_NUMBERS)}")


def bind(variables: Sequence[Variable], body: Term) -> Lambda:
    """Return the function that maps `variables` to `body`."""
    height = 1 + max((node.height for node in iter_compounds([body])), default=0)
    parameters = tuple(
        intern_node(type(variable), (), f"#{height}.{i}") for i, variable in enumerate(variables)
    )
    require(body.variables.isdisjoint(parameters), "bind: a bound variable occurs free")
    rename = Substitution(dict(zip(variables, parameters, strict=True)))
    return Lambda.intern(rename(body), tag=parameters)


def make_function(
    get_body: Callable[[Variable], Term], sort: type[Variable] = IntegerVariable
) -> Lambda:
    variable = make_fresh_variable(sort)
    return bind([variable], get_body(variable))


def iter_compounds(terms: Iterable[Term]) -> Iterator[Compound]:
    """Yield the outermost compound nodes of `terms`."""
    return (node for node in iter_subterms(terms) if isinstance(node, Compound))


def iter_nested_compounds(terms: Iterable[Term]) -> Iterator[Compound]:
    """Yield all compound nodes, outermost first. Those under a binder have its parameters free."""
    visited: set[Term] = set()
    nodes = list(iter_compounds(terms))
    while nodes:
        visited.update(nodes)
        yield from nodes
        operands = (operand for node in nodes for operand in node.operands)
        nodes = [node for node in iter_compounds(operands) if node not in visited]


def is_integer(term: Term) -> bool:
    """Return whether the structure of `term` makes it an integer."""
    return all(map(_preserves_integers, iter_subterms([term])))


def _preserves_integers(node: Term) -> bool:
    match node:
        case Number():
            return bool(node.value.q == 1)
        case Power():
            return node.exponent >= 0
        case Compound():
            return node.is_integer
    return isinstance(node, IntegerVariable | Add | Multiply | Abs)


def get_linear_form(term: Term) -> LinearForm:
    form: LinearForm = {}
    scales = {term: fmpq(1)}
    for node in reversed(list(iter_subterms([term]))):  # Each shared subterm is visited once.
        if (scale := scales.get(node)) is None:
            continue
        if isinstance(node, Add):
            for arg in node.args:
                scales[arg] = scales.get(arg, 0) + scale
        elif isinstance(node, Multiply) and isinstance(constant := node.args[0], Number):
            totals, rest = scales if len(node.args) == 2 else form, multiply(*node.args[1:])
            totals[rest] = totals.get(rest, 0) + scale * constant.value
        elif isinstance(node, Number):
            form[ONE_TERM] = form.get(ONE_TERM, 0) + scale * node.value
        else:
            form[node] = form.get(node, 0) + scale
    return {node: coefficient for node, coefficient in form.items() if coefficient}


def canonicalize_integer(term: Term) -> Term:
    """Return an integer `term` as a sorted linear form, so that x[t + 1 - 1] is x[t]."""
    if isinstance(term, IntegerVariable):
        return term
    if not is_integer(term):
        raise NotIntegerError(term)
    summands = sorted(get_linear_form(term).items(), key=lambda item: _get_sort_key(item[0]))
    return add(*(make_number(coefficient) * node for node, coefficient in summands))


def _get_sort_key(term: Term) -> str:
    if isinstance(term, Compound):
        return f"~{type(term).__name__}{list(map(_get_sort_key, term.operands))}"
    return f"~{list(map(_get_sort_key, term.args))}" if term.args else str(term.data)
