"""Abstraction: replace the subterms that several relations share by variables.

This lets a step use earlier steps at a cost independent of the size of their formulas.
"""

from collections import Counter
from collections.abc import Sequence

from oddsproof.proofs.search.case_analysis import find_connected_variables, generate_fresh_variables
from oddsproof.proofs.search.reductions import Reduction, change_variables, filter_constraints
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.terms import (
    Add,
    Constraint,
    Multiply,
    Number,
    Power,
    Substitution,
    Term,
    collect_variables,
    iter_subterms,
    make_variable,
)


def abstract_shared_subterms(
    case: Case, extra: Sequence[Constraint], relations: Sequence[Constraint]
) -> Reduction | None:
    """Reduce `case` with the `extra` constraints, which are normalized only after abstraction."""
    terms = _select_connected_terms([term for term, _ in relations])
    shared = _find_shared_subterms(terms)
    if not shared:
        return None
    values = dict(zip(generate_fresh_variables(case, "part"), shared, strict=False))
    replacements: dict[Term, Term] = {subterm: variable for variable, subterm in values.items()}
    variables = set(collect_variables(map(Substitution(replacements), terms)))
    if len(terms) == 1 and len(variables) > len(terms[0].variables):
        return None  # More variables than before means that their dependence is lost.
    reduction = change_variables(case, values, replacements).add_deferred(*extra)
    renamed = reduction.open_cases[-1]
    return reduction.compose(
        filter_constraints(renamed, lambda item: item.term.variables <= variables)
    )


def _select_connected_terms(terms: list[Term]) -> list[Term]:
    """Return the terms connected to `terms[0]` through variables of the abstraction."""
    placeholders = {
        subterm: make_variable(f"({i})") for i, subterm in enumerate(_find_shared_subterms(terms))
    }
    variables = [item.variables for item in map(Substitution(placeholders), terms)]
    reached = find_connected_variables(variables, variables[0])
    return [
        term
        for term, term_variables in zip(terms, variables, strict=True)
        if term_variables <= reached
    ]


def _strip_constants(term: Term) -> Term:
    """Return x for 1 - x, 2 * x or x^2, which must not be abstracted independently of x."""
    while isinstance(term, Add | Multiply | Power):
        inner = [arg for arg in term.args if not isinstance(arg, Number)]
        if len(inner) != 1:
            break
        term = inner[0]
    return term


def _find_shared_subterms(terms: list[Term]) -> list[Term]:
    roots = list(map(_strip_constants, terms))
    cores = [node for node in iter_subterms(roots) if _strip_constants(node) is node]
    use_counts = Counter([*roots, *(_strip_constants(arg) for node in cores for arg in node.args)])
    repeats = {node for node in cores if use_counts[node] > 1 and node.args and node.variables}
    outside = list(iter_subterms(roots, repeats))
    reached = [*roots, *(arg for node in outside for arg in node.args)]
    return list(dict.fromkeys(node for node in reached if node in repeats))
