"""System identification: the rule and the variant that reproduce a subject's answers."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.common.errors import InputError
from oddsproof.oracle.checks.fit import FitCase, compute_mean_updates
from oddsproof.oracle.checks.initialization import build_initialization_probe
from oddsproof.oracle.checks.replay_cases import MAX_ROWS, sample_request
from oddsproof.oracle.diagnosis.answer_matching import MAX_FIT_ERROR_RATIO, collect_fits
from oddsproof.oracle.diagnosis.faults.rules import list_other_rules
from oddsproof.oracle.diagnosis.observations import (
    TOLERANCE_FACTOR,
    Observation,
    explains_all,
    is_seeded,
    observe_training,
)
from oddsproof.oracle.diagnosis.variant_fitting import (
    SALIENT_CUE_COUNT,
    VariantSimulator,
    choose_initial_values,
    fit_specification,
    fit_values,
)
from oddsproof.oracle.enumeration import enumerate_paths
from oddsproof.oracle.requests import Generator, build_train_request, round_significant
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.oracle.specification import Specification
from oddsproof.oracle.tolerances import compute_training_tolerance

REPEATED_RUN_COUNT = 24
MAX_MEAN_GRADIENT = 2e-3  # rejects a candidate for `fit` without solving for its equilibria
CUE_PATTERNS = [1, 0] * (SALIENT_CUE_COUNT // 2), [0, 1] * (SALIENT_CUE_COUNT // 2)


@dataclass
class _Prober:
    """Sends the requests of an identification. Any given start has a bias of 0."""

    session: SubjectSession
    generator: Generator
    op: str
    measures_start: bool
    stable_for: Specification | None = None
    """If not None, the learning rate is also stable under this specification."""

    def observe(
        self, pattern: list[int], targets: list[int], epochs: int = 1, run_count: int = 4
    ) -> Observation:
        """Observe rows of `pattern`. A replay is sent once, and has one epoch."""
        specification = self.session.specification
        rate = specification.get_stable_learning_rate(sum(pattern), 1) / max(4, len(targets) / 10)
        if self.stable_for:
            rate = min(rate, self.stable_for.get_stable_learning_rate(sum(pattern), epochs) / 2)
        rate = round_significant(specification.limit_learning_rate(rate))
        request = build_train_request(
            specification, [pattern] * len(targets), targets, rate, epochs
        )
        if self.op == "train":
            run_count *= 3 if request.start is None else 1  # a range is a weak constraint
            if request.start is not None:
                request = replace(request, start=np.r_[0, request.start[1:]])
            run_count *= 3 if specification.rule.operant else 1
            return observe_training(
                self.session, self.generator, request, run_count, self.measures_start
            )
        replay = sample_request(
            specification, self.generator, request.row_count, len(pattern), start_range=0.5
        )
        replay = replace(replay, inputs=request.inputs, targets=request.targets, learning_rate=rate)
        replay.start[0] = 0
        actual = self.session.send_request(replay)
        tolerance = compute_training_tolerance(replay, np.abs(actual).max() + 0.25)
        return Observation(replay, actual[None], TOLERANCE_FACTOR * np.full((1, 1), tolerance))


def identify_training(
    session: SubjectSession,
    generator: Generator,
    op: str,
    base: Specification,
    measures_start: bool,
) -> Specification | None:
    """Return the specification, as near to `base` as possible, that `replay` or `train` follows."""
    prober = _Prober(session, generator, op, measures_start)
    has_bias = any(
        prober.observe([1], [target], run_count=10).answers[:, 0].any() for target in (0, 1, 1)
    )
    if op == "train" and session.specification.variant.initialization == "uniform":
        probe = build_initialization_probe(session.specification).reseed(generator)
        prober.measures_start |= is_seeded(session, probe)
    # These are cheap to fit, since only one parameter learns, and reject most candidates.
    probe_pattern = [0] * SALIENT_CUE_COUNT + [1] * (not has_bias)
    shapes = [([1], 1), ([0], 1), ([1, 1], 1), ([0, 0], 1), ([1, 0], 1)]
    shapes += [([1], 2), ([1, 0], 2), ([0], 3), ([1], 8)] if op == "train" else []
    probes = [prober.observe(probe_pattern, *shape) for shape in shapes]
    for candidate, values in _generate_short_fits(base.replace_variant(bias=has_bias), op, probes):
        if candidate.variant.batch_size == "full":
            batch_size = _find_batch_size(
                prober, VariantSimulator(candidate, values[None]), probe_pattern
            )
            candidate = candidate.replace_variant(batch_size=batch_size or "full")
        # An unknown start can be inferred only at a learning rate that is stable for the candidate.
        estimate = candidate.replace_variant(momentum=values[1], unrewarded_scale=values[2])
        cue_prober = replace(prober, stable_for=estimate if op == "train" else None)
        observations = probes + [
            cue_prober.observe(pattern, [t], 2, run_count=3)
            for pattern in CUE_PATTERNS
            for t in (0, 1)
        ]
        if (cue_values := fit_values(candidate, values, observations)) is None:
            continue
        # Momentum needs two batches, and a small l2 needs many.
        row_count = min(MAX_ROWS, candidate.variant.get_batch_size(MAX_ROWS) + 1)
        shuffle = None
        if op == "replay":
            targets = generator.integers(0, 2, min(MAX_ROWS, 60 + row_count)).tolist()
            observations.append(prober.observe(CUE_PATTERNS[0], targets))
        else:
            observations += [prober.observe(probe_pattern, [1], epochs) for epochs in (15, 30, 90)]
            observations.append(cue_prober.observe([0] * SALIENT_CUE_COUNT + [1], [1], 30))
        if not (fitted := fit_specification(candidate, cue_values, observations)):
            continue
        if op == "train" and fitted.variant.salience != candidate.variant.salience:
            # With unknown starts, the bias shows only the sum of the present cues' saliences.
            single_cues = np.eye(SALIENT_CUE_COUNT, dtype=int).tolist()
            observations += [cue_prober.observe(pattern, [1], 8, 1) for pattern in single_cues]
            fitted = fit_specification(candidate, cue_values, observations) or fitted
        if op == "train":
            shuffle = _detect_shuffling(prober, fitted, probe_pattern, row_count)
        if shuffle is False:  # long runs of two classes now have one path, and so can be fitted
            fitted = (
                fit_specification(
                    candidate.replace_variant(shuffle=False), cue_values, observations
                )
                or fitted
            )
        candidate = fitted
        if op == "train" and candidate.rule.operant:
            # An operant rule reproduces any skipped update, so its other outcomes must occur too.
            repeated = [prober.observe(probe_pattern, [t], 1, REPEATED_RUN_COUNT) for t in (0, 1)]
            if not explains_all(TrainingSimulator(candidate), repeated):
                continue
        return candidate.replace_variant(
            shuffle=base.variant.shuffle if shuffle is None else shuffle
        )
    return None


def _detect_shuffling(
    prober: _Prober, shuffled: Specification, pattern: list[int], row_count: int
) -> bool | None:
    """Return whether the rows are shuffled, or None if `row_count` rows do not show it."""
    if shuffled.variant.batch_size == "full":
        return None
    targets = [int(row < row_count // 2) for row in range(row_count)]
    observation = prober.observe(pattern, targets, 2, REPEATED_RUN_COUNT)
    if (
        observation.compute_error_ratio(TrainingSimulator(shuffled.replace_variant(shuffle=False)))
        > 1
    ):
        return True
    simulator = TrainingSimulator(shuffled)
    has_many_orders = not (shuffled.rule.operant or enumerate_paths(simulator, observation.request))
    return False if has_many_orders or observation.lacks_outcomes(simulator) else None


def _generate_short_fits(
    base: Specification, op: str, probes: list[Observation]
) -> Iterator[tuple[Specification, FloatArray]]:
    """Yield the fits to requests of up to two rows, for which a batch is one row or all."""
    rules = [base, *map(base.replace_rule, list_other_rules(base, op))]
    shortest_probes = [probe for probe in probes if probe.request.epochs <= 2]  # almost linear
    batch_sizes = (1, "full") if base.variant.batch_size == 1 else ("full", 1)
    for specification, batch_size in product(rules, batch_sizes):
        candidate = specification.replace_variant(batch_size=batch_size, shuffle=True)
        short_values = fit_values(
            candidate, choose_initial_values(candidate, probes), shortest_probes
        )
        if (values := fit_values(candidate, short_values, probes)) is not None:
            yield candidate, values


def _find_batch_size(
    prober: _Prober, full_batch: TrainingSimulator, pattern: list[int]
) -> int | None:
    """Return the most rows for which the subject makes one update, or None if it always does."""

    def has_two_batches(row_count: int) -> bool:
        return bool(
            prober.observe(pattern, [1] * row_count, run_count=3).compute_error_ratio(full_batch)
            > 1
        )

    high = next(filter(has_two_batches, (3, 9, 33, 129, MAX_ROWS)), None)
    return high and bisect_left(range(high), True, lo=3, key=has_two_batches) - 1


def identify_fit(
    session: SubjectSession, generator: Generator, base: Specification
) -> Specification | None:
    """Solve the equilibrium condition, which is linear in `l2` and `unrewarded_scale`, for them."""
    answered = collect_fits(session, generator)
    if not answered:
        return None
    base = base.replace_variant(bias=any(actual[0] for _, actual in answered))
    candidates = [base, *map(base.replace_rule, list_other_rules(base, "fit"))]
    for is_free, candidate in product(([], [0], [1], [0, 1]), candidates):
        terms = []
        for case, actual in answered:
            unscaled = candidate.replace_variant(unrewarded_scale=1)
            unrewarded, rewarded = (
                compute_mean_updates(case.table, unscaled, case.table.design @ actual)
                @ case.table.design
            )
            terms.append(
                np.column_stack([-np.r_[0, actual[1:]], unrewarded, rewarded])[
                    int(not base.variant.bias) :
                ]
            )
        matrix, values = (
            np.vstack(terms),
            np.array([base.variant.l2, base.variant.unrewarded_scale, 1]),
        )
        values[is_free] = 0
        values[is_free] = np.linalg.lstsq(matrix[:, is_free], -matrix @ values)[0]
        if not np.abs(matrix @ values).max() < MAX_MEAN_GRADIENT:
            continue
        for digit_count in (1, 2, 3):
            l2, scale = (
                round_significant(v, digit_count) if i in is_free else v
                for i, v in enumerate(values[:2].tolist())
            )
            with suppress(InputError):  # a value may be outside the range of a variant
                rounded = candidate.replace_variant(l2=l2 * (l2 > 1e-5), unrewarded_scale=scale)
                cases = (
                    (FitCase.from_table(case.table, rounded), actual) for case, actual in answered
                )
                if all(
                    not c.is_solvable or c.compute_error_ratio(actual) <= MAX_FIT_ERROR_RATIO
                    for c, actual in cases
                ):
                    return rounded
    return None
