"""The `replay` requests, in families that are each aimed at a kind of fault."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from oddsproof.common.arrays import IntArray
from oddsproof.oracle.checks.replay import ReplayCase, build_replay_case
from oddsproof.oracle.requests import Generator, ReplayRequest, round_significant
from oddsproof.oracle.specification import Specification

MAX_RATE_HALVINGS = 12
MAX_ROWS = 1000
EDGE_CASE_COUNT = 40

type Cases = Iterator[ReplayCase | None]
type CaseFactory = Callable[[Specification, Generator], Cases]


def sample_request(
    specification: Specification,
    generator: Generator,
    row_count: int,
    cue_count: int,
    *,
    rate_scale: float = 1,
    start_range: float = 1,
) -> ReplayRequest:
    """Return a random replay at up to `rate_scale` times the stable learning rate."""
    inputs = generator.integers(0, 2, (row_count, cue_count), dtype=np.uint8)
    targets = generator.integers(0, 2, row_count, dtype=np.uint8)
    max_rate = rate_scale * specification.get_stable_learning_rate(cue_count, row_count)
    rate = round_significant(
        specification.limit_learning_rate(max_rate) * generator.uniform(0.5, 1)
    )
    start = generator.uniform(-start_range, start_range, 1 + cue_count).round(3)
    draws = None
    if specification.rule.operant:  # low draws, so that most rows are selected
        draws = (0.001 + 0.998 * generator.random(row_count) ** 2).round(3)
    return ReplayRequest(specification, inputs, targets, rate, start, draws)


def build_stable_case(request: ReplayRequest) -> ReplayCase | None:
    """Halve the learning rate until `request` is well-conditioned. None if it never is."""
    request = request.apply_specification()
    for _ in range(MAX_RATE_HALVINGS):
        if case := build_replay_case(request):
            return case
        request = replace(request, learning_rate=request.learning_rate / 2)
    return None


def force_updates(request: ReplayRequest) -> ReplayRequest:
    """Lower the draws, so that a row is selected unless its update probability is almost 0."""
    if request.draws is None:
        return request
    return replace(request, draws=np.full(request.row_count, 0.002))


def generate_one_row(specification: Specification, generator: Generator) -> Cases:
    for pattern, target in product(([1], [0], [1, 0], [0, 1], [1, 1, 1], [0, 0, 0]), (1, 0)):
        request = force_updates(sample_request(specification, generator, 1, len(pattern)))
        request.inputs[:], request.targets[:] = pattern, target
        yield build_stable_case(request)


def generate_few_rows(specification: Specification, generator: Generator) -> Cases:
    for shape in ((2, 1), (2, 2), (3, 2), (3, 3), (4, 1), (4, 4), (5, 3), (8, 2), (12, 5)):
        yield build_stable_case(sample_request(specification, generator, *shape))
    # One repeated trial, and a start of zeros, which a subject can mistake for no start.
    request = force_updates(sample_request(specification, generator, 6, 2))
    request.inputs[:], request.targets[:] = 1, 0
    yield build_stable_case(request)
    request = sample_request(specification, generator, 4, 2, start_range=0)
    yield build_stable_case(force_updates(request))


def generate_many_rows(specification: Specification, generator: Generator) -> Cases:
    batch_size = specification.variant.get_batch_size(MAX_ROWS)
    # At a low learning rate, the first rows still affect the result.
    for row_count, cue_count, scale in (
        (40, 3, 1),
        (130, 1, 0.05),
        (300, 4, 0.2),
        (1000, 2, 0.004),
    ):
        scale = min(1, scale * batch_size)
        yield build_stable_case(
            sample_request(specification, generator, row_count, cue_count, rate_scale=scale)
        )
    # A learnable target, so that errors become small and weights large.
    request = sample_request(specification, generator, 200, 2)
    yield build_stable_case(replace(request, targets=request.inputs[:, 0].copy()))


def generate_many_cues(specification: Specification, generator: Generator) -> Cases:
    for *shape, scale in ((1, 20, 1), (4, 9, 1), (6, 17, 1), (20, 20, 1), (MAX_ROWS, 20, 0.05)):
        row_count, cue_count = map(int, shape)
        request = sample_request(
            specification, generator, row_count, cue_count, rate_scale=scale, start_range=0.5
        )
        yield build_stable_case(replace(request, inputs=request.inputs | (row_count == 1)))


def generate_small_steps(specification: Specification, generator: Generator) -> Cases:
    for scale, row_count in ((1e-2, 3), (1e-3, 5), (1e-4, 60)):
        request = sample_request(
            specification, generator, row_count, 2, rate_scale=scale, start_range=0.05
        )
        request.targets[:] = 1
        yield build_stable_case(force_updates(request))


def generate_large_weights(specification: Specification, generator: Generator) -> Cases:
    # The bias stays small, so that a small update is still visible in it.
    for weight, sign, target in product((3, 5.5, 8, 13, 25, 50, 120, 900), (1, -1), (0, 1)):
        request = sample_request(specification, generator, 3, 2, rate_scale=0.5, start_range=0.3)
        request.start[1] += sign * weight
        request.inputs[:, 0], request.targets[:] = 1, target
        yield build_stable_case(force_updates(request))
    for weight in (12, 60, 400):  # large weights that cancel, and then arbitrary ones
        request = force_updates(sample_request(specification, generator, 2, 2))
        request.inputs[:] = 1
        offsets = [weight, -weight, 0] if specification.variant.bias else [0, weight, -weight]
        yield build_stable_case(replace(request, start=(request.start + offsets).round(3)))
        yield build_stable_case(sample_request(specification, generator, 5, 3, start_range=weight))


def generate_close_draws(specification: Specification, generator: Generator) -> Cases:
    for row_count, bound in ((1, 1), (1, 2), (2, 2), (3, 1), (4, 3), (10, 3), (30, 2), (30, 4)):
        request = sample_request(specification, generator, row_count, 2, start_range=bound)
        request = replace(request, draws=generator.random(row_count)).apply_specification()
        close_rows = np.ones(request.row_count, dtype=bool)
        yield build_replay_case(request, close_rows) or build_stable_case(request)


def generate_ties(specification: Specification, generator: Generator) -> Cases:
    for start, target in product(([0.0, 0.0], [-0.5, 0.5], [0.25, 1.5, -1.75]), (1, 0)):
        request = sample_request(specification, generator, 1, len(start) - 1)
        request.inputs[:], request.targets[:] = 1, target
        yield build_stable_case(replace(request, start=np.array(start), draws=np.array([0.5])))


def generate_repeats(specification: Specification, generator: Generator) -> Cases:
    """Yield a request twice, and then with one field changed at a time, to expose a cache."""
    first, second = (force_updates(sample_request(specification, generator, 4, 2)) for _ in "12")
    yield from map(build_stable_case, (first, first, replace(first, targets=1 - first.targets)))
    yield build_stable_case(replace(first, inputs=1 - first.inputs))
    yield build_stable_case(replace(first, start=second.start))
    yield build_stable_case(replace(first, learning_rate=first.learning_rate / 2))


def generate_edge_values(specification: Specification, generator: Generator) -> Cases:
    """Yield requests rich in zeros, repeats and extremes, which uniform sampling seldom gives."""

    def sample_integers(minimum: int, maximum: int, count: int) -> IntArray:
        """Mix uniform values with zero, the bounds and a repeated value."""
        values = generator.integers(minimum, maximum + 1, count)
        kinds = generator.choice(5, count, p=generator.dirichlet([1, 0.4, 0.2, 0.2, 0.2]))
        return np.asarray(np.choose(kinds, [values, max(0, minimum), minimum, maximum, values[0]]))

    for _ in range(EDGE_CASE_COUNT):
        cue_count, row_count, divisor = (int(sample_integers(1, n, 1)[0]) for n in (20, 10, 50))
        bits = (
            sample_integers(0, 1, row_count * (1 + cue_count))
            .astype(np.uint8)
            .reshape(row_count, -1)
        )
        start = sample_integers(-99, 99, 1 + cue_count) / generator.choice([100, 1000, 20, 1])
        rate = round_significant(
            specification.get_stable_learning_rate(cue_count, row_count) / divisor, 2
        )
        draws = sample_integers(0, 99, row_count) / 100 if specification.rule.operant else None
        yield build_stable_case(
            ReplayRequest(specification, bits[:, 1:], bits[:, 0], rate, start, draws)
        )
