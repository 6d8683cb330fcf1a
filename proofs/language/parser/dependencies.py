"""Track the names that definitions use, so that a bound name never has two meanings in one body."""

from collections.abc import Iterator, Set

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.parser.tokens import TokenStream

type Reference = syntax.Name | syntax.Element | syntax.Application


def find_dependencies(
    stream: TokenStream, node: syntax.Node, bound_names: Set[str] = frozenset()
) -> set[str]:
    """Return the free names of `node`, and those of the definitions that it uses."""
    names: set[str] = set()
    for reference, inner_names in _iter_references(node, bound_names):
        names |= ({reference.name} | _get_inherited(stream, reference, inner_names)) - inner_names
    return names


def find_capture(
    stream: TokenStream, body: syntax.Node, variable: str, bound_names: Set[str] = frozenset()
) -> Reference | None:
    """Return a reference in `body` to a definition that uses the outer meaning of `variable`."""
    for reference, inner_names in _iter_references(body, frozenset()):
        inherited = _get_inherited(stream, reference, {variable, *bound_names, *inner_names})
        if variable in inherited - inner_names:
            return reference
    return None


def refuse_capture(stream: TokenStream, body: syntax.Node, *variables: str) -> None:
    """Raise SourceError if it is unclear whether binding `variables` reaches into a definition."""
    for variable in variables:
        if reference := find_capture(stream, body, variable, set(variables)):
            cause = (
                f"`{variable}` is bound here, but `{reference.name}` is defined with the outer "
                f"`{variable}`; rename one, or make `{variable}` a parameter of `{reference.name}`"
            )
            raise syntax.SourceError.from_node(reference, cause)


def refuse_limit_capture(stream: TokenStream, limit: syntax.Limit) -> syntax.Limit:
    """Return `limit`, unless it is over a name that cannot vary inside the definitions it uses."""
    symbol = stream.symbols.get(limit.variable)
    if symbol and (symbol.is_definition or symbol.is_bound):
        refuse_capture(stream, limit.body, limit.variable)
    return limit


def _get_inherited(stream: TokenStream, reference: Reference, bound_names: Set[str]) -> set[str]:
    symbol = None if reference.name in bound_names else stream.symbols.get(reference.name)
    return set(symbol.dependencies if symbol else ())


def _iter_references(
    root: syntax.Node, bound_names: Set[str]
) -> Iterator[tuple[Reference, Set[str]]]:
    """Yield each reference in `root`, with the names that are bound at it."""
    stack = [(root, bound_names)]
    while stack:
        node, names = stack.pop()
        children = syntax.list_children(node)
        match node:
            case syntax.Name() | syntax.Element() | syntax.Application():
                yield node, names
            case syntax.IndexedSum() | syntax.IndexedProduct() | syntax.ForAll() | syntax.Limit():
                stack.append((children.pop(), {node.variable, *names}))
        stack += [(child, names) for child in reversed(children)]
