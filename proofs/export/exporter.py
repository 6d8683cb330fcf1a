"""Export the steps of one scope in order, each in a child process with its own time limit."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

from oddsproof.proofs.export.expressions import NotExportableError
from oddsproof.proofs.export.sources import CoqExport, CoqTheorem
from oddsproof.proofs.export.statements import Claim, StatementPrinter
from oddsproof.proofs.export.theorems import export_refutation, export_theorem, export_witness
from oddsproof.proofs.language.syntax import Show, Statement
from oddsproof.proofs.trusted.indexed.kernel import IndexedRefutation, IndexedTheorem
from oddsproof.proofs.trusted.indexed.models import Model
from oddsproof.proofs.trusted.kernel import Refutation, Theorem
from oddsproof.proofs.trusted.time_limits import run_with_timeout

MIN_EXPORT_SECONDS = 30.0
"""The CPU time that a translation may take, unless a step's own limit is higher."""
MAX_PROOF_CHARACTERS = 5_000_000
_MAX_RECURSION_DEPTH = 20_000


class Exporter:
    """`file` names the source of `statements` in the comment above each theorem."""

    def __init__(self, statements: Sequence[Statement], file: str) -> None:
        self._printer, self._file = StatementPrinter(statements), file
        self._steps = [statement for statement in statements if isinstance(statement, Show)]
        self._lemmas: dict[int, tuple[CoqTheorem, Claim]] = {}
        """Each exported theorem and its statement, by the `id` of the kernel's record."""
        self._witnesses: dict[object, CoqTheorem | None] = {}

    def export_step(
        self, index: int, outcome: object, scalar_theorems: Sequence[Theorem], seconds: float
    ) -> CoqExport:
        """`scalar_theorems` are those of the kernel, to which `Proof.lemma_indices` refer."""
        claim, step, printer = self._printer.claims[index], self._steps[index], self._printer
        name, location = f"line_{step.location.line}", f"{self._file}:{step.location.line}"
        if not isinstance(outcome, Theorem | IndexedTheorem | Refutation | IndexedRefutation):
            return CoqExport()
        if isinstance(claim, NotExportableError):
            return CoqExport(reason=str(claim))
        if isinstance(outcome, Refutation | IndexedRefutation):
            export = partial(export_refutation, printer, claim, outcome)
            return _run_export(
                export, seconds, name=f"not_{name}", comment=f"{location}: refuted: {step.text}"
            )
        used: Sequence[Theorem | IndexedTheorem]
        if isinstance(outcome, Theorem):
            used = [scalar_theorems[i] for i in outcome.proof.lemma_indices]
            model = Model(outcome.proof.witness)
        else:
            used, model = outcome.lemmas, outcome.witness
        lemmas = dict(self._lemmas[id(lemma)] for lemma in used if id(lemma) in self._lemmas)
        export = partial(export_theorem, printer, claim, outcome, used, list(lemmas.values()))
        result = _run_export(export, seconds, name=name, comment=f"{location}: proved: {step.text}")
        if not result.theorem:
            is_missing = any(id(lemma) not in self._lemmas for lemma in used)
            return CoqExport(reason="it uses a step that has no theorem") if is_missing else result
        theorem = result.theorem._replace(dependencies=tuple(lemmas))
        self._lemmas[id(outcome)] = theorem, claim
        if (key := (*claim.variables, *claim.premises)) not in self._witnesses:
            export = partial(export_witness, printer, claim, model)
            comment = f"{location}: some values satisfy the premises"
            self._witnesses[key] = _run_export(
                export, seconds, name=f"premises_of_{name}", comment=comment
            ).theorem
        return CoqExport(theorem, witness=self._witnesses[key])


def _run_export(
    export: Callable[[], CoqTheorem], seconds: float, *, name: str, comment: str
) -> CoqExport:
    def catch_failure() -> CoqExport:
        sys.setrecursionlimit(_MAX_RECURSION_DEPTH)
        try:
            theorem = export()
        except NotExportableError as error:
            return CoqExport(reason=str(error))
        except Exception as error:
            return CoqExport(reason=f"the export met an internal error: {error!r}")
        if len(theorem.proof) > MAX_PROOF_CHARACTERS:
            return CoqExport(reason=f"its proof exceeds {MAX_PROOF_CHARACTERS:,} characters")
        return CoqExport(theorem._replace(name=name, comment=comment))

    timeout = CoqExport(reason=f"its translation reached the limit of {seconds:g} s, or of memory")
    return run_with_timeout(catch_failure, seconds) or timeout
