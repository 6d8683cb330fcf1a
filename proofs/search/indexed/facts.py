"""Select and instantiate the facts of a context that bear on some terms."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import cast

from oddsproof.proofs.search.case_analysis import find_connected_variables
from oddsproof.proofs.search.indexed.context import FULL, LINEAR, Context
from oddsproof.proofs.trusted.indexed.binders import (
    Compound,
    IntegerVariable,
    canonicalize_integer,
    get_linear_form,
    is_integer,
    iter_nested_compounds,
)
from oddsproof.proofs.trusted.indexed.derivations import Derivation, Instantiate, Regroup, infer
from oddsproof.proofs.trusted.indexed.formulas import (
    Comparison,
    Disjunction,
    Ranged,
    Universal,
    list_conjuncts,
)
from oddsproof.proofs.trusted.indexed.operators import Element, LimitValue, Recurrence
from oddsproof.proofs.trusted.terms import Number, Term, collect_variables

_UNBOUNDED_NODES = Ranged | Recurrence | LimitValue
_INSTANTIATION_ROUNDS = 2


def get_term(fact: Derivation) -> Term:
    """Return the term of a derivation that concludes a comparison."""
    return fact.conclusion.operands[0]  # type: ignore[no-any-return]


def get_constant_difference(first: Term, second: Term) -> int | None:
    difference = canonicalize_integer(first - second)
    return int(difference.value) if isinstance(difference, Number) else None


def solve_for_index(term: Term, index: Term) -> Term | None:
    """Return the integer value of `index` at which `term` is zero, if its coefficient is +-1."""
    coefficient = get_linear_form(term).get(index, 0)
    if abs(coefficient) != 1 or not is_integer(term):
        return None
    value = canonicalize_integer(index - int(coefficient) * term)
    return None if index in value.variables else value


def is_closed(term: Term) -> bool:
    """Return whether a subterm has no variable that an enclosing node binds."""
    return not any(variable.name.startswith("#") for variable in term.variables)


def list_index_positions(terms: Iterable[Term]) -> list[tuple[object, Term]]:
    """Return each index of an element or a recurrence in `terms`, with a key for its position."""
    positions: list[tuple[object, Term]] = []
    for node in iter_nested_compounds(terms):
        if isinstance(node, Element):
            positions += [((node.operands[0], i), x) for i, x in enumerate(node.operands[1:])]
        elif isinstance(node, Recurrence):
            positions.append((node.operands[1:], node.index))
    return positions


def list_free_indices(terms: Iterable[Term]) -> list[Term]:
    return list(
        dict.fromkeys(index for _, index in list_index_positions(terms) if is_closed(index))
    )[:3]


@lru_cache(1024)
def _list_triggers(universal: Universal) -> list[tuple[object, Term]]:
    (parameter,) = universal.function.parameters
    positions = list_index_positions(universal.function.operands)
    return [(key, index) for key, index in positions if parameter in index.variables]


def _instantiate(context: Context, fact: Derivation, index: Term) -> list[Derivation]:
    universal = cast("Universal", fact.conclusion)
    if not (in_range := context.prove(universal.contains(index), LINEAR)):
        return []
    instance = infer(Instantiate(index), fact, in_range)
    parts = list_conjuncts(instance.conclusion)
    return [instance] if len(parts) == 1 else [infer(Regroup(part), instance) for part in parts]


def list_instances(context: Context, terms: Sequence[Term]) -> list[Derivation]:
    """Instantiate each universal fact at the indices that match those in `terms`."""
    positions = dict.fromkeys(p for p in list_index_positions(terms) if is_closed(p[1]))
    variables = collect_variables(terms)
    pending = [fact for formula, fact in context.facts.items() if isinstance(formula, Universal)]
    instances: list[Derivation] = []
    for fact in pending:  # The list grows with the instances of nested quantifiers.
        universal = cast("Universal", fact.conclusion)
        (parameter,), triggers = universal.function.parameters, _list_triggers(universal)
        indices = [
            solve_for_index(pattern - index, parameter)
            for key, pattern in triggers
            for other_key, index in positions
            if key == other_key
        ]
        if not triggers:
            indices += [x for x in variables if isinstance(x, IntegerVariable)]
        for index in dict.fromkeys(x for x in indices if x and is_closed(x)):
            key = "instance", universal, index
            for part in context.memoize(key, partial(_instantiate, context, fact, index)) or ():
                (pending if isinstance(part.conclusion, Universal) else instances).append(part)
    return instances


@lru_cache(4096)
def _get_real_leaves(formula: Term) -> frozenset[Term]:
    return frozenset(x for x in formula.variables if not isinstance(x, IntegerVariable))


@lru_cache(4096)
def _list_unbounded_nodes(term: Term) -> list[Compound]:
    return [node for node in iter_nested_compounds([term]) if isinstance(node, _UNBOUNDED_NODES)]


def select_facts(context: Context, terms: Sequence[Term], effort: int) -> list[Derivation]:
    """Return the comparisons and disjunctions that are connected to `terms`.

    Below FULL effort, a fact may have only sums that are no larger than those of `terms`. That ends
    the recursion from a sum to its summand.
    """
    variables = frozenset(collect_variables(terms))
    height = max((n.height for term in terms for n in _list_unbounded_nodes(term)), default=0)

    def is_eligible(fact: Derivation) -> bool:
        return isinstance(fact.conclusion, Comparison | Disjunction) and (
            effort >= FULL
            or all(
                node.height <= height and _get_real_leaves(node) <= variables
                for node in _list_unbounded_nodes(fact.conclusion)
            )
        )

    has_real_leaf = any(map(_get_real_leaves, terms))
    links_integers = effort >= FULL and not has_real_leaf
    candidates = {f: fact for f, fact in context.facts.items() if is_eligible(fact)}
    selected: list[Derivation] = []
    for _ in range(_INSTANTIATION_ROUNDS):
        sources = [*terms, *(fact.conclusion for fact in selected)]
        instances = filter(is_eligible, list_instances(context, sources))
        candidates |= {fact.conclusion: fact for fact in instances}
        # An integer links only the facts without a real leaf, or n would link all of them.
        leaves = {
            f: (not links_integers and _get_real_leaves(f)) or f.variables for f in candidates
        }
        reached = find_connected_variables(list(leaves.values()), variables)
        reached.update(
            collect_variables(f for f in candidates if not reached.isdisjoint(leaves[f]))
        )
        reached = find_connected_variables(list(leaves.values()), reached)
        selected = [fact for f, fact in candidates.items() if leaves[f] <= reached]
    return selected
