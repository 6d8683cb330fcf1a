"""Translate the certificate of a scalar case to a proof of False, with one lemma for each rule."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from oddsproof.proofs.export.analytic_rules import apply_mean_value, bound_logarithms, subdivide_box
from oddsproof.proofs.export.canonical import restate_sign
from oddsproof.proofs.export.conversion import Converter, Transport, discharge_definitions
from oddsproof.proofs.export.expressions import (
    Expr,
    NotExportableError,
    combine_operands,
    make_expr,
    make_integer,
    make_natural,
    make_variable,
)
from oddsproof.proofs.export.facts import (
    Fact,
    apply_lemma,
    chain_equations,
    derive_equation,
    exclude_sign,
    flip_equation,
    make_hypothesis,
    meet_signs,
    refute_empty_sign,
    rewrite_sign,
    state_sign,
)
from oddsproof.proofs.export.reflection import evaluate_sign, prove_identity
from oddsproof.proofs.export.signs import Signs
from oddsproof.proofs.trusted import certificate as rules
from oddsproof.proofs.trusted import terms
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import Certificate
from oddsproof.proofs.trusted.rules import apply_rule, find_certificate
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Constraint,
    Term,
)

_REWRITING_RULES = (
    rules.Defer | rules.Resume | rules.Eliminate | rules.ChangeVariables | rules.MeanValue
)
"""The rules whose subgoals have another origin, or other variables, than their case."""

type FactSource = Callable[[Constraint], Fact]


@dataclass(frozen=True)
class Branch:
    """A case of the kernel. `get_fact` proves each of its constraints.

    `parent` and `aliases` are as for `Signs`. After a `Defer` rule, `deferral` is the node that
    applied it, and `get_origin` proves the equation of each entry of `case.origin`.
    """

    case: Case
    get_fact: FactSource
    convert: Converter
    parent: Signs | None = None
    aliases: Mapping[Expr, Fact] = field(default_factory=dict)
    deferral: RuleApplication | None = None
    get_origin: Callable[[Term], Fact] | None = None

    def prove_false(self, certificates: Iterable[Certificate]) -> Fact:
        return RuleApplication(self, find_certificate(self.case, certificates)).prove_false()

    def exclude_constraint(
        self, constraint: Constraint, certificates: Iterable[Certificate]
    ) -> Fact:
        """Prove the negation of `constraint`, which is one of the case."""
        hypothesis = make_hypothesis(state_sign(constraint.signs, self.convert(constraint.term)))
        branch = replace(
            self, get_fact=lambda c: hypothesis if c == constraint else self.get_fact(c)
        )
        return exclude_sign(hypothesis, branch.prove_false(certificates))


class RuleApplication:
    """One application of a rule. A constraint that cannot be proved is assumed to be unneeded."""

    def __init__(self, branch: Branch, certificate: Certificate) -> None:
        self.branch, self.rule, self.children = branch, certificate.rule, certificate.children
        self.case, self.convert = (
            branch.case.replace_constraints(certificate.constraints),
            branch.convert,
        )
        self.facts: dict[Constraint, Fact] = {}

    @cached_property
    def signs(self) -> Signs:
        """It is lazy, since a `Defer` rule needs none of its constraints in normal form."""
        for constraint in self.case.constraints:
            with suppress(NotExportableError):
                self.prove_constraint(constraint)
        return Signs(self.facts.values(), self.branch.parent, self.branch.aliases)

    def prove_constraint(self, constraint: Constraint) -> Fact:
        if constraint not in self.facts:
            if constraint in self.case.constraints:
                self.facts[constraint] = self.branch.get_fact(constraint)
            else:
                self.facts[constraint] = self.signs.prove_sign(
                    self.convert(constraint.term), constraint.signs
                )
        return self.facts[constraint]

    def make_child(self, case: Case, *new_facts: Fact) -> Branch:
        """Return the branch of `case`. A new constraint restates `new_facts` or is entailed."""
        restated = Signs(new_facts, self.signs)

        def get_fact(constraint: Constraint) -> Fact:
            if new_facts and constraint not in self.case.constraints:
                with suppress(NotExportableError):
                    return restated.prove_sign(
                        self.convert(constraint.term), constraint.signs, is_quick=True
                    )
            return self.prove_constraint(constraint)

        return replace(self.branch, case=case, get_fact=get_fact, parent=self.signs, aliases={})

    def prove_side_conditions(self, case: Case, conditions: Iterable[Constraint]) -> None:
        """Prove those that have a child. `prove_constraint` infers the others on demand."""
        proved, available = [], set(case.constraints)
        for condition in conditions:
            failure = condition.negate()
            for child in self.children if condition not in available else ():
                if set(child.constraints) - available == {failure}:
                    side_case = case.replace_constraints(child.constraints)
                    proved.append(self.make_child(side_case).exclude_constraint(failure, [child]))
                    self.facts[condition] = proved[-1]
                    break
            available.add(condition)
        if proved:
            self.signs = self.signs.add_facts(proved)

    def prove_false(self) -> Fact:
        rule = self.rule
        if isinstance(rule, rules.Contradiction):
            return self.signs.prove_false()
        if isinstance(rule, rules.RealArithmetic):
            raise NotExportableError("its proof rests on z3, which gives no certificate")
        for child in self.children:
            if set(child.constraints) <= set(self.case.constraints) and not isinstance(
                rule, _REWRITING_RULES
            ):
                return self.make_child(self.case).prove_false([child])
        inference = apply_rule(rule, self.case)
        for case, conditions in inference.conditions[:1]:
            self.prove_side_conditions(case, conditions)
        match rule:
            case rules.Split(term, branches):
                fact = self.prove_constraint(
                    Constraint(term, sum(s for s in (1, 2, 4) if any(s & b for b in branches)))
                )
                for signs, case in zip(branches, inference.subgoals, strict=True):
                    excluded = self.make_child(case).exclude_constraint(
                        Constraint(term, signs), self.children
                    )
                    fact = meet_signs(fact, excluded)
                return refute_empty_sign(fact)
            case rules.Weaken():
                return self.make_child(inference.subgoals[0]).prove_false(self.children)
            case rules.Eliminate(variable, value):
                equations = {variable: (value, self._prove_equation(variable, value))}
                return self._substitute_terms(inference.subgoals[0], self.convert, equations)
            case rules.ChangeVariables():
                return self._change_variables(rule, inference.subgoals[0])
            case rules.Monotonicity():
                return self.make_child(inference.subgoals[0], self._prove_order(rule)).prove_false(
                    self.children
                )
            case rules.BoundLogarithms():
                return bound_logarithms(self, rule, inference.subgoals)
            case rules.MeanValue():
                return apply_mean_value(self, rule, inference)
            case rules.Positivstellensatz():
                return self._check_identity(rule)
            case rules.Defer():
                (case,) = inference.subgoals
                deferred = replace(
                    self.branch,
                    case=case,
                    get_fact=self.prove_constraint,
                    deferral=self,
                    get_origin=None,
                )
                return deferred.prove_false(self.children)
            case rules.Subdivision():
                return subdivide_box(self, rule)
            case rules.Resume():
                return self._restore_deferred(inference.subgoals[0])
        raise NotExportableError(f"the rule {type(rule).__name__} has no Coq translation")

    def _prove_equation(self, left: Term, right: Term) -> Fact:
        sides = self.convert(left), self.convert(right)
        difference = Constraint(left - right, ZERO)
        if difference not in self.facts and difference not in self.case.constraints:
            with suppress(NotExportableError):
                return self.signs.prove_equation(*sides)
        zero = restate_sign(self.prove_constraint(difference), sides[0] - sides[1])
        return derive_equation(*sides, "sign_to_equation", *sides, zero)

    def apply_in(
        self, case: Case, get_fact: FactSource, convert: Converter, parent: Signs
    ) -> RuleApplication:
        """Return this application in another `case`, for a rule with side conditions in two."""
        certificate = Certificate(case.constraints, self.rule, self.children)
        return RuleApplication(Branch(case, get_fact, convert, parent), certificate)

    def _substitute_terms(
        self,
        case: Case,
        convert: Converter,
        equations: Mapping[Term, tuple[Term, Fact]],
        *ranges: Fact,
    ) -> Fact:
        transport = Transport(self.convert, convert, equations)
        sources = {
            Constraint(transport.substitute(c.term), c.signs): c for c in self.case.constraints
        }
        declared = Signs(ranges)

        def get_fact(constraint: Constraint) -> Fact:
            if source := sources.get(constraint):
                return rewrite_sign(self.prove_constraint(source), transport(source.term))
            if ranges:
                return declared.prove_sign(
                    convert(constraint.term), constraint.signs, is_quick=True
                )
            return self.prove_constraint(constraint)

        def get_origin(term: Term) -> Fact:
            if self.case.origin and self.branch.get_origin and term in self.case.origin:
                return chain_equations(
                    self.branch.get_origin(term), transport(self.case.origin[term])
                )
            return transport(term)

        deferral = self.branch.deferral
        child = Branch(
            case, get_fact, convert, self.signs, transport.aliases, deferral, cache(get_origin)
        )
        return child.prove_false(self.children)

    def _change_variables(self, rule: rules.ChangeVariables, case: Case) -> Fact:
        convert = self.convert.rebind_variables(
            {d.variable: make_variable() for d in rule.definitions}
        )
        definitions: dict[Term, tuple[Term, Fact]] = {}
        ranges = []
        for d in rule.definitions:
            variable, value = convert(d.variable), self.convert(d.value)
            definitions[d.variable] = d.value, make_hypothesis(make_expr("=", variable, value))
        unfold = Transport(convert, self.convert, definitions)
        for d in rule.definitions:
            for term, signs in ((d.variable, d.signs), (1 - d.variable, d.complement_signs)):
                with suppress(NotExportableError):
                    fact = self.prove_constraint(Constraint(unfold.substitute(term), signs))
                    ranges.append(rewrite_sign(fact, flip_equation(unfold(term))))
        equations = {}
        for old, new in rule.replacements:
            equation = flip_equation(self._prove_equation(unfold.substitute(new), old))
            equations[old] = new, chain_equations(equation, flip_equation(unfold(new)))
        result = self._substitute_terms(case, convert, equations, *ranges)
        return discharge_definitions([fact for _, fact in definitions.values()], result)

    def _restore_deferred(self, case: Case) -> Fact:
        deferral, get_origin = self.branch.deferral, self.branch.get_origin
        if deferral is None:
            return self.make_child(case).prove_false(self.children)
        origin = (self.case.origin or {}).items()
        equations = {old: (new, get_origin(old)) for old, new in origin if get_origin}
        transport = Transport(deferral.convert, self.convert, equations)
        sources = {Constraint(transport.substitute(c.term), c.signs): c for c in self.case.deferred}

        def get_fact(constraint: Constraint) -> Fact:
            if constraint in self.case.constraints or constraint not in sources:
                return self.prove_constraint(constraint)
            return rewrite_sign(
                deferral.prove_constraint(sources[constraint]), transport(sources[constraint].term)
            )

        child = replace(self.make_child(case), get_fact=get_fact, aliases=transport.aliases)
        return child.prove_false(self.children)

    def _prove_order(self, rule: rules.Monotonicity) -> Fact:
        a, b, signs = self.convert(rule.first), self.convert(rule.second), rule.signs
        order = restate_sign(
            self.prove_constraint(Constraint(rule.first - rule.second, signs)), a - b
        )
        if rule.function == "exp":
            return apply_lemma(
                state_sign(signs, make_expr("exp", a - b) - 1), "exp_order", *order.lemma_arguments
            )
        domain = POSITIVE if rule.function == "ln" else NONNEGATIVE
        facts = (
            order,
            *(
                self.prove_constraint(Constraint(term, domain))
                for term in (rule.first, rule.second)
            ),
        )
        if rule.function == "ln":
            statement = state_sign(signs, make_expr("ln", a) - make_expr("ln", b))
            return apply_lemma(statement, "ln_order", order.left, a, b, *facts)
        statement = state_sign(
            signs,
            make_expr("^", a, make_natural(rule.function))
            - make_expr("^", b, make_natural(rule.function)),
        )
        return apply_lemma(
            statement, "power_order", make_natural(rule.function - 1), order.left, a, b, *facts
        )

    def _check_identity(self, rule: rules.Positivstellensatz) -> Fact:
        facts, summands = [self.prove_constraint(constraint) for constraint in rule.facts], []
        for summand in rule.summands:
            factors = [facts[index] for index in summand.fact_indices]
            exponent = 1 if any(fact.signs == ZERO for fact in factors) else 2
            weight = self.convert(terms.make_number(summand.coefficient))
            parts = weight, self.convert(summand.multiplier) ** exponent, *(f.term for f in factors)
            summands.append(combine_operands("*", parts))
        positive = evaluate_sign(combine_operands("+", summands), facts)
        zero = make_integer(0)
        try:
            equation = prove_identity(positive.term, zero)
        except NotExportableError:
            equation = self.signs.prove_equation(positive.term, zero)
        return refute_empty_sign(
            meet_signs(rewrite_sign(positive, equation), evaluate_sign(zero, []))
        )
