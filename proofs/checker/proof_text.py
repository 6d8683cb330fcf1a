"""An accepted proof as a method and lines of text."""

from collections.abc import Iterator
from itertools import chain
from typing import assert_never

from oddsproof.proofs.checker.client import StepFields
from oddsproof.proofs.trusted.certificate import (
    BoundLogarithms,
    Certificate,
    ChangeVariables,
    Contradiction,
    Defer,
    Eliminate,
    MeanValue,
    Monotonicity,
    Positivstellensatz,
    RealArithmetic,
    Resume,
    Rule,
    Split,
    Subdivision,
    Weaken,
)
from oddsproof.proofs.trusted.indexed.derivations import Axiom, Derivation, Scalar
from oddsproof.proofs.trusted.indexed.kernel import IndexedTheorem
from oddsproof.proofs.trusted.kernel import Theorem
from oddsproof.proofs.trusted.printing import format_term
from oddsproof.proofs.trusted.terms import Term, make_number

_STRUCTURAL_RULES = ("weakening", "normal form")
_MAX_LINE_LENGTH = 200
_AXIOM_NAMES = {
    "induct": "induction",
    "expand_sum": "linearity",
    "split_range": "splitting a range",
    "reindex": "reindexing",
    "bound_sum": "termwise bounds",
    "bound_product": "termwise bounds",
    "telescope": "telescoping",
    "swap_sums": "exchanging sums",
    "apply_cauchy_schwarz": "the Cauchy-Schwarz inequality",
    "exponentiate_sum": "the logarithm of a product",
    "expand_product": "factoring a product",
    "unfold_recurrence": "the recurrence",
    "select_branch": "cases",
    "name_limit": "limit laws",
    "apply_lhopital": "l'Hôpital's rule",
    "squeeze": "the squeeze theorem",
}


def describe_theorem(theorem: Theorem | IndexedTheorem) -> StepFields:
    """Return the `method`, `proof` and `uses_z3` of a step."""
    if isinstance(theorem, Theorem):
        steps = [step for c in theorem.proof.certificates for step in _describe_certificate(c)]
    else:
        steps = list(_describe_derivation(theorem.derivation))
    names = dict.fromkeys(name for _, name, _ in steps if name not in _STRUCTURAL_RULES)
    lines = ("  " * depth + (f"{name}: {text}" if text else name) for depth, name, text in steps)
    method = ", ".join(names) or "normal form"
    return {"method": method, "proof": tuple(lines), "uses_z3": theorem.uses_z3}


def _describe_certificate(certificate: Certificate) -> Iterator[tuple[int, str, str]]:
    """Yield the depth, name and arguments of each displayed rule."""
    for depth, node in certificate.iter_nodes():
        if description := describe_rule(node.rule):
            name, *texts = (a if isinstance(a, str) else format_term(a) for a in description)
            yield depth, name, "; ".join(texts)


def _describe_derivation(derivation: Derivation) -> Iterator[tuple[int, str, str]]:
    """Yield each named axiom with its conclusion, and the rules of the scalar proofs."""
    for node in derivation.iter_nodes():
        if isinstance(node.rule, Axiom) and node.rule.name in _AXIOM_NAMES:
            yield 0, _AXIOM_NAMES[node.rule.name], format_term(node.conclusion, _MAX_LINE_LENGTH)
        elif isinstance(node.rule, Scalar) and node.rule.certificate.rule != Contradiction():
            names = dict.fromkeys(
                name for _, name, _ in _describe_certificate(node.rule.certificate)
            )
            yield from ((1, name, "") for name in names if name not in _STRUCTURAL_RULES)
    yield 0, "normal form", ""


def describe_rule(rule: Rule) -> tuple[str | Term, ...]:
    """Return the display name of `rule` and its main arguments, or () if it is not displayed."""
    match rule:
        case Contradiction():
            return ("normal form",)
        case Split():
            return "cases", rule.term
        case Weaken():
            return ("weakening",)
        case Eliminate():
            return "substitution", rule.variable, rule.value
        case Monotonicity():
            return "monotonicity", str(rule.function), rule.first, rule.second
        case ChangeVariables():
            return "change of variables", *(
                t for d in rule.definitions for t in (d.variable, d.value)
            )
        case BoundLogarithms():
            return f"the {rule.axiom} bound on ln", rule.term, *chain.from_iterable(rule.logs)
        case MeanValue():
            return "the mean value theorem", rule.function, rule.variable, rule.start
        case Positivstellensatz():
            return "a Positivstellensatz identity", *(term for term, _ in rule.facts)
        case Subdivision():
            return "interval arithmetic", *(term for term, _ in rule.constraints)
        case RealArithmetic():
            return "real arithmetic", *(u / make_number(c) for u, c in rule.tangents)
        case Defer() | Resume():
            return ()
    assert_never(rule)
