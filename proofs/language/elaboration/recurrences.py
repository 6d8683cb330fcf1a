"""The meaning of a recurrence, from its base values and its step."""

from collections.abc import Sequence

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.elaboration.expressions import Binding, Elaborator
from oddsproof.proofs.language.elaboration.partial_derivatives import substitute_expression
from oddsproof.proofs.language.syntax import SourceError
from oddsproof.proofs.trusted.indexed.assertions import Condition, ConditionalTerm
from oddsproof.proofs.trusted.indexed.binders import (
    Array,
    IntegerVariable,
    bind,
    make_fresh_variable,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    Comparison,
    SufficientCondition,
    Universal,
    compare,
    equate,
    imply,
)
from oddsproof.proofs.trusted.indexed.operators import (
    Conditional,
    RealPower,
    make_element,
    make_recurrence,
)
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    Term,
    Variable,
    collect_variables,
    iter_subterms,
    make_number,
)


def define_recurrence(
    elaborator: Elaborator, bases: Sequence[syntax.RecurrenceBase], step: syntax.RecurrenceStep
) -> Binding:
    """Return the binding of the recurrence's name. `bases` have consecutive indices."""
    order, start = len(bases), make_number(bases[0].index)
    initial = [elaborator.isolate(base.body) for base in bases]
    t, index = make_fresh_variable(IntegerVariable), make_fresh_variable(IntegerVariable)
    previous = [make_fresh_variable(Variable) for _ in bases]
    history = make_element(make_fresh_variable(Array), index)
    elaborator.bindings[step.name] = Binding(ConditionalTerm(history), (index,), is_indexed=True)
    body = elaborator.isolate(step.body, {step.variable: t + order - step.offset})
    for use in elaborator.variations:
        if history.operands[0] in use.arguments - use.varied:
            message = (
                f"this {use.operator} would hold the earlier terms of `{step.name}` fixed, though "
                f"they may depend on `{use.name}`; put it in a function, and apply that to the term"
            )
            raise SourceError.from_node(use.node, message)
    elements: dict[Term, Term] = {}
    for i in range(order):
        elements[history.rebuild(history.operands[0], t + i)] = previous[i]
        elements[history.rebuild(history.operands[0], start + i)] = initial[i].term
    body = substitute_expression(body, elements)
    if history.operands[0] in collect_variables([body.term, *(c.formula for c in body.conditions)]):
        raise SourceError.from_node(
            step,
            f"`{step.name}` has {order} base value{'s' * (order > 1)}, so its step may use only "
            f"the {order} preceding term{'s' * (order > 1)}",
        )
    function = bind([t, *previous], body.term)
    node = make_recurrence(index, start, function, *(value.term for value in initial))
    at_terms = dict(zip(previous, node.list_step_arguments(t)[1:], strict=True))
    predicates = [
        (bind([t], formula), message)
        for formula, message in substitute_expression(body, at_terms).conditions
    ]
    reached = [condition for value in initial for condition in value.conditions]
    reached += [Condition(Universal.build(start, index - order, p), text) for p, text in predicates]
    if order > 1 or not _is_always_evaluated(previous[0], body.term):
        # An earlier term need not be defined unless it is used, but the last step always is.
        is_stepped = compare(index - order - start, NONNEGATIVE)
        reached = [
            *(
                Condition(imply(equate(index, start + i), f), text)
                for i, v in enumerate(initial)
                for f, text in v.conditions
            ),
            *(Condition(imply(is_stepped, p(index - order)), text) for p, text in predicates),
            *(Condition(SufficientCondition.intern(f), text) for f, text in reached),
        ]
    in_range = Condition(compare(index - start, NONNEGATIVE), f"`{step.name}` is below its base")
    return Binding(ConditionalTerm(node, (in_range, *reached)), (index,), is_indexed=True)


def _is_always_evaluated(variable: Variable, term: Term) -> bool:
    for node in iter_subterms([term]):
        match node:
            case Conditional(operands=(test, *branches)):
                if _is_always_evaluated(variable, test):
                    return True
                if all(_is_always_evaluated(variable, branch) for branch in branches):
                    return True
            case RealPower() | Comparison():
                if any(_is_always_evaluated(variable, operand) for operand in node.operands):
                    return True
            case _ if node is variable:
                return True
    return False
