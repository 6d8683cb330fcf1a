"""The derivation checker beside SymPy and z3, on the test cases, with 3 s of CPU time a step.

`--every 1` runs all the cases. SymPy knows which symbols are positive, and no other assumption.
z3 gets every assumption and every condition for being defined, with ln and exp uninterpreted.
"""

import argparse
import gc
import math
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import sympy
import z3
from _commands import get_children_cpu_seconds

from oddsproof.proofs.checker.session import Session
from oddsproof.proofs.language.parser import ParseError, parse
from oddsproof.proofs.language.syntax import SourceError
from oddsproof.proofs.trusted.terms import (
    POSITIVE,
    RELATIONS,
    ZERO,
    Abs,
    Add,
    Exp,
    Log,
    Multiply,
    Number,
    Power,
    Sqrt,
    iter_subterms,
)
from oddsproof.proofs.trusted.time_limits import get_cpu_time, run_with_timeout

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from known_cases import read_cases

TIMEOUT_SECONDS = 3
OPERATORS = {signs: name for name, signs in RELATIONS.items()}


def translate_term(term, number, variable, functions):
    values = {}
    for node in iter_subterms([term]):
        parts = [values[arg] for arg in node.args]
        if not parts:
            values[node] = number(str(node.value)) if isinstance(node, Number) else variable(node)
        elif isinstance(node, Power):
            values[node] = functions[Power](parts[0], node.exponent)
        else:
            combine = {Add: sum, Multiply: math.prod}.get(type(node))
            values[node] = combine(parts) if combine else functions[type(node)](parts[0])
    return values[term]


def decide_by_checker(session):
    try:
        verdict = next(session.check_step(0, TIMEOUT_SECONDS))["verdict"]
        session.find_witness(session.final_context, TIMEOUT_SECONDS)  # as the command does
        return {"proved": "true", "refuted": "false"}.get(verdict)
    except SourceError:
        return "bad"


def decide_by_sympy(session):
    (goal,) = session.goals
    premises, claim = goal.context.premises, goal.proposition
    if claim is None:
        return None
    positive = {term for term, signs in premises.domain if signs == POSITIVE}

    def symbol(node):
        return sympy.Symbol(node.name, **{"positive" if node in positive else "real": True})

    functions = {Power: pow, Log: sympy.log, Exp: sympy.exp, Abs: abs, Sqrt: sympy.sqrt}
    gap = sympy.simplify(translate_term(claim.relation.term, sympy.Rational, symbol, functions))
    relation = sympy.Rel(gap, 0, "==" if claim.signs == ZERO else OPERATORS[claim.signs])
    return {sympy.true: "true", sympy.false: "false"}.get(relation)


def decide_by_z3(session):
    (goal,) = session.goals
    premises, claim = goal.context.premises, goal.proposition
    if claim is None:
        return None
    opaque = {f: z3.Function(f.__name__, z3.RealSort(), z3.RealSort()) for f in (Log, Exp)}

    def power(base, n):
        return 1 / power(base, -n) if n < 0 else math.prod([base] * n, start=z3.RealVal(1))

    def formula(constraint):
        functions = {Power: power, Abs: z3.Abs, Sqrt: z3.Sqrt, **opaque}
        x = translate_term(constraint.term, z3.RealVal, lambda node: z3.Real(node.name), functions)
        return {"<": x < 0, "<=": x <= 0, "=": x == 0, "!=": x != 0, ">=": x >= 0, ">": x > 0}[
            OPERATORS[constraint.signs]
        ]

    solver = z3.Solver()
    solver.add(*map(formula, premises.required))
    if solver.check() == z3.unsat:
        return "bad"
    solver = z3.Solver()
    solver.add(*map(formula, premises.required), z3.Not(z3.And(*map(formula, claim.constraints))))
    terms = [term for term, _ in (*premises.required, *claim.constraints)]
    faithful = not any(type(node) in opaque for node in iter_subterms(terms))
    outcome = solver.check()
    return "true" if outcome == z3.unsat else "false" if outcome == z3.sat and faithful else None


def measure_tool(tool, text):
    session = Session(parse(text))
    start = get_cpu_time()
    return tool(session), get_cpu_time() - start


def compare_tools(stride):
    cases = []
    for _, answer, text in list(read_cases())[::stride]:
        try:
            is_scalar = Session(parse(text)).goals[0].proposition is not None
        except ParseError, SourceError:
            continue
        cases += [(answer.rstrip("?*"), text)] if is_scalar else []
    tools = {"oddsproof": decide_by_checker, "SymPy simplify": decide_by_sympy, "z3": decide_by_z3}
    # Each case runs in a fork, which inherits the imports and caches that this fills.
    for tool in tools.values():
        measure_tool(tool, "real x\npositive y\nshow ln(y) + logistic(x) = x^2 / y")
    gc.freeze()  # Otherwise a collection in a fork copies the pages of the other tools.
    results = {name: [] for name in tools}
    for (_, text), name in product(cases, tools):  # Interleaved, so that load affects all equally.
        result = run_with_timeout(partial(measure_tool, tools[name], text), TIMEOUT_SECONDS)
        results[name].append(result or (None, TIMEOUT_SECONDS))
    print(f"{len(cases)} one-step cases\n")
    print(f"{'':16}{'right':>7}{'wrong':>7}{'median ms':>11}{'total s':>9}")
    for name, runs in results.items():
        verdicts, times = zip(*runs, strict=True)
        right_count = sum(v == answer for v, (answer, _) in zip(verdicts, cases, strict=True))
        wrong_count = len(verdicts) - verdicts.count(None) - right_count
        fraction, median = right_count / len(cases), 1000 * statistics.median(times)
        print(f"{name:16}{fraction:7.1%}{wrong_count:7}{median:11.1f}{sum(times):9.1f}")


def make_chain_file(step_count):
    """Return steps that each follow a new assumption, which is connected to all earlier ones."""
    lines = ["real x0", "assume x0 > 1"]
    for n in range(1, step_count + 1):
        lines += [f"real x{n}", f"assume x{n} > x{n - 1} + 1", f"show x{n} > {n}"]
    return "\n".join(lines)


def make_long_file(step_count):
    lines = ["events H, X, Y", *(f"assume X independent of Y given {h}" for h in ("H", "~H"))]
    for n in range(1, step_count // 4 + 1):
        lines += [
            f"real w{n}",
            f"let a{n} = logistic({n} * w{n})",
            f"assume logistic(w{n}) = P(H | X & Y) / {n}" if n % 10 == 1 else "",
            f"show {n} * logit(P(H | X & Y))",
            f"  = {n} * (logit(P(H)) + ln(P(X & Y | H) / P(X & Y | ~H)))",
            f"  = {n} * (logit(P(H | X)) + logit(P(H | Y)) - logit(P(H)))",
            f"show diff(a{n}, w{n}) = {n} * a{n} * (1 - a{n}) <= {n} / 4",
        ]
    return "\n".join(lines)


def compare_commands():
    simplify = (
        "import sympy as s; x = s.Symbol('x'); s.simplify(1/(1+s.exp(-x)) + 1/(1+s.exp(x)) - 1)"
    )
    print(f"\n{'Whole command':34}{'CPU s':>7}{'wall s':>8}")
    with tempfile.TemporaryDirectory() as directory:
        files = {
            "1 step": "real x\nshow logistic(x) + logistic(-x) = 1",
            "200 steps": make_long_file(200),
            "200 assumptions": make_chain_file(200),
        }
        commands = {"SymPy, 1 step": ["-c", simplify]}
        for name, text in files.items():
            (path := Path(directory, name)).write_text(text)
            commands[f"oddsproof check, {name}"] = ["-m", "oddsproof", "check", path, "--json"]
        for name, arguments in commands.items():
            runs = []
            for _ in range(3):
                cpu, wall = get_children_cpu_seconds(), time.perf_counter()
                subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
                runs.append((get_children_cpu_seconds() - cpu, time.perf_counter() - wall))
            print(f"{name:34}{min(runs)[0]:7.2f}{min(wall for _, wall in runs):8.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=4, help="the stride through the cases")
    compare_tools(parser.parse_args().every)
    compare_commands()
