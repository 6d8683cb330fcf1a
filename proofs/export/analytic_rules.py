"""Translate the rules `BoundLogarithms`, `MeanValue` and `Subdivision`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from oddsproof.proofs.export.calculus import Differentiator
from oddsproof.proofs.export.canonical import restate_sign
from oddsproof.proofs.export.context import Context
from oddsproof.proofs.export.enclosures import (
    find_excluded_constraint,
    prove_sign_on_box,
    state_bounds,
)
from oddsproof.proofs.export.expressions import (
    FALSE,
    ONE,
    OR,
    Expr,
    NotExportableError,
    bind_variable,
    combine_operands,
    make_expr,
    make_function,
    make_integer,
    make_variable,
)
from oddsproof.proofs.export.facts import (
    MASKS,
    Fact,
    abstract_fact,
    abstract_proof,
    apply_lemma,
    conjoin_facts,
    exclude_sign,
    flip_equation,
    make_hypothesis,
    meet_signs,
    refute_empty_sign,
    rewrite_sign,
    select_disjunct,
    state_sign,
    weaken_sign,
)
from oddsproof.proofs.export.reflection import evaluate_sign, make_group, prove_identity
from oddsproof.proofs.export.signs import Signs
from oddsproof.proofs.trusted import certificate as rules
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.rules import Inference
from oddsproof.proofs.trusted.subdivision import Box
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Constraint,
    Substitution,
    make_number,
)

if TYPE_CHECKING:
    from oddsproof.proofs.export.certificates import RuleApplication

_MAX_BISECTION_DEPTH = 8
_TWO = make_integer(2)
_LOWER_BOUNDS: dict[str, tuple[str, Callable[[Expr], Expr]]] = {
    "tangent": ("tangent_bound", lambda u: ONE - ONE / u),
    "Padé": ("pade_bound", lambda u: (u - 1) * (make_expr("*", 5, u) + 1) / (_TWO * u * (u + 2))),
    "square root": ("square_root_bound", lambda u: _TWO - _TWO / make_expr("sqrt", u)),
}


def bound_logarithms(
    node: RuleApplication, rule: rules.BoundLogarithms, subgoals: Sequence[Case]
) -> Fact:
    """The gap between each logarithm and its bound is nonnegative, and zero only at 1."""
    lemma, get_bound = _LOWER_BOUNDS[rule.axiom]
    total, logs = node.prove_constraint(Constraint(rule.term, rule.signs)), []
    for weight, argument in rule.logs:
        domain = (
            node.prove_constraint(Constraint(weight, NONNEGATIVE)),
            node.prove_constraint(Constraint(argument, POSITIVE)),
        )
        w, u = (fact.term for fact in domain)
        logs.append((w, u, (make_function(get_bound), make_expr(lemma), w, u, *domain)))

    def subtract_gaps(wrap: Callable[[Expr], Expr]) -> tuple[Expr, Expr]:
        """Return the term less the gaps, and the same as the rule writes it."""
        parts = [(wrap(w), make_expr("ln", u), wrap(get_bound(u))) for w, u, _ in logs]
        remainder = wrap(total.term) - combine_operands("+", (w * log for w, log, _ in parts))
        gaps = combine_operands("+", (w * (log - bound) for w, log, bound in parts))
        return wrap(total.term) - gaps, remainder + combine_operands(
            "+", (w * b for w, _, b in parts)
        )

    failure, (less_gaps, written) = subgoals[0].constraints[-1], subtract_gaps(lambda e: e)
    excluded = node.make_child(subgoals[0]).exclude_constraint(failure, node.children)
    identity = prove_identity(*subtract_gaps(make_group)).restate_as(
        make_expr("=", less_gaps, written)
    )
    nonnegative = rewrite_sign(restate_sign(excluded, written), flip_equation(identity))

    def state_gap(signs: int, w: Expr, u: Expr) -> Expr:
        return state_sign(signs, w * (make_expr("ln", u) - get_bound(u)))

    gaps = [apply_lemma(state_gap(NONNEGATIVE, w, u), "gap_nonnegative", *a) for w, u, a in logs]

    def contradict(*strict: Fact) -> Fact:
        return refute_empty_sign(
            meet_signs(nonnegative, evaluate_sign(less_gaps, [total, *gaps, *strict]))
        )

    if not rule.signs & ZERO:
        return contradict()
    equalities = []
    for w, u, arguments in logs:
        nonzero = make_hypothesis(state_sign(NONZERO, w * (u - 1)))
        strict = apply_lemma(state_gap(POSITIVE, w, u), "gap_positive", *arguments, nonzero)
        equalities.append(exclude_sign(nonzero, contradict(strict)))
    return node.make_child(subgoals[1], *equalities).prove_false(node.children)


def apply_mean_value(node: RuleApplication, rule: rules.MeanValue, inference: Inference) -> Fact:
    """The subgoals give the signs of f(s) and of the slope in f(x) = f(s) + slope * (x - s)."""
    t, x, s = make_variable(), node.convert(rule.variable), node.convert(rule.start)
    convert, at_start = (
        node.convert.rebind_variables({rule.variable: t}),
        Substitution({rule.variable: rule.start}),
    )
    function = bind_variable(t, convert(rule.function))
    direction = restate_sign(
        node.prove_constraint(Constraint(rule.variable - rule.start, rule.direction)), x - s
    )
    between = [make_hypothesis(state_sign(rule.direction, e)) for e in (t - s, x - t)]
    inner = Signs([direction, *between], node.signs)

    def get_fact(constraint: Constraint) -> Fact:
        term, signs = constraint
        if rule.variable not in term.variables:
            return node.prove_constraint(constraint)
        if constraint not in rule.invariants:
            return inner.prove_sign(convert(term), signs, is_quick=True)
        ends = (
            node.prove_constraint(Constraint(at_start(term), signs | ZERO)),
            node.prove_constraint(constraint),
        )
        mean = (ends[0].term * (x - t) + ends[1].term * (t - s)) / (x - s)
        fact = evaluate_sign(mean, [*ends, *between, direction])
        return weaken_sign(rewrite_sign(fact, inner.prove_equation(mean, convert(term))), signs)

    case, smoothness = inference.conditions[1]
    segment = node.apply_in(case, get_fact, convert, inner)
    segment.prove_side_conditions(case, smoothness)
    derivative = Differentiator(Context(segment.signs), t).prove_derivative(function)
    slope = derivative.statement.args[2]
    excluded = [
        segment.make_child(c).exclude_constraint(c.constraints[-1], node.children)
        for c in inference.subgoals
    ]
    values = [
        rewrite_sign(fact, segment.signs.prove_equation(fact.term, term))
        for fact, term in zip(excluded, (function(s), slope), strict=True)
    ]
    expansion = make_hypothesis(make_expr("=", function(x), function(s) + slope * (x - s)))
    final = rewrite_sign(node.prove_constraint(Constraint(rule.function, rule.signs)), expansion)
    contradiction = refute_empty_sign(
        meet_signs(final, evaluate_sign(final.term, [*values, direction]))
    )
    refutation = abstract_fact(make_expr("~", expansion.statement), [expansion], contradiction)
    mask = MASKS[rule.direction]
    choices = make_expr(
        OR, make_expr("=", mask, MASKS[POSITIVE]), make_expr("=", mask, MASKS[NEGATIVE])
    )
    is_strict = select_disjunct(
        choices,
        rule.direction == NEGATIVE,
        apply_lemma(make_expr("=", mask, mask), "@eq_refl mask", mask),
    )
    ends = [Differentiator(Context(node.signs), end).prove_continuity(function) for end in (s, x)]
    body = abstract_proof([t, *between], conjoin_facts([derivative, refutation]))
    return apply_lemma(
        FALSE,
        "mean_value",
        function,
        bind_variable(t, slope),
        s,
        x,
        mask,
        is_strict,
        direction,
        *ends,
        body,
    )


def subdivide_box(node: RuleApplication, rule: rules.Subdivision) -> Fact:
    """`interval` bounds one term, so bisect until one constraint fails on each whole part."""
    variables = {x: make_variable() for x, _, _ in rule.box}
    generic = node.convert.rebind_variables(variables)

    def refute_part(box: Box, facts: Signs, depth: int) -> Fact:
        if excluded := find_excluded_constraint(box, rule.constraints):
            bounds = []
            for x, *ends in box:
                value, a, b = map(node.convert, (x, *map(make_number, ends)))
                margins = (facts.prove_sign(e, NONNEGATIVE) for e in (value - a, b - value))
                bounds.append(state_bounds(*margins))
            constraint, sign = excluded
            fact = prove_sign_on_box(generic(constraint.term), sign, [*variables.values()], bounds)
            return refute_empty_sign(meet_signs(fact, node.prove_constraint(constraint)))
        if depth == _MAX_BISECTION_DEPTH or len(rule.constraints) == 1:
            raise NotExportableError("its subdivision is too fine for the tactic `interval`")
        x, low, high = box[index := depth % len(box)]
        middle = (low + high) / 2
        parts = [
            (*box[:index], half, *box[index + 1 :])
            for half in ((x, low, middle), (x, middle, high))
        ]
        below = make_hypothesis(state_sign(NEGATIVE, node.convert(x - make_number(middle))))
        above = exclude_sign(below, refute_part(parts[0], facts.add_facts([below]), depth + 1))
        return refute_part(parts[1], facts.add_facts([above]), depth + 1)

    margins = [
        t for x, low, high in rule.box for t in (x - make_number(low), make_number(high) - x)
    ]
    return refute_part(
        rule.box, Signs(node.prove_constraint(Constraint(t, NONNEGATIVE)) for t in margins), 0
    )
