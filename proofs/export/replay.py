"""Run Coq on theorems, and check the axioms that they use. `coqc` alone would accept `Admitted`."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from oddsproof.common.errors import InputError
from oddsproof.proofs.export.sources import CoqFile, CoqTheorem

REAL_NUMBER_AXIOMS = frozenset(
    [
        "ClassicalDedekindReals.sig_forall_dec",
        "ClassicalDedekindReals.sig_not_dec",
        "Classical_Prop.classic",
        "FunctionalExtensionality.functional_extensionality_dep",
    ]
)
_PRIMITIVES = """int add addc addcarryc addmuldiv compare div diveucl diveucl_21 eqb head0 land leb
    lor lsl lsr ltb lxor mod mul mulc sub subc subcarryc tail0"""
_SPECIFICATIONS = """add_spec addc_def_spec addcarryc_def_spec addmuldiv_def_spec compare_def_spec
    div_spec diveucl_21_spec diveucl_def_spec eqb_correct eqb_refl head0_spec land_spec leb_spec
    lor_spec lsl_spec lsr_spec ltb_spec lxor_spec mod_spec mul_spec mulc_spec of_to_Z sub_spec
    subc_def_spec subcarryc_def_spec tail0_spec"""
INTERVAL_AXIOMS = frozenset(
    [f"PrimInt63.{name}" for name in _PRIMITIVES.split()]
    + [
        f"{module}.{name}"
        for name in _SPECIFICATIONS.split()
        for module in ("Uint63", "Uint63Axioms")
    ]
)
"""Coq's machine integers, with which the tactic `interval` computes."""
MAX_COMMAND_SECONDS = 600
"""Coq measures wall time, so this is far above what any proof needs."""

_INSTALL_ADVICE = (
    "replaying needs Coq with the libraries Coquelicot and Interval; install them with "
    "`apt install coq libcoq-coquelicot libcoq-interval` or `opam install coq-interval`"
)
_ERROR = re.compile(r'File "[^"]*", line (?P<line>\d+)[^\n]*\nError:(?P<message>.*)', re.DOTALL)
_AXIOM_NAME = re.compile(r"^(\S+)", re.MULTILINE)
_MAX_MESSAGE_CHARACTERS = 200


def find_compiler() -> list[str]:
    """Return the command that compiles a Coq file. Raise InputError if Coq is not installed."""
    if path := shutil.which("coqc"):
        return [path]
    if path := shutil.which("rocq"):
        return [path, "compile"]
    raise InputError(f"neither coqc nor rocq is on the PATH: {_INSTALL_ADVICE}")


def get_coq_version() -> str:
    output = subprocess.run([*find_compiler(), "--print-version"], capture_output=True, text=True)
    return output.stdout.partition(" ")[0].strip()


def replay_theorems(theorems: Sequence[CoqTheorem]) -> dict[CoqTheorem, str]:
    """Return a reason for each of `theorems` and their dependencies that Coq does not accept."""
    failures: dict[CoqTheorem, str] = {}
    pending = list(CoqFile(theorems).names)
    while pending and (new_failures := _find_failures(CoqFile(pending))):
        failures |= new_failures
        for theorem in pending:
            if theorem not in failures and any(d in failures for d in theorem.dependencies):
                failures[theorem] = "it uses a theorem that Coq rejected"
        pending = [theorem for theorem in pending if theorem not in failures]
    return failures


def _find_failures(file: CoqFile) -> dict[CoqTheorem, str]:
    """Compile `file` once. Return nothing if it is accepted, and else at least one failure."""
    library = file.format_library() + f"Set Default Timeout {MAX_COMMAND_SECONDS}.\n"
    texts = [file.format_theorem(theorem) for theorem in file.names]
    # One query for all theorems, since each takes a second.
    bindings = "".join(f"let _ := {name} in\n" for name in file.names.values())
    query = f'Definition replayed := {bindings}I.\nRedirect "axioms" Print Assumptions replayed.\n'
    with TemporaryDirectory() as directory:
        source, report = Path(directory, "Replay.v"), Path(directory, "axioms.out")
        source.write_text("".join([library, *texts, query]), encoding="utf-8")
        command = [*find_compiler(), "-q", "-noglob", source.name]
        result = subprocess.run(
            command, cwd=directory, capture_output=True, encoding="utf-8", errors="replace"
        )
        is_compiled = result.returncode == 0 and report.exists()
        assumptions = report.read_text(encoding="utf-8") if is_compiled else ""
    if is_compiled:
        reason = find_axiom_violation(assumptions, uses_interval=any(t.lemmas for t in file.names))
        return dict.fromkeys(file.names, reason) if reason else {}
    error = _ERROR.search(result.stderr)
    message = " ".join((error["message"] if error else result.stderr).split())
    message = message[:_MAX_MESSAGE_CHARACTERS] or f"it exited with status {result.returncode}"
    line, (library_end, *ends) = int(error["line"]) if error else 0, _count_lines(library, *texts)
    if 0 < line <= library_end and "Require" in library.splitlines()[line - 1]:
        raise InputError(f"Coq cannot load a library ({message}): {_INSTALL_ADVICE}")
    failed = [t for t, end in zip(file.names, ends, strict=True) if library_end < line <= end]
    return dict.fromkeys(failed[:1] or file.names, f"Coq rejected it: {message}")


def _count_lines(*texts: str) -> list[int]:
    return list(accumulate(text.count("\n") for text in texts))


def find_axiom_violation(assumptions: str, *, uses_interval: bool) -> str | None:
    """Return why the output of `Print Assumptions` is not acceptable, or None if it is."""
    heading, _, listing = assumptions.strip().partition("\n")
    if heading == "Closed under the global context" and not listing:
        return None
    if heading != "Axioms:":
        return "Coq did not list the axioms that it uses"
    allowed = {*REAL_NUMBER_AXIOMS, *(INTERVAL_AXIOMS if uses_interval else ())}
    # Coq prints the shortest unambiguous suffix of each name. The file itself declares no axiom.
    suffixes = {name.split(".", i)[-1] for name in allowed for i in range(name.count(".") + 1)}
    if others := sorted(set(_AXIOM_NAME.findall(listing)) - suffixes):
        return f"it uses axioms that are not allowed: {', '.join(others)}"
    return None
