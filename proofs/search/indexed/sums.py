"""Rewrite sums and products: linearity, Kronecker deltas, reindexing and closed forms."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import permutations, product
from typing import cast

from oddsproof.proofs.search.case_analysis import TACTIC_ERRORS
from oddsproof.proofs.search.indexed.context import LINEAR, Context
from oddsproof.proofs.search.indexed.deduction import Equation, read_equation
from oddsproof.proofs.search.indexed.facts import get_term, is_closed, solve_for_index
from oddsproof.proofs.search.indexed.monomials import Separator
from oddsproof.proofs.search.indexed.problems import Problem
from oddsproof.proofs.trusted.indexed.axioms import (
    expand_product,
    expand_sum,
    exponentiate_sum,
    reindex,
    split_range,
    telescope,
)
from oddsproof.proofs.trusted.indexed.binders import (
    bind,
    canonicalize_integer,
    get_linear_form,
    iter_compounds,
    iter_nested_compounds,
)
from oddsproof.proofs.trusted.indexed.derivations import Derivation
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    TRUE,
    Comparison,
    Ranged,
    compare,
    equate,
    is_between,
)
from oddsproof.proofs.trusted.indexed.operators import (
    Element,
    FiniteProduct,
    FiniteSum,
    RealPower,
    Recurrence,
)
from oddsproof.proofs.trusted.polynomials import Polynomial
from oddsproof.proofs.trusted.rules import is_linear
from oddsproof.proofs.trusted.signs import PRODUCT_SIGNS, get_sign
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    ONE_TERM,
    ZERO,
    ZERO_TERM,
    Substitution,
    Term,
    Variable,
    add,
    make_number,
)

_MAX_MONOMIALS = 200
_MAX_ANTIDIFFERENCE_DEGREE = 12

type Normalizer = Callable[[Context, Sequence[Term]], Problem]


def simplify_ranged_node(
    context: Context, node: Ranged, normalize: Normalizer
) -> Derivation | None:
    """Return an equation that expresses `node` by simpler sums or products, or None."""
    index, inner = context.enter_range(node.lower, node.upper)
    body = node.function(index)
    with suppress(*TACTIC_ERRORS):
        if isinstance(node, FiniteProduct) and (
            positive := context.apply_axiom(exponentiate_sum, node)
        ):
            return positive
        problem = normalize(inner, [body])
        (normal,) = problem.terms
        if derivation := _remove_index_test(context, node, index, normal):
            return derivation
        is_rewritten = normal is not body
        if isinstance(node, FiniteProduct):
            separator = Separator(problem, index)
            expanded = _factorize_product(context, node, separator, is_rewritten)
            return expanded or _shift_index(context, node, index, normal)
        if (interpolated := _interpolate_binary_elements(problem, index)) is not normal:
            problem, is_rewritten = normalize(inner, [interpolated]), True
        return (
            _expand_summand(context, node, Separator(problem, index), is_rewritten)
            or _shift_index(context, node, index, normal)
            or _find_antidifference(context, node, normalize)
        )
    return None


def _remove_index_test(
    context: Context, node: Ranged, index: Term, body: Term
) -> Derivation | None:
    """Single out the index at which an equation holds, or split where an inequality changes."""
    for test in iter_nested_compounds([body]):
        if not isinstance(test, Comparison) or not is_closed(test):
            continue
        term, signs = test.constraint
        if not (root := solve_for_index(term, index)):
            continue
        if signs in (ZERO, NONZERO) and isinstance(node, FiniteSum):
            if context.decide(node.contains(root), LINEAR):
                elsewhere = Substitution({test: FALSE if signs == ZERO else TRUE})(body)
                parts = ((ONE_TERM, bind([cast("Variable", index)], elsewhere)),)
                return context.apply_axiom(expand_sum, node, parts, root)
            continue
        below = PRODUCT_SIGNS[NEGATIVE][get_sign(get_linear_form(term)[index])]
        is_root_like_below = bool(signs & ZERO) == bool(signs & below)
        for cut in (root + 1,) if is_root_like_below else (root, root + 1):
            is_end = any(
                context.prove(equate(cut, end), LINEAR) for end in (node.lower, node.upper + 1)
            )
            if not is_end and context.decide(is_between(node.lower, cut, node.upper + 1), LINEAR):
                return context.apply_axiom(split_range, node, cut, effort=LINEAR)
    return None


def _interpolate_binary_elements(problem: Problem, index: Term) -> Term:
    """Write a function f of an element x that is 0 or 1 as x * f(1) + (1 - x) * f(0)."""
    (body,) = problem.terms
    equations = [get_term(fact) for f, fact in problem.facts.items() if f.tag == ZERO]
    for element in [n for n in iter_nested_compounds([body]) if isinstance(n, Element)]:
        at_zero, at_one = (Substitution({element: value}) for value in (ZERO_TERM, ONE_TERM))
        is_binary = any(at_zero(term) is ZERO_TERM is at_one(term) for term in equations)
        if is_binary and index in element.variables:
            abstract = problem.context.state.abstract_term
            is_hidden = element in iter_nested_compounds(
                o for n in iter_compounds([body]) for o in n.operands
            )
            if is_hidden or not is_linear(abstract(body), abstract(element)):
                body = element * at_one(body) + (1 - element) * at_zero(body)
    return body


def _expand_summand(
    context: Context, node: Ranged, separator: Separator, is_rewritten: bool
) -> Derivation | None:
    """Expand to one sum for each monomial in the index, with the constants outside."""
    ((numerator, denominator),) = separator.fractions
    fixed, _ = separator.split_factors(denominator)
    coefficients = separator.collect_coefficients(numerator)
    is_basic = [coefficient == fixed for coefficient in coefficients.values()] == [True]
    if (is_basic and not is_rewritten) or len(coefficients) > _MAX_MONOMIALS:
        return None
    index = cast("Variable", separator.variable)
    parts = tuple(
        (
            separator.to_factored_term(coefficient, fixed),
            bind(
                [index],
                separator.to_factored_term(separator.ring.make_monomial(m), denominator / fixed),
            ),
        )
        for m, coefficient in coefficients.items()
    )
    if any(function is node.function for _, function in parts):
        return None
    return context.apply_axiom(expand_sum, node, parts)


def _factorize_product(
    context: Context, node: Ranged, separator: Separator, is_rewritten: bool
) -> Derivation | None:
    (upper, above), (lower, below) = map(separator.split_factors, separator.fractions[0])
    constant = separator.to_factored_term(upper, lower)
    powers = [*above, *((factor, -n) for factor, n in below)]
    index = cast("Variable", separator.variable)
    # The sign of an irreducible factor is arbitrary, so 1 - x must not become -(x - 1).
    if [n for _, n in powers] == [1] and constant in (ONE_TERM, -ONE_TERM) and not is_rewritten:
        return None
    parts = []
    for factor, exponent in powers:
        term = separator.restore(factor.term)
        if _has_negative_constant(term):
            term, constant = -term, constant * (-1) ** (exponent % 2)
        parts.append((bind([index], term), exponent))
    if constant is not ONE_TERM:
        context.decide(compare(node.upper + 1 - node.lower, NONNEGATIVE), LINEAR)
    return context.apply_axiom(expand_product, node, constant, tuple(parts))


def _has_negative_constant(term: Term) -> bool:
    return bool(get_linear_form(term).get(ONE_TERM, 0) < 0)


def _shift_index(context: Context, node: Ranged, index: Term, body: Term) -> Derivation | None:
    """Reindex so that the first element, in alphabetical order, is at the bound variable itself."""
    candidates = []
    for compound in iter_compounds([body]):
        if isinstance(compound, Element | Recurrence):
            head = compound.operands[0].name if isinstance(compound, Element) else ""
            indices = compound.operands[1:] if isinstance(compound, Element) else [compound.index]
            for term in indices:
                if root := solve_for_index(term, index):
                    is_reversed = get_linear_form(term)[index] < 0
                    constant = get_linear_form(term).get(ONE_TERM, 0)
                    candidates.append(((head, term is not index, is_reversed, constant), root))
    if not candidates:
        return None
    (_, is_shifted, is_reversed, _), root = min(candidates, key=lambda candidate: candidate[0])
    offset = canonicalize_integer(root if is_reversed else -root)
    return context.apply_axiom(reindex, node, offset, is_reversed) if is_shifted else None


def _find_antidifference(
    context: Context, node: Ranged, normalize: Normalizer
) -> Derivation | None:
    """Telescope a hypergeometric summand, by an ansatz with a polynomial numerator."""
    index, inner = context.enter_range(node.lower, node.upper)
    body = node.function(index)
    if any(index in n.variables and not isinstance(n, RealPower) for n in iter_compounds([body])):
        return None
    separator = Separator(normalize(inner, [body]), index)
    numerator, denominator = separator.fractions[0]
    atoms = separator.ring.atoms
    if any(atoms[i].kind in ("ln", "root") and separator.is_varying(i) for i in atoms):
        return None
    position = next((i for i in atoms if atoms[i].term is index), None)
    degrees = (
        [0, 0]
        if position is None
        else [int(p.degrees()[position]) for p in (numerator, denominator)]
    )
    if (degree := degrees[0] + degrees[1] + 1) > _MAX_ANTIDIFFERENCE_DEGREE:
        return None
    shift = Substitution({index: index + 1})
    divisor = shift(separator.to_term(denominator)) if degrees[1] else ONE_TERM
    kernel = separator.to_factored_term(
        numerator, denominator * _get_power(separator, position, degrees[0])
    )
    basis = [index**n * kernel / divisor for n in range(degree + 1)]
    differences = Separator(
        normalize(inner, [*(shift(term) - term for term in basis), body]), index
    )
    for position, coefficients in differences.iter_relations():
        if position == len(basis):
            total = Separator(
                normalize(inner, [add(*(c * basis[i] for i, c in coefficients.items()))]), index
            )
            antidifference = bind([index], total.to_factored_term(*total.fractions[0]))
            context.decide(compare(node.upper + 1 - node.lower, NONNEGATIVE), LINEAR)
            return context.apply_axiom(telescope, node, antidifference)
    return None


def _get_power(separator: Separator, position: int | None, exponent: int) -> Polynomial:
    return separator.ring.make_monomial(() if position is None else ((position, exponent),))


def relate_ranged_nodes(
    context: Context, nodes: Sequence[Ranged], normalize: Normalizer
) -> dict[Term, Equation]:
    """Express each of the sums, or products, over one range by earlier ones, where possible."""
    first = nodes[0]
    index, inner = context.enter_range(first.lower, first.upper)
    is_sum = isinstance(first, FiniteSum)
    functions = [bind([index], ONE_TERM)] * is_sum + [node.function for node in nodes]
    equations: dict[Term, Equation] = {}
    with suppress(*TACTIC_ERRORS):
        separator = Separator(normalize(inner, [function(index) for function in functions]), index)
        for position, coefficients in separator.iter_relations():
            node, derivation = nodes[position - is_sum], None
            if is_sum:
                parts = tuple((c, functions[i]) for i, c in coefficients.items())
                derivation = context.apply_axiom(expand_sum, node, parts)
            elif len(coefficients) == 1:
                ((i, constant),) = coefficients.items()
                derivation = context.apply_axiom(
                    expand_product, node, constant, ((functions[i], 1),)
                )
            if equation := read_equation(node, derivation):
                equations[node] = equation
        return equations or _relate_shifted_nodes(context, nodes, normalize)
    return equations


def _relate_shifted_nodes(
    context: Context, nodes: Sequence[Ranged], normalize: Normalizer
) -> dict[Term, Equation]:
    """Reindex a sum without elements, such as that of ln(k + 1), to match another."""
    index, inner = context.enter_range(nodes[0].lower, nodes[0].upper)
    scalar = [node for node in nodes if not any(iter_compounds(node.function.operands))]
    for shift, (node, other) in product((1, 2), permutations(scalar, 2)):
        signs, (difference,) = normalize(
            inner, [node.function(index) - other.function(index + shift)]
        ).build_ring()
        if signs.infer(difference) == ZERO:
            equation = read_equation(
                node, context.apply_axiom(reindex, node, make_number(shift), False)
            )
            return {node: equation} if equation else {}
    return {}
