"""Vectorized training, with each stage in a method that a fault model can override.

The reference trainer gives the expected result of one run. The simulator gives every order of the
rows, every outcome of the draws and every size of a fault at once, in arrays whose last axis is the
bias and then the weights.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, islice, permutations, product

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray, Numeric
from oddsproof.oracle.requests import LearningRequest
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron.variant import apply_update

MAX_PERMUTED_ROWS = 5
MAX_EPOCH_ORDERS = 5000

type Order = Sequence[int]


class TrainingSimulator:
    """Trains as `specification` says. The variant's numbers are attributes, and may be arrays."""

    def __init__(self, specification: Specification) -> None:
        self.specification, variant = specification, specification.variant
        self.rule = specification.rule
        self.l2: Numeric = variant.l2
        self.momentum: Numeric = variant.momentum
        self.unrewarded_scale: Numeric = variant.unrewarded_scale
        self.has_independent_updates = specification.has_independent_updates

    def run(
        self,
        request: LearningRequest,
        start: FloatArray,
        orders: IntArray,
        draws: FloatArray | None,
    ) -> tuple[FloatArray, Numeric]:
        """Return each network's final parameters, and the probability of its selections.

        `orders` and `draws` have a row for each network and a column for each trial.
        """
        self.request = request
        self.is_weight = np.arange(1 + request.cue_count) > 0
        self.salience = self.get_salience()
        self.state: defaultdict[str, Numeric] = defaultdict(float)
        parameters, design = self.initialize_parameters(start), self.encode_inputs(request.design)
        if not self.specification.variant.bias:
            parameters = parameters * self.is_weight
        likelihood: Numeric = 1.0
        selected: Numeric = True
        with np.errstate(all="ignore"):  # a fault may diverge
            for self.trial_index, rows in enumerate(orders.T):
                inputs = self.get_inputs(design, rows)
                response = self.compute_response(self.compute_net_input(parameters, inputs))
                if draws is not None:
                    probability = self.compute_update_probability(response)
                    selected = self.is_selected(draws[:, self.trial_index, None], probability)
                    likelihood = likelihood * np.where(selected, probability, 1 - probability)
                change = self.compute_change(parameters, inputs, self.get_target(rows), response)
                parameters = self.apply_change(parameters, change, selected)
            return self.report_parameters(parameters), likelihood

    def generate_orders(self, request: LearningRequest) -> Iterable[Order]:
        """Return the equally likely sequences of rows, or none if they cannot be enumerated."""
        epoch_orders = islice(self.generate_epoch_orders(request), MAX_EPOCH_ORDERS + 1)
        sequences = product(epoch_orders, repeat=max(0, self.get_epoch_count(request)))
        return (list(chain(*orders)) for orders in sequences)

    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        rows, variant = range(request.row_count), self.specification.variant
        if request.op == "replay" or not variant.shuffle:
            return [rows]
        if len(rows) <= MAX_PERMUTED_ROWS:
            return permutations(rows)
        if variant.get_batch_size(len(rows)) == len(rows):
            return [rows]
        return _generate_distinct_orders(request)

    def get_epoch_count(self, request: LearningRequest) -> int:
        return request.epochs

    def get_draws(self, request: LearningRequest, orders: IntArray) -> FloatArray | None:
        """Return the draw of each trial, or None if the subject makes its own."""
        return None if request.draws is None else request.draws[orders]

    def get_salience(self) -> Numeric:
        return self.specification.variant.get_salience(self.request.cue_count)

    def initialize_parameters(self, start: FloatArray) -> FloatArray:
        return start

    def encode_inputs(self, design: FloatArray) -> FloatArray:
        return design

    def get_inputs(self, design: FloatArray, rows: IntArray) -> FloatArray:
        return design[rows]

    def get_target(self, rows: IntArray) -> Numeric:
        return self.request.targets[rows, None].astype(float)

    def compute_net_input(self, parameters: FloatArray, inputs: FloatArray) -> Numeric:
        return (parameters * inputs).sum(axis=-1, keepdims=True)

    def compute_response(self, net_input: Numeric) -> Numeric:
        return self.rule.activation(net_input)

    def compute_update_probability(self, response: Numeric) -> Numeric:
        return self.rule.update_probability(response)

    def is_selected(self, draw: Numeric, probability: Numeric) -> Numeric:
        return draw <= probability

    def get_learning_rate(self) -> Numeric:
        return self.request.learning_rate

    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return self.rule.error(target, response)

    def compute_change(
        self, parameters: FloatArray, inputs: FloatArray, target: Numeric, response: Numeric
    ) -> Numeric:
        error = self.compute_error(target, response)
        if np.ndim(self.unrewarded_scale) or self.unrewarded_scale != 1:
            error = error * np.where(target > 0.5, 1, self.unrewarded_scale)
        return self.get_learning_rate() * error * inputs

    def get_batch_size(self) -> Numeric:
        return self.specification.variant.get_batch_size(self.request.row_count)

    def reduce_batch(self, total_change: Numeric, row_count: Numeric) -> Numeric:
        return total_change / row_count

    def apply_change(self, parameters: FloatArray, change: Numeric, selected: Numeric) -> Numeric:
        """Add one trial's `change` to its batch, and update the parameters if the batch is full."""
        if self.has_independent_updates:
            return parameters + selected * self.salience * change
        row, batch_size = self.trial_index % self.request.row_count, self.get_batch_size()
        total_change, row_count = self.state["batch"] + selected * change, 1 + row % batch_size
        if row_count < batch_size and row < self.request.row_count - 1:
            self.state["batch"] = total_change
            return parameters
        self.state["batch"] = 0.0
        # `change` includes the learning rate, so the decay and the velocity do too.
        decay = self.get_learning_rate() * self.l2 * self.is_weight
        gradient = self.reduce_batch(total_change, row_count)
        parameters, self.state["velocity"] = apply_update(
            parameters, self.state["velocity"], gradient, decay, self.momentum, self.salience
        )
        return parameters

    def report_parameters(self, parameters: FloatArray) -> Numeric:
        return parameters


def _generate_distinct_orders(request: LearningRequest) -> Iterator[Order]:
    """Yield an order for each sequence of targets, or none if the rows' inputs differ."""
    if np.ptp(request.inputs, axis=0).any():
        return
    by_target = np.argsort(request.targets, kind="stable")
    for rewarded_positions in combinations(range(request.row_count), int(request.targets.sum())):
        order = np.zeros(request.row_count, dtype=int)
        order[list(rewarded_positions)] = 1
        order[np.argsort(order, kind="stable")] = by_target
        yield order.tolist()
