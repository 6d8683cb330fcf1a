"""Induction: on a goal, for the invariants of a recurrence, and for its closed form."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import cast

from oddsproof.proofs.search.indexed.context import INDEX_PREFIX, LINEAR, Context
from oddsproof.proofs.search.indexed.deduction import TRIVIAL
from oddsproof.proofs.search.indexed.facts import (
    get_term,
    is_closed,
    list_index_positions,
    solve_for_index,
)
from oddsproof.proofs.trusted.indexed.axioms import induct
from oddsproof.proofs.trusted.indexed.binders import (
    IntegerVariable,
    bind,
    canonicalize_integer,
    iter_nested_compounds,
)
from oddsproof.proofs.trusted.indexed.derivations import (
    Derivation,
    Generalize,
    Instantiate,
    Regroup,
    infer,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    Formula,
    Ranged,
    Universal,
    compare,
    conjoin,
    list_conjuncts,
    quantify,
)
from oddsproof.proofs.trusted.indexed.operators import RealPower, Recurrence
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    ONE_TERM,
    POSITIVE,
    ZERO_TERM,
    Number,
    Term,
    Variable,
    collect_variables,
    intern_node,
    sort_variables,
)

_MAX_INVARIANT_BOUNDS = 5


def prove_by_induction(
    context: Context,
    get_predicate: Callable[[Term], Formula],
    lower: Term,
    upper: Term,
    effort: int,
) -> Derivation | None:
    """Prove `get_predicate(upper)`, by induction from `lower`."""
    universal = quantify(lower, upper, get_predicate)
    if not isinstance(universal, Universal):
        return None
    inner = context.add_facts()
    inner.induction_count += 1
    in_range = context.prove(universal.contains(upper), LINEAR)
    derivation = in_range and inner.apply_axiom(induct, universal, effort=effort)
    return in_range and derivation and infer(Instantiate(upper), derivation, in_range)


def list_induction_variables(goal: Formula) -> Sequence[Variable]:
    """Return the integers in the upper bounds, recurrences and exponents, or else the indices."""
    terms = []
    for node in iter_nested_compounds([goal]):
        if isinstance(node, Ranged):
            terms.append(node.upper)
        elif isinstance(node, Recurrence | RealPower):
            terms.append(node.operands[isinstance(node, RealPower)])
    terms = terms or [index for _, index in list_index_positions([goal])]
    return [x for x in collect_variables(terms) if isinstance(x, IntegerVariable) and is_closed(x)][
        ::-1
    ]


def _list_lower_bounds(context: Context, variable: Variable) -> list[Term]:
    """Return the greatest constant lower bound of `variable`, then those in other variables."""
    bounds: list[Term] = []
    for fact in context.list_comparisons():
        if root := solve_for_index(get_term(fact), variable):
            shifted = (canonicalize_integer(root + offset) for offset in (1, 0))
            is_bound = (
                b for b in shifted if context.prove(compare(variable - b, NONNEGATIVE), LINEAR)
            )
            bounds += islice(is_bound, 1)
    defaults = (
        b
        for b in (ONE_TERM, ZERO_TERM)
        if context.prove(compare(variable - b, NONNEGATIVE), LINEAR)
    )
    constants = [b for b in (*bounds, *defaults) if isinstance(b, Number)]
    greatest: list[Term] = [max(constants, key=lambda b: b.value)] if constants else []
    return greatest + [b for b in dict.fromkeys(bounds) if not isinstance(b, Number)]


def induct_on_goal(goal: Formula, context: Context, effort: int) -> Derivation | None:
    orders = (
        len(n.initial_values) for n in iter_nested_compounds([goal]) if isinstance(n, Recurrence)
    )
    order = max(orders, default=1)
    for variable in list_induction_variables(goal):

        def get_predicate(k: Term, variable: Variable = variable) -> Formula:
            return conjoin(*(bind([variable], goal)(k + i) for i in range(order)))

        if not (bounds := _list_lower_bounds(context, variable)):
            context.decide(compare(variable, NONNEGATIVE), LINEAR)
        for lower in bounds:
            if derivation := prove_by_induction(context, get_predicate, lower, variable, effort):
                return (
                    derivation
                    if derivation.conclusion is goal
                    else infer(Regroup(goal), derivation)
                )
    return None


def _get_last_index(context: Context, node: Recurrence) -> Term | None:
    """Return the last index of a recurrence at which the facts cover the elements in its step."""
    (t, *_), step = node.step.open()
    for universal in context.facts:
        if isinstance(universal, Universal):
            arrays = {key for key, _ in list_index_positions([universal])}
            for key, index in list_index_positions([step]):
                if key in arrays and (last := solve_for_index(index - universal.upper, t)):
                    return last + len(node.initial_values)
    return None


def _find_invariants(context: Context, node: Recurrence) -> Derivation | None:
    """Return the strongest inductive conjunction of bounds by 0, 1, the base or a parameter."""
    arbitrary = intern_node(IntegerVariable, (), f"{INDEX_PREFIX}last")
    last = _get_last_index(context, node) or arbitrary
    parameters = [x for x in sort_variables(node.step.variables) if type(x) is Variable]
    bounds = list(dict.fromkeys([ZERO_TERM, ONE_TERM, *node.initial_values, *parameters]))
    candidates = [
        (bound, signs)
        for bound in bounds[:_MAX_INVARIANT_BOUNDS]
        for signs in (POSITIVE, NONNEGATIVE, NEGATIVE, NONPOSITIVE)
        if all(context.prove(compare(value - bound, signs)) for value in node.initial_values)
    ]

    def get_predicate(t: Term) -> Formula:
        terms = node.list_step_arguments(t)[1:]
        return conjoin(*(compare(term - b, signs) for term in terms for b, signs in candidates))

    t, inner = context.enter_range(node.start, last - 1)
    while candidates:
        step_context, value = (
            inner.assume(get_predicate(t)),
            node.step(*node.list_step_arguments(t)),
        )
        preserved = [c for c in candidates if step_context.prove(compare(value - c[0], c[1]))]
        if preserved == candidates:
            return context.apply_axiom(induct, quantify(node.start, last, get_predicate))
        candidates = preserved
    return None


def list_invariants(context: Context, node: Recurrence) -> list[Derivation]:
    state, first = context.state, node.get_term(node.start)
    scope = context if first.variables.intersection(context.index_variables) else context.outer
    if scope is not context and any(x.name.startswith(INDEX_PREFIX) for x in first.variables):
        return []

    def find_without_recursion() -> Derivation | None:
        state.uses_invariants = False
        try:
            return _find_invariants(scope, first)
        finally:
            state.uses_invariants = True

    known = state.invariants.setdefault(first, [])
    derivation = next((d for d in known if d.hypotheses <= context.hypotheses), None)
    if not derivation:
        if not (derivation := scope.memoize(("invariants", first), find_without_recursion)):
            return []
        known.append(derivation)
    last = cast("Universal", derivation.conclusion).upper
    if isinstance(last, Variable) and last.name.startswith(INDEX_PREFIX):
        general = infer(Generalize(last, node.index, node.index), derivation)
        derivation = infer(Instantiate(node.index), general, TRIVIAL)
    in_range = context.prove(cast("Universal", derivation.conclusion).contains(node.index), LINEAR)
    instance = in_range and infer(Instantiate(node.index), derivation, in_range)
    return (
        [infer(Regroup(part), instance) for part in list_conjuncts(instance.conclusion)]
        if instance
        else []
    )
