"""The signs and ranges of sums, products and recurrences."""

from collections.abc import Sequence

from oddsproof.proofs.search.indexed.context import LINEAR, LOCAL, Context
from oddsproof.proofs.search.indexed.induction import list_invariants
from oddsproof.proofs.trusted.indexed.axioms import bound_product, bound_sum, square_parity
from oddsproof.proofs.trusted.indexed.binders import Compound
from oddsproof.proofs.trusted.indexed.derivations import Axiom, Derivation, Regroup, infer
from oddsproof.proofs.trusted.indexed.formulas import Comparison, compare, list_conjuncts
from oddsproof.proofs.trusted.indexed.operators import (
    FiniteProduct,
    FiniteSum,
    Floor,
    RealPower,
    Recurrence,
)
from oddsproof.proofs.trusted.signs import STRICT
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    Term,
)


def prove_sum_sign(context: Context, node: FiniteSum, effort: int = LOCAL) -> Derivation | None:
    """Return the strongest sign of `node` that follows from the sign of its summand."""
    for sign in (POSITIVE, NEGATIVE):
        if weak := context.apply_axiom(bound_sum, node, sign | ZERO, effort=effort):
            is_nonempty = compare(node.upper - node.lower, NONNEGATIVE)
            strict = context.decide(is_nonempty, LINEAR) and context.apply_axiom(
                bound_sum, node, sign
            )
            return strict or weak
    return None


def list_node_facts(
    context: Context, node: Compound, indices: Sequence[Term] = ()
) -> list[Derivation]:
    """Return the signs and ranges of a node, and of a sum less its term at each of `indices`."""
    facts: list[Derivation | None] = []
    match node:
        case FiniteSum():
            if total := prove_sum_sign(context, node):
                signs = total.conclusion.tag | ZERO
                facts = [total, *(context.apply_axiom(bound_sum, node, signs, j) for j in indices)]
        case FiniteProduct():
            masks = POSITIVE, NONNEGATIVE, NONZERO
            facts = [context.apply_axiom(bound_product, node, signs) for signs in masks]
        case RealPower(operands=(base, exponent)) if base is -ONE_TERM:
            facts = [context.apply_axiom(square_parity, exponent)]
        case Floor():
            bounds = infer(Axiom("bound_floor", node.operands))
            facts = [infer(Regroup(part), bounds) for part in list_conjuncts(bounds.conclusion)]
            facts += [context.prove(compare(node, sign), LINEAR) for sign in STRICT]
        case Recurrence() if context.state.uses_invariants:
            facts = [*list_invariants(context, node)]
    return [fact for fact in facts if fact and isinstance(fact.conclusion, Comparison)]
