"""Translate a natural-deduction `Derivation`, node by node.

The kernel simplifies the formulas that it builds, so each node restates its result by `Context`.
"""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from oddsproof.proofs.export.certificates import Branch
from oddsproof.proofs.export.context import Context, Mode, state_range
from oddsproof.proofs.export.conversion import (
    Converter,
    Transport,
    discharge_definitions,
    get_approach,
)
from oddsproof.proofs.export.expressions import (
    FALSE,
    ZERO,
    Expr,
    NotExportableError,
    bind_variable,
    combine_operands,
    make_expr,
    make_rational,
    make_variable,
    replace_subterms,
)
from oddsproof.proofs.export.facts import (
    Fact,
    abstract_proof,
    apply_lemma,
    flip_equation,
    make_hypothesis,
    prove_by_cases,
    rewrite_sign,
    state_sign,
)
from oddsproof.proofs.export.limit_axioms import LimitAxiomTranslator
from oddsproof.proofs.export.limits import generalize_eventually, prove_eventually_integer
from oddsproof.proofs.export.reflection import evaluate_sign
from oddsproof.proofs.export.signs import Signs
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.indexed import derivations as rules
from oddsproof.proofs.trusted.indexed.binders import IntegerVariable, is_integer
from oddsproof.proofs.trusted.indexed.derivations import Derivation
from oddsproof.proofs.trusted.indexed.formulas import Comparison, Formula, is_between
from oddsproof.proofs.trusted.terms import NONNEGATIVE, POSITIVE, Term, collect_variables


def translate_derivation(context: Context, convert: Converter, derivation: Derivation) -> Fact:
    """Prove the conclusion of `derivation`. Its hypotheses follow from `context`."""
    return _Translator(context, convert, derivation).discharge_hypotheses(context, derivation)


def _substitute_proof(
    fact: Fact, variables: Sequence[Fact | Expr], values: Sequence[Fact | Expr]
) -> Fact:
    return apply_lemma(
        fact.statement, Fact(fact.statement, abstract_proof(variables, fact)), *values
    )


class _Translator:
    def __init__(self, context: Context, convert: Converter, derivation: Derivation) -> None:
        self._convert, self._hypotheses = convert, dict[Expr, Fact]()
        nodes = list(derivation.iter_nodes())
        variables = collect_variables(node.conclusion for node in nodes)
        self._integers = [convert(x) for x in variables if isinstance(x, IntegerVariable)]
        integers = (self._get_hypothesis(make_expr("integer", x)) for x in self._integers)
        self._base = Context(mode=Mode.INDEXED).assume_facts(
            *context.list_facts("everywhere"), *integers
        )
        self._facts: dict[Derivation, Fact] = {}
        for node in nodes:
            fact = self._translate_node(node, [self._facts[premise] for premise in node.premises])
            self._facts[node] = self._restate_facts(convert(node.conclusion), fact)

    def _get_hypothesis(self, formula: Expr) -> Fact:
        if formula not in self._hypotheses:
            self._hypotheses[formula] = make_hypothesis(formula)
        return self._hypotheses[formula]

    def _restate_facts(self, formula: Expr, *facts: Fact) -> Fact:
        if len(facts) == 1 and facts[0].statement is formula:
            return facts[0]
        return self._base.assume_facts(*facts).prove_formula(formula)

    def _discharge_formula(self, fact: Fact, formula: Formula, *sources: Fact) -> Fact:
        """Remove the hypothesis `formula` from `fact`, since it follows from `sources`."""
        hypothesis = self._get_hypothesis(self._convert(formula))
        if hypothesis.proof not in fact.proof.free:
            return fact
        return _substitute_proof(
            fact, [hypothesis], [self._restate_facts(hypothesis.statement, *sources)]
        )

    def discharge_hypotheses(self, context: Context, derivation: Derivation) -> Fact:
        fact = self._facts[derivation]
        for x in self._integers:  # A variable that no rule binds is arbitrary.
            hypothesis = self._get_hypothesis(make_expr("integer", x))
            if x in fact.proof.free and not any(f.left is x for f in context.list_facts("integer")):
                fact = _substitute_proof(fact, [x, hypothesis], [ZERO, context.prove_integer(ZERO)])
        used = [h for h in self._hypotheses.values() if h.proof in fact.proof.free]
        return (
            _substitute_proof(fact, used, [context.prove_formula(h.statement) for h in used])
            if used
            else fact
        )

    def _translate_node(self, node: Derivation, premises: Sequence[Fact]) -> Fact:
        convert, goal = self._convert, self._convert(node.conclusion)
        match rule := node.rule:
            case rules.Assume():
                return self._get_hypothesis(goal)
            case rules.Axiom(name, arguments):
                translator = LimitAxiomTranslator(self._base.assume_facts(*premises), convert)
                if method := getattr(translator, name, None):
                    return method(*arguments)  # type: ignore[no-any-return]
                raise NotExportableError(f"the axiom {name} has no Coq translation")
            case rules.Regroup():
                return self._restate_facts(goal, *premises)
            case rules.Conflict():
                return self._base.assume_facts(*premises).prove_false(is_quick=True)
            case rules.ByContradiction(formula):
                negation = make_hypothesis(make_expr("~", goal))
                contradiction = self._discharge_formula(premises[0], formula.negate(), negation)
                return apply_lemma(goal, "NNPP", goal, abstract_proof([negation], contradiction))
            case rules.ByCases():
                branches = zip(node.premises[0].conclusion.operands, premises[1:], strict=True)

                def prove_case(hypothesis: Fact) -> Fact:
                    disjunct, fact = next(branches)
                    return self._discharge_formula(fact, disjunct, hypothesis)

                return prove_by_cases(premises[0], prove_case)
            case rules.Instantiate(index):
                (lower, upper, body), i = premises[0].statement.args, convert(index)
                in_range = map(
                    self._base.assume_facts(premises[1]).prove_formula, state_range(lower, i, upper)
                )
                return apply_lemma(
                    body(i), "forall_in_elim", *premises[0].lemma_arguments, i, *in_range
                )
            case rules.Generalize(variable):
                lower, i, upper = map(convert, (rule.lower, variable, rule.upper))
                is_whole, *bounds = state_range(lower, i, upper)
                hypotheses = [self._get_hypothesis(is_whole), *map(make_hypothesis, bounds)]
                fact = self._discharge_formula(
                    premises[0], is_between(rule.lower, variable, rule.upper), *hypotheses
                )
                statement = make_expr("forall_in", lower, upper, bind_variable(i, fact.statement))
                return apply_lemma(
                    statement,
                    "forall_in_intro",
                    *statement.args,
                    abstract_proof([i, *hypotheses], fact),
                )
            case rules.GeneralizeEventually(variable):
                y = convert(variable)
                sources = [
                    (self._get_hypothesis(make_expr("integer", y)), prove_eventually_integer())
                ]
                fact = premises[0]
                for node_premise, source in zip(node.premises[1:], premises[1:], strict=True):
                    sources.append((make_hypothesis(source.right(y)), source))
                    formula = node_premise.conclusion.operands[0](variable)
                    fact = self._discharge_formula(fact, formula, sources[-1][0])
                fact = generalize_eventually(get_approach(variable), y, sources, fact)
                return (
                    apply_lemma(goal, "eventually_false", fact.left, fact)
                    if goal is FALSE
                    else fact
                )
            case rules.Rewrite(_, replacements):
                sides = [make_expr("=", *map(convert, pair)) for pair in replacements]
                return self._rewrite_fact(
                    premises[0],
                    goal,
                    list(map(self._restate_facts, sides, premises[1:], strict=True)),
                )
            case rules.Linear(multipliers):
                return self._add_comparisons(
                    node, premises, [Fraction(int(m.p), int(m.q)) for m in multipliers]
                )
            case rules.Scalar():
                return self._refute_scalar(rule, self._base.assume_facts(*premises))
        raise NotExportableError(f"the rule {type(rule).__name__} has no Coq translation")

    def _refute_scalar(self, rule: rules.Scalar, context: Context) -> Fact:
        convert = self._convert.rebind_variables({x: make_variable() for x, _ in rule.values})
        definitions: dict[Term, tuple[Term, Fact]] = {
            x: (value, make_hypothesis(make_expr("=", convert(x), self._convert(value))))
            for x, value in rule.values
        }
        unfold, facts = Transport(convert, self._convert, definitions), {}
        for constraint in rule.constraints:
            equation = unfold(constraint.term)
            fact = context.prove_formula(state_sign(constraint.signs, equation.right))
            facts[constraint] = rewrite_sign(fact, flip_equation(equation))
        branch = Branch(
            Case(rule.constraints, {}), facts.__getitem__, convert, Signs(facts.values())
        )
        return discharge_definitions(
            [fact for _, fact in definitions.values()], branch.prove_false([rule.certificate])
        )

    def _rewrite_fact(self, premise: Fact, goal: Expr, equations: Sequence[Fact]) -> Fact:
        holes = {equation.left: make_variable() for equation in equations}

        def transport(fact: Fact, template: Expr, steps: Sequence[Fact]) -> Fact:
            """Move each hole of `template` from the left side of its equation to the right."""
            values = {hole: step.left for hole, step in zip(holes.values(), steps, strict=True)}
            for hole, step in zip(holes.values(), steps, strict=True):
                predicate = bind_variable(hole, replace_subterms(template, values | {hole: hole}))
                fact = apply_lemma(
                    predicate(step.right), "@eq_ind R", step.left, predicate, fact, step.right, step
                )
                values[hole] = step.right
            return fact

        rewritten = transport(premise, replace_subterms(premise.statement, holes), equations)
        context, template = (
            self._base.assume_facts(premise, rewritten),
            replace_subterms(goal, holes),
        )
        with suppress(NotExportableError):
            return context.prove_formula(goal, is_quick=True)
        new_goal = replace_subterms(
            template, {holes[equation.left]: equation.right for equation in equations}
        )
        return transport(
            context.prove_formula(new_goal), template, list(map(flip_equation, equations))
        )

    def _add_comparisons(
        self, node: Derivation, premises: Sequence[Fact], multipliers: Sequence[Fraction]
    ) -> Fact:
        facts, summands = [], []
        for premise, fact, multiplier in zip(node.premises, premises, multipliers, strict=True):
            assert isinstance(premise.conclusion, Comparison)
            if multiplier < 0:
                fact = evaluate_sign(-fact.term, [fact])
            if fact.signs == POSITIVE and is_integer(premise.conclusion.constraint.term):
                arguments = self._base.list_integer_arguments(fact.term)
                fact = apply_lemma(
                    state_sign(NONNEGATIVE, fact.term - 1), "integer_positive", *arguments, fact
                )
            facts.append(fact)
            summands.append(make_rational(abs(multiplier)) * fact.term)
        return Signs([evaluate_sign(combine_operands("+", summands), facts)]).prove_false(
            is_quick=True
        )
