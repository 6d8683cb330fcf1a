"""The inference rules for scalar cases, and the checker of certificate trees."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import chain
from typing import NamedTuple, assert_never

from oddsproof.proofs.trusted import smt
from oddsproof.proofs.trusted.axioms import LOWER_BOUNDS
from oddsproof.proofs.trusted.cases import Case, InvalidInferenceError, require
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
from oddsproof.proofs.trusted.signs import PRODUCT_SIGNS, STRICT, is_subset
from oddsproof.proofs.trusted.subdivision import MAX_BOX_COUNT, find_undecided_boxes
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    Add,
    Constraint,
    Multiply,
    Opaque,
    Substitution,
    Term,
    Variable,
    add,
    collect_variables,
    differentiate,
    exp,
    iter_conditions,
    iter_subterms,
    ln,
    make_number,
    multiply,
)

FRESH_MARKER = "°"
"""Occurs in the name of each variable that a rule introduces, and in no user-defined name."""


class Inference(NamedTuple):
    """A case is unsatisfiable if all `conditions` hold and all `subgoals` are unsatisfiable.

    Each entry of `conditions` is a case, and the constraints that must hold in it, in order.
    """

    conditions: Sequence[tuple[Case, Sequence[Constraint]]]
    subgoals: Sequence[Case]

    def list_open_cases(self) -> list[Case]:
        """Return a side case for each condition that is not entailed, then the subgoals."""
        side_cases = (case.build_side_cases(required) for case, required in self.conditions)
        return [*chain.from_iterable(side_cases), *self.subgoals]


def find_certificate(case: Case, certificates: Iterable[Certificate]) -> Certificate:
    """Return the first certificate that assumes only constraints of `case`."""
    available = set(case.constraints)
    for certificate in certificates:
        if available.issuperset(certificate.constraints):
            return certificate
    raise InvalidInferenceError(f"no certificate for a case with {len(available)} constraints")


def check_case(case: Case, certificates: Iterable[Certificate]) -> None:
    """Raise InvalidInferenceError unless one of `certificates` shows `case` unsatisfiable."""
    certificate = find_certificate(case, certificates)
    inference = apply_rule(certificate.rule, case.replace_constraints(certificate.constraints))
    for open_case in inference.list_open_cases():
        check_case(open_case, certificate.children)


def apply_rule(rule: Rule, case: Case) -> Inference:
    """Return what remains to be shown. Raise InvalidInferenceError if `rule` does not apply."""
    match rule:
        case Contradiction():
            require(case.signs.is_contradictory, "Contradiction: the signs are consistent")
            return Inference((), ())
        case Split(term, branches):
            covered = Constraint(term, reduce(int.__or__, branches, 0))
            subgoals = [case.add_constraints(Constraint(term, signs)) for signs in branches]
            return Inference([(case, add_conditions([covered]))], subgoals)
        case Weaken(constraints):
            subgoal = case.replace_constraints(constraints)
            return Inference([(case, add_conditions(constraints))], [subgoal])
        case Eliminate():
            return _eliminate_variable(rule, case)
        case Monotonicity():
            return _apply_monotonicity(rule, case)
        case ChangeVariables():
            return _change_variables(rule, case)
        case BoundLogarithms():
            return _bound_logarithms(rule, case)
        case MeanValue():
            return _apply_mean_value(rule, case)
        case Positivstellensatz():
            return _check_identity(rule, case)
        case Subdivision():
            return _subdivide_box(rule, case)
        case RealArithmetic(tangents, attempt):
            require(smt.is_unsatisfiable(case, tangents, attempt), "RealArithmetic: not unsat")
            return Inference((), ())
        case Defer(constraints):
            require(set(constraints) <= set(case.constraints), "Defer: a constraint is not known")
            return Inference((), [Case(case.constraints, {}, constraints)])
        case Resume():
            if case.origin is None:
                raise InvalidInferenceError("Resume: the case has no origin")
            restored = substitute_constraints(case.deferred, case.origin)
            return Inference((), [Case([*case.constraints, *restored], case.origin)])
    assert_never(rule)


def is_fresh(term: Term) -> bool:
    return isinstance(term, Variable) and FRESH_MARKER in term.name


def add_conditions(constraints: Iterable[Constraint]) -> list[Constraint]:
    """Return `constraints`, each preceded by the conditions for its term to be defined."""
    return [
        c for constraint in constraints for c in (*iter_conditions(constraint.term), constraint)
    ]


def substitute_constraints(
    constraints: Iterable[Constraint], replacements: Mapping[Term, Term]
) -> list[Constraint]:
    substitute = Substitution(replacements)
    return [Constraint(substitute(term), signs) for term, signs in constraints]


def _list_conditions(*terms: Term) -> list[Constraint]:
    return [condition for term in terms for condition in iter_conditions(term)]


def _substitute_case(
    case: Case, prefix: Iterable[Constraint], replacements: Mapping[Term, Term]
) -> Case:
    constraints = [*prefix, *substitute_constraints(case.constraints, replacements)]
    if case.origin is None:
        return Case(constraints, None)
    substitute = Substitution(replacements)
    composed = {old: substitute(new) for old, new in case.origin.items()}
    return Case(constraints, {**replacements, **composed}, case.deferred)


def _eliminate_variable(rule: Eliminate, case: Case) -> Inference:
    variable, value = rule.variable, rule.value
    require(isinstance(variable, Variable), "Eliminate: variable is a compound term")
    require(variable not in value.variables, "Eliminate: variable occurs in value")
    conditions = _list_conditions(value)
    subgoal = _substitute_case(case, [], {variable: value}).add_constraints(*conditions)
    return Inference([(case, [*conditions, Constraint(variable - value, ZERO)])], [subgoal])


def _apply_monotonicity(rule: Monotonicity, case: Case) -> Inference:
    first, second, function = rule.first, rule.second, rule.function
    if isinstance(function, int):
        require(function > 0, f"Monotonicity: the exponent must be positive, got {function}")
        domain = [Constraint(first, NONNEGATIVE), Constraint(second, NONNEGATIVE)]
        difference = first**function - second**function
    elif function == "ln":
        domain = [Constraint(first, POSITIVE), Constraint(second, POSITIVE)]
        difference = ln(first) - ln(second)
    else:
        domain, difference = [], exp(first - second) - 1
    defined = _list_conditions(first, second)
    subgoal = case.add_constraints(*defined, *domain, Constraint(difference, rule.signs))
    # The order precedes the domain, so that each side case of the domain may assume it.
    conditions = [*defined, Constraint(first - second, rule.signs), *domain]
    return Inference([(case, conditions)], [subgoal])


def _change_variables(rule: ChangeVariables, case: Case) -> Inference:
    values = {definition.variable: definition.value for definition in rule.definitions}
    used_terms = [*case.variables, *values.values(), *(term for term, _ in case.deferred)]
    used_variables = collect_variables(used_terms)
    require(len(values) == len(rule.definitions), "ChangeVariables: a variable is defined twice")
    require(
        all(map(is_fresh, values)) and values.keys().isdisjoint(used_variables),
        "ChangeVariables: a defined variable is not fresh",
    )
    replacements, unfold = dict(rule.replacements), Substitution(values)
    require(
        values.keys().isdisjoint(collect_variables(replacements)),
        "ChangeVariables: a replaced term contains a defined variable",
    )
    conditions = _list_conditions(
        *values.values(), *replacements, *map(unfold, replacements.values())
    )
    conditions += [
        Constraint(unfold(new) - old, ZERO)
        for old, new in replacements.items()
        if unfold(new) is not old
    ]
    ranges: list[Constraint] = []
    for definition in rule.definitions:
        for constraints, term in ((ranges, definition.variable), (conditions, definition.value)):
            constraints.append(Constraint(term, definition.signs))
            constraints.append(Constraint(1 - term, definition.complement_signs))
    return Inference([(case, conditions)], [_substitute_case(case, ranges, replacements)])


def _bound_logarithms(rule: BoundLogarithms, case: Case) -> Inference:
    term, logs = rule.term, rule.logs
    require(is_subset(rule.signs, NONPOSITIVE), "BoundLogarithms: term may be positive")
    require(rule.axiom in LOWER_BOUNDS, f"BoundLogarithms: unknown axiom {rule.axiom!r}")
    conditions = [*_list_conditions(term, *chain.from_iterable(logs)), Constraint(term, rule.signs)]
    for weight, u in logs:
        conditions += [Constraint(weight, NONNEGATIVE), Constraint(u, POSITIVE)]
    remainder = term - add(*(weight * ln(u) for weight, u in logs))
    bounds = add(*(weight * LOWER_BOUNDS[rule.axiom](u) for weight, u in logs))
    subgoals = [case.add_constraints(Constraint(remainder + bounds, NEGATIVE))]
    if rule.signs & ZERO:
        equalities = (Constraint(weight * (u - 1), ZERO) for weight, u in logs)
        subgoals.append(case.add_constraints(*equalities))
    return Inference([(case, conditions)], subgoals)


def _apply_mean_value(rule: MeanValue, case: Case) -> Inference:
    function, x, start = rule.function, rule.variable, rule.start
    require(isinstance(x, Variable), "MeanValue: variable is a compound term")
    require(x not in start.variables, "MeanValue: variable occurs in start")
    require(is_subset(rule.signs, NONPOSITIVE), "MeanValue: function may be positive")
    require(rule.direction in STRICT, "MeanValue: direction is not a strict sign")
    subterms = iter_subterms([function])
    require(not any(isinstance(t, Opaque) for t in subterms), "MeanValue: function is not scalar")
    at_start, direction = Substitution({x: start}), Constraint(x - start, rule.direction)
    initial_value = at_start(function)
    conditions = _list_conditions(function, start, initial_value)
    conditions += [Constraint(function, rule.signs), direction]
    for term, allowed in rule.invariants:
        conditions += add_conditions([Constraint(term, allowed)])
        if x in term.variables:
            is_convex = allowed != NONZERO and is_linear(term, x)
            require(is_convex, "MeanValue: an invariant is not convex in variable")
            conditions.append(Constraint(at_start(term), allowed | ZERO))
    segment = Case([*rule.invariants, *iter_conditions(start), direction], None)
    smoothness = list(iter_conditions(function, x))
    initial_signs = NEGATIVE | (rule.signs & ZERO if rule.strict_start else 0)
    change_signs = NEGATIVE | (0 if rule.strict_start else rule.signs & ZERO)
    slope = Constraint(differentiate(function, x), PRODUCT_SIGNS[change_signs][rule.direction])
    subgoals = [
        segment.add_constraints(*add_conditions([Constraint(initial_value, initial_signs)])),
        segment.add_constraints(*smoothness, slope),
    ]
    return Inference([(case, conditions), (segment, smoothness)], subgoals)


def _check_identity(rule: Positivstellensatz, case: Case) -> Inference:
    is_oriented = all(signs in (ZERO, POSITIVE, NONNEGATIVE) for _, signs in rule.facts)
    require(is_oriented, "Positivstellensatz: a fact may be negative")
    values, has_positive_summand = [], False
    for summand in rule.summands:
        require(summand.coefficient > 0, "Positivstellensatz: a coefficient is not positive")
        in_range = all(0 <= index < len(rule.facts) for index in summand.fact_indices)
        require(in_range, "Positivstellensatz: fact_indices are out of range")
        facts = [rule.facts[index] for index in summand.fact_indices]
        fact_signs = {fact.signs for fact in facts}
        has_positive_summand |= summand.multiplier is ONE_TERM and fact_signs <= {POSITIVE}
        weight = summand.multiplier ** (1 if ZERO in fact_signs else 2)
        values.append(multiply(make_number(summand.coefficient), weight, *(f.term for f in facts)))
    require(has_positive_summand, "Positivstellensatz: no summand is positive")
    total = add(*values)
    is_zero = case.signs.ring.normalize(total).numerator.is_zero()
    require(is_zero, "Positivstellensatz: the sum is not zero")
    return Inference([(case, [*add_conditions(rule.facts), *iter_conditions(total)])], ())


def _subdivide_box(rule: Subdivision, case: Case) -> Inference:
    variables = [variable for variable, _, _ in rule.box]
    is_complete = variables == collect_variables(term for term, _ in rule.constraints)
    require(is_complete, "Subdivision: box does not list the variables of constraints in order")
    require(rule.max_box_count <= MAX_BOX_COUNT, "Subdivision: max_box_count is too large")
    undecided = find_undecided_boxes(rule.box, rule.constraints, rule.max_box_count)
    require(not undecided, "Subdivision: a part of box may have a solution")
    bounds = [
        Constraint(margin, NONNEGATIVE)
        for x, low, high in rule.box
        for margin in (x - make_number(low), make_number(high) - x)
    ]
    return Inference([(case, [*bounds, *add_conditions(rule.constraints)])], ())


def is_linear(term: Term, variable: Term) -> bool:
    if term is variable or variable not in term.variables:
        return True
    varying = [arg for arg in term.args if variable in arg.variables]
    is_linear_node = isinstance(term, Add) or (isinstance(term, Multiply) and len(varying) == 1)
    return is_linear_node and all(is_linear(arg, variable) for arg in varying)
