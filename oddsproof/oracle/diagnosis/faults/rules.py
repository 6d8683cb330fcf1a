"""The fault of following another built-in rule."""

from oddsproof.oracle.diagnosis.faults.registry import DiagnosedFault
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron.rules import RULES, Rule


def list_other_rules(specification: Specification, op: str) -> list[Rule]:
    """A `replay` can follow an operant rule only if its requests have draws."""
    rule = specification.rule
    has_draws = rule.operant or op != "replay"
    return [
        other
        for other in RULES.values()
        if (specification.closed_form or not other.is_equivalent_to(rule))
        and (has_draws or not other.operant)
    ]


def describe_other_rule(specification: Specification, actual: Rule) -> DiagnosedFault:
    expected, differences = specification.rule, []
    if specification.closed_form:
        differences.append("its equilibrium is fitted, and not naive Bayes")
    elif not specification.has_builtin_rule:
        differences.append(f"not the rule `{expected.name}`")
    else:
        if actual.activation.is_linear != expected.activation.is_linear:
            is_linear = actual.activation.is_linear
            differences.append("the logistic is missing" if is_linear else "a logistic is applied")
        if actual.convex != expected.convex:
            state = "is missing" if actual.convex else "does not belong in the step"
            differences.append(f"the factor a(1-a) {state}")
        if actual.update_probability(0.25) != expected.update_probability(0.25):
            probability = "a" if actual.update_probability(1) else "1-a"
            selection = f"rows are selected with probability {probability}"
            differences.append(selection if actual.operant else "the draws are ignored")
    message = f"This is the `{actual.name}` rule: {', and '.join(differences)}."
    return DiagnosedFault(f"rule-{actual.name}", message, specification.replace_rule(actual))
