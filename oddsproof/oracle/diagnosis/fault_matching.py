"""The search for one fault model, or a pair, that reproduces all observations of an op."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.oracle.diagnosis.faults import FAULT_MODELS
from oddsproof.oracle.diagnosis.faults.registry import DiagnosedFault, FaultModel
from oddsproof.oracle.diagnosis.faults.rules import describe_other_rule, list_other_rules
from oddsproof.oracle.diagnosis.observations import Observation, explains_all
from oddsproof.oracle.diagnosis.search import list_round_values, list_roundings, minimize_on_grids
from oddsproof.oracle.enumeration import enumerate_paths
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.oracle.specification import Specification

MAX_SEARCHED_EPOCHS = 3  # longer training is slow to search, and is used only if it must be
WITNESS_COUNT = 4  # the wrong answers from which a parameter is estimated
MAX_SCORED_OBSERVATIONS = 10
ORDER_STAGES = {"generate_orders", "generate_epoch_orders"}
FIRST_FAULT_COUNT = 5  # the best partial explanations, to which a second fault is added


@dataclass(frozen=True)
class Candidate:
    """A possible explanation: a specification, and faults with the values of their parameters."""

    specification: Specification
    models: tuple[type[FaultModel], ...] = ()
    values: Mapping[str, Numeric] = field(default_factory=dict)

    def build_simulator(self) -> FaultModel:
        model = _combine_models(self.models)  # type: ignore[arg-type]  # classes are hashable
        return model(self.specification, **self.values)

    def add_model(self, model: type[FaultModel]) -> list[Candidate]:
        """Return each order of composition that can differ, or none if the models conflict."""
        orders = [(*self.models, model)]
        for other in self.models:
            if issubclass(model, other) or issubclass(other, model):
                return []
            if model.parameter and other.parameter and model.parameter[0] == other.parameter[0]:
                return []
            overrides, other_overrides = _list_overrides(model), _list_overrides(other)
            # A model that rearranges whole runs relies on each epoch being a permutation.
            if "generate_orders" in overrides | other_overrides and all(
                ORDER_STAGES & names for names in (overrides, other_overrides)
            ):
                return []
            if overrides & other_overrides:
                orders.append((model, *self.models))
        return [Candidate(self.specification, models, self.values) for models in orders]

    def set_value(self, model: type[FaultModel], value: Numeric) -> Candidate:
        assert model.parameter
        return Candidate(
            self.specification, self.models, {**self.values, model.parameter[0]: value}
        )

    def list_faults(self, expected: Specification) -> list[DiagnosedFault]:
        rule = self.specification.rule
        faults = [] if rule == expected.rule else [describe_other_rule(expected, rule)]
        for model in self.models:
            instance = model(self.specification, **self.values)
            faults.append(
                DiagnosedFault(
                    model.id, instance.describe_fault(), instance.get_equivalent_specification()
                )
            )
        return faults


@cache
def _combine_models(models: tuple[type[FaultModel], ...]) -> type[FaultModel]:
    return type("CombinedFaults", models or (FaultModel,), {})


def _list_overrides(model: type[FaultModel]) -> set[str]:
    """Return the names of the simulator's stages that `model` overrides."""
    stages = (name for name in vars(TrainingSimulator) if not name.startswith("_"))
    return {name for name in stages if getattr(model, name) is not getattr(FaultModel, name)}


def list_fault_models(specification: Specification, op: str) -> list[type[FaultModel]]:
    is_operant = specification.rule.operant
    return [
        model
        for model in FAULT_MODELS
        if op in model.ops and (is_operant or not model.operant_only)
    ]


def _list_rule_candidates(specification: Specification, op: str) -> list[Candidate]:
    return [
        Candidate(specification.replace_rule(rule)) for rule in list_other_rules(specification, op)
    ]


def find_single_faults(
    specification: Specification, observations: list[Observation]
) -> list[Candidate]:
    """Return every other rule or single fault that explains `observations`, which are wrong."""
    matcher = _Matcher(Candidate(specification), observations)
    rules = _list_rule_candidates(specification, observations[0].request.op)
    return matcher.find_extensions(filter(matcher.is_explanation, rules))


def find_fault_pair(
    specification: Specification, observations: list[Observation]
) -> Candidate | None:
    """Add a second fault to each other rule, and to the faults that explain the most alone."""
    rules = _list_rule_candidates(specification, observations[0].request.op)
    # An operant rule's free draws would multiply the paths, and let most pairs match.
    rules = [
        other for other in rules if other.specification.rule.operant <= specification.rule.operant
    ]
    for first in _Matcher(Candidate(specification), observations).rank_partial_explanations(rules):
        matcher = _Matcher(first, observations)
        if matcher.is_explanation(first):
            continue  # the caller has rejected it
        if pairs := matcher.find_extensions():
            return pairs[0]
    return None


class _Matcher:
    """Searches for one more fault that, added to `base`, explains all observations."""

    def __init__(self, base: Candidate, observations: list[Observation]) -> None:
        self._base, self._simulator = base, base.build_simulator()
        ratios = {item: float(item.compute_error_ratio(self._simulator)) for item in observations}
        # Cheap requests with gross errors come first, since they reject most models at once.
        self._observations = sorted(
            observations,
            key=lambda item: (
                item.needs_inference(self._simulator),
                ratios[item] <= 1,
                item.request.step_count // 4,
                -ratios[item],
            ),
        )
        self._witnesses = [
            item.select_worst_answers(self._simulator, WITNESS_COUNT)
            for item in self._observations
            if ratios[item] > 1
        ]
        self._models = list_fault_models(base.specification, observations[0].request.op)

    def is_explanation(self, candidate: Candidate) -> bool:
        simulator = candidate.build_simulator()
        witnesses = self._witnesses[: None if self._base.models else 1]
        # A model whose paths cannot be enumerated would match without being tested.
        return explains_all(simulator, self._observations) and all(
            enumerate_paths(simulator, witness.request) for witness in witnesses
        )

    def find_extensions(self, equally_simple: Iterable[Candidate] = ()) -> list[Candidate]:
        """Return the matches without a parameter, and only if there are none, those with one."""
        fixed = [model for model in self._models if not (model.parameter or model.is_fallback)]
        adjustable = [
            m for m in self._models if m not in fixed and not (m.is_fallback and self._base.models)
        ]
        return [*equally_simple, *self._match_models(fixed)] or list(self._match_models(adjustable))

    def _match_models(self, models: Iterable[type[FaultModel]]) -> Iterator[Candidate]:
        for model in models:
            candidates = (
                candidate
                for extension in self._base.add_model(model)
                for candidate in self._estimate_value(extension, model)
            )
            if match := next(filter(self.is_explanation, candidates), None):
                yield match

    def _estimate_value(self, candidate: Candidate, model: type[FaultModel]) -> list[Candidate]:
        """Return `candidate` at the values that best reproduce the wrong answers, if any do."""
        if model.parameter is None:
            return [candidate]
        if not self._witnesses:
            return []
        if (bounds := model.parameter[1]).is_integer:
            return [candidate.set_value(model, value) for value in list_round_values(bounds)]

        def compute_mean_ratio(witnesses: Sequence[Observation], values: FloatArray) -> Numeric:
            simulator = candidate.set_value(model, values[:, None, None, None]).build_simulator()
            return sum(
                (item.compute_error_ratio(simulator) for item in witnesses), 0 * values
            ) / len(witnesses)

        # Short requests reject a model cheaply, and longer ones determine its value precisely.
        wrong = [item for item in self._witnesses if item.request.epochs <= MAX_SEARCHED_EPOCHS]
        wrong = wrong or [self._witnesses[0].select_worst_answers(self._simulator, 1)]
        sample = wrong[:: -math.ceil(len(wrong) / WITNESS_COUNT)]
        for witnesses in dict.fromkeys(map(tuple, (wrong[:1], wrong[:WITNESS_COUNT], sample))):
            best, ratio = minimize_on_grids(partial(compute_mean_ratio, witnesses), bounds, 24, 7)
            if ratio > 1:
                return []
        # The wrong answers bound a threshold on one side only, so try all round values too.
        values = np.array(list_round_values(bounds))
        values = values[compute_mean_ratio(sample, values) <= 1].tolist()
        values.sort(
            key=lambda value: ("152".find(f"{value:e}"[0]) % 4, abs(math.log(value / best)))
        )
        return [
            candidate.set_value(model, value)
            for value in dict.fromkeys([*values, *list_roundings(best)])
        ]

    def rank_partial_explanations(self, rules: list[Candidate]) -> list[Candidate]:
        """Return `rules` and the best single faults, by the log residuals of short requests."""
        short = [
            item for item in self._witnesses if item.request.step_count <= 4
        ] or self._witnesses[:1]
        short = [item for item in short if not item.needs_inference(self._simulator)] or short[:2]
        short.sort(key=lambda item: item.request.row_count)
        if len(short) > MAX_SCORED_OBSERVATIONS:
            short = short[:: math.ceil(len(short) / MAX_SCORED_OBSERVATIONS)]

        def compute_score(candidate: Candidate) -> Numeric:
            simulator, score = candidate.build_simulator(), 0.0
            for item in short:
                if (paths := enumerate_paths(simulator, item.request)) is None:
                    return np.inf
                residuals = np.clip(np.abs(item.compute_residuals(simulator, paths)), 1, 1e9)
                score = score + np.log(residuals).mean(axis=-1).min(axis=-1).mean(axis=-1)
            return score

        scores = []
        for model in (model for model in self._models if not model.is_fallback):
            candidate = Candidate(self._base.specification, (model,))
            if model.parameter is None:
                scores.append((float(compute_score(candidate)), candidate))
                continue
            values = list_round_values(bounds := model.parameter[1])
            if bounds.is_integer:
                value_scores = np.array(
                    [compute_score(candidate.set_value(model, value)) for value in values[:7]]
                )
            else:
                value_scores = compute_score(
                    candidate.set_value(model, np.reshape(values, (-1, 1, 1, 1)))
                )
            best = candidate.set_value(model, values[int(np.argmin(value_scores))])
            scores.append((float(np.min(value_scores)), best))
        base_score = compute_score(self._base)
        ranking = sorted(
            (pair for pair in scores if pair[0] < base_score), key=lambda pair: pair[0]
        )
        ranking = ranking[:FIRST_FAULT_COUNT] + [(compute_score(rule), rule) for rule in rules]
        return [candidate for _, candidate in sorted(ranking, key=lambda pair: pair[0])]
