"""The theorem of a step: its statement from `statements`, its proof from the kernel's record."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce

from oddsproof.proofs.export.certificates import Branch
from oddsproof.proofs.export.context import Context, Mode
from oddsproof.proofs.export.conversion import Converter
from oddsproof.proofs.export.derivations import translate_derivation
from oddsproof.proofs.export.expressions import (
    AND,
    FALSE,
    TRUE,
    Expr,
    NotExportableError,
    combine_operands,
    make_expr,
    replace_subterms,
)
from oddsproof.proofs.export.facts import (
    Fact,
    abstract_proof,
    apply_lemma,
    conjoin_facts,
    format_proof,
    make_hypothesis,
    split_conjunction,
    state_sign,
)
from oddsproof.proofs.export.models import Assignment
from oddsproof.proofs.export.sources import PLACEHOLDER, CoqTheorem
from oddsproof.proofs.export.statements import Claim, StatementPrinter
from oddsproof.proofs.trusted.indexed.kernel import IndexedRefutation, IndexedTheorem
from oddsproof.proofs.trusted.indexed.models import Model
from oddsproof.proofs.trusted.kernel import Refutation, Theorem
from oddsproof.proofs.trusted.terms import Constraint


def export_theorem(
    printer: StatementPrinter,
    claim: Claim,
    theorem: Theorem | IndexedTheorem,
    kernel_lemmas: Sequence[Theorem | IndexedTheorem],
    lemmas: Sequence[Claim],
) -> CoqTheorem:
    """`lemmas` state those of `kernel_lemmas` that were exported, and are its dependencies."""
    premises = {formula: make_hypothesis(formula) for formula in claim.premises}
    facts = list(premises.values())
    for index, lemma in enumerate(lemmas):
        arguments: list[Expr | Fact] = [*lemma.variables.values()]
        arguments += [premises[formula] for formula in lemma.premises]
        instance = apply_lemma(
            combine_operands(AND, lemma.conclusions), f"{PLACEHOLDER}{index}", *arguments
        )
        facts += split_conjunction(instance, len(lemma.conclusions))
    convert = Converter(claim.variables)
    if isinstance(theorem, Theorem):
        context = Context().assume_facts(*facts)
        scalar_lemmas = [lemma for lemma in kernel_lemmas if isinstance(lemma, Theorem)]
        lemma_constraints = [c for lemma in scalar_lemmas for c in lemma.proposition.constraints]
        context = context.assume_facts(
            *_prove_proposition(context, convert, theorem, lemma_constraints)
        )
    else:
        context = Context(mode=Mode.INDEXED).assume_facts(*facts)
        context = context.assume_facts(translate_derivation(context, convert, theorem.derivation))
    result = conjoin_facts([context.prove_formula(formula) for formula in claim.conclusions])
    proof = abstract_proof([*claim.variables.values(), *premises.values()], result)
    return _format_theorem(printer.format_theorem(claim), proof)


def _prove_proposition(
    context: Context, convert: Converter, theorem: Theorem, lemma_constraints: Sequence[Constraint]
) -> list[Fact]:
    """Prove each guard that has a certificate, and the relation."""
    known = theorem.premises.case.add_constraints(*lemma_constraints)
    facts: dict[Constraint, Fact] = {}

    def get_fact(constraint: Constraint) -> Fact:
        if constraint not in facts:
            facts[constraint] = context.prove_formula(
                state_sign(constraint.signs, convert(constraint.term))
            )
        return facts[constraint]

    proved = []
    for failure in theorem.premises.list_failure_cases(theorem.proposition):
        branch = Branch(known.add_constraints(*failure), get_fact, convert, context.signs)
        proved.append(branch.exclude_constraint(failure[-1], theorem.proof.certificates))
        facts[failure[-1].negate()] = proved[-1]
    return proved


def export_refutation(
    printer: StatementPrinter, claim: Claim, refutation: Refutation | IndexedRefutation
) -> CoqTheorem:
    if isinstance(refutation, Refutation):
        model, is_defined = Model(refutation.point), refutation.failed_guard is None
    else:
        model, is_defined = refutation.model, refutation.failed_condition is None
    assignment, statement = Assignment(claim.variables, model), make_hypothesis(make_expr("_"))
    premises = [assignment.prove_instance(formula) for formula in claim.premises]
    conclusions = list(map(assignment.instantiate_formula, claim.conclusions))
    instance = apply_lemma(
        combine_operands(AND, conclusions), statement, *assignment.values.values(), *premises
    )
    *guards, formula = split_conjunction(instance, len(conclusions))
    for fact in [formula] if is_defined else guards:
        with suppress(NotExportableError):
            contradiction = apply_lemma(
                FALSE, assignment.context.prove_formula(make_expr("~", fact.statement)), fact
            )
            proof = abstract_proof([statement], assignment.discharge_hypotheses(contradiction))
            return _format_theorem(printer.format_refutation(claim), proof)
    raise NotExportableError("its failure at the counterexample has no Coq translation")


def export_witness(printer: StatementPrinter, claim: Claim, model: Model) -> CoqTheorem:
    """Return the theorem that some values satisfy the premises of `claim`."""
    assignment = Assignment(claim.variables, model)
    fact = conjoin_facts([*map(assignment.prove_instance, claim.premises), apply_lemma(TRUE, "I")])
    values, quantified = dict(assignment.values), list[Expr]()
    while values:
        variable, value = values.popitem()
        body = replace_subterms(combine_operands(AND, [*claim.premises, TRUE]), values)
        body = reduce(lambda inner, x: make_expr("exists", x, inner), quantified, body)
        quantified.append(variable)
        arguments = make_expr("_"), make_expr("fun", variable, body), value, fact
        fact = apply_lemma(make_expr("exists", variable, body), "@ex_intro", *arguments)
    return _format_theorem(
        printer.format_satisfiability(claim), assignment.discharge_hypotheses(fact).proof
    )


def _format_theorem(statement: str, proof: Expr) -> CoqTheorem:
    """Return a theorem whose name, comment and dependencies the caller fills in."""
    assert not proof.free
    lemmas, term = format_proof(proof, PLACEHOLDER)
    return CoqTheorem("", "", statement, term, lemmas)
