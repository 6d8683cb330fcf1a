"""Count the false laws that `falsify` and Hypothesis with `target` refute in equal CPU time.

Both evaluate a law by the same batch solver, and neither pays for compiling it. Hypothesis is not
charged for confirming or shrinking a counterexample.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path

import hypothesis
import numpy as np

from oddsproof import falsify
from oddsproof.common.hypothesis_home import use_temporary_hypothesis_home
from oddsproof.properties.falsification import load_laws
from oddsproof.properties.search.evaluation import compute_closeness
from oddsproof.properties.strategies import build_strategy
from oddsproof.properties.table_batch import TableBatch

CPU_SECONDS = 3  # for each law and tool
EXAMPLES_PER_RUN = 1000  # Hypothesis starts to optimize its target halfway through a run


class StopSearch(BaseException):
    """Ends a search. Hypothesis would catch an `Exception`, and replay its example."""


def refute_by_falsify(law, seed):
    deadline = time.process_time() + CPU_SECONDS

    def check_deadline(_):
        if time.process_time() > deadline:
            raise StopSearch

    with suppress(StopSearch):
        return falsify(law, seed=seed, jobs=1, on_progress=check_deadline).verdict == "refuted"
    return False


def refute_by_hypothesis(law, seed):
    deadline, violations = time.process_time() + CPU_SECONDS, []

    def test_table(table):
        if violations or time.process_time() > deadline:
            raise StopSearch
        tables = TableBatch.from_table(table)
        hypothesis.assume(law.evaluate_premise(tables)[0])
        left, right, _ = law.evaluate_sides(tables)
        if (left > right + 1e-6 * (1 + np.abs(right))).any():
            violations.append(table)
        hypothesis.target(float(compute_closeness(left, right).max()))

    settings = hypothesis.settings(
        max_examples=EXAMPLES_PER_RUN,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    with use_temporary_hypothesis_home(), suppress(StopSearch):
        for run_index in range(1000):
            test = settings(hypothesis.given(build_strategy(law.domain))(test_table))
            with suppress(hypothesis.errors.Unsatisfiable):
                hypothesis.seed(f"{seed}/{run_index}")(test)()
    return bool(violations)


def main(seed=0):
    laws = load_laws(Path(__file__).with_name("sample_laws.py"))
    false_laws = [law for law in laws if law.id.startswith("false_")]
    counts = np.zeros(2, dtype=int)
    for law in false_laws:
        for cue_count in law.domain.cue_counts:  # compiles the kernels
            law.evaluate_sides(TableBatch(np.ones((2, 2**cue_count, 1))))
        results = refute_by_falsify(law, seed), refute_by_hypothesis(law, seed)
        counts += results
        print(f"{law.id:64} falsify {results[0]:d}  Hypothesis {results[1]:d}", flush=True)
    print(f"Of {len(false_laws)} false laws, falsify refuted {counts[0]}, Hypothesis {counts[1]}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
