"""The diagnosis of wrong answers to `replay` and `train` from the catalogue of fault models."""

from dataclasses import replace

from oddsproof.oracle.checks import rank_test, update_count
from oddsproof.oracle.checks.initialization import build_initialization_probe, is_valid_start
from oddsproof.oracle.diagnosis.fault_matching import Candidate, find_fault_pair, find_single_faults
from oddsproof.oracle.diagnosis.faults.registry import DiagnosedFault
from oddsproof.oracle.diagnosis.faults.rules import list_other_rules
from oddsproof.oracle.diagnosis.faults.schedules import FIRST_EPOCHS_SHUFFLED, NeverShuffled
from oddsproof.oracle.diagnosis.observations import (
    Observation,
    collect_replay_observations,
    collect_train_observations,
    explains_all,
    is_seeded,
)
from oddsproof.oracle.diagnosis.rounding import detect_rounding
from oddsproof.oracle.errors import CheckFailedError, UnsupportedOperationError
from oddsproof.oracle.requests import Generator, get_probe_index
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.perceptron.rules import Rule

STOPPED_EARLY = DiagnosedFault(
    "stopped-early",
    "Training stops early, as with a test for convergence or a cap on the epochs: in a long run, "
    "further epochs change nothing.",
)

type Alternatives = list[DiagnosedFault]
"""Descriptions of one fault that match the observations equally well."""


class TrainingDiagnoser:
    """Collects the observations of one op, and matches faults against them."""

    def __init__(
        self, session: SubjectSession, generator: Generator, op: str, measures_start: bool
    ) -> None:
        self._session, self._generator, self._op = session, generator, op
        self._measures_start = measures_start
        if op == "replay":
            observations = collect_replay_observations(session, generator)
        else:
            observations = collect_train_observations(session, generator, measures_start)
        # An answer that only repeats the start has its few decimals, and is not rounded.
        rounding = detect_rounding(
            [o.answers for o in observations if (o.answers != o.request.start).any()]
        )
        self._rounding_faults = [[rounding.fault]] if rounding else []
        self._observations: list[Observation] = [
            o.admit_rounding(rounding) if rounding else o for o in observations
        ]
        self._is_consistent = explains_all(
            TrainingSimulator(session.specification), self._observations
        )

    def find_single_fault(self, failed_checks: list[str]) -> list[Alternatives]:
        """Return one fault, and any rounding beside it. The list is empty if nothing matches."""
        specification = self._session.specification
        if self._is_consistent and self._rounding_faults:
            return self._rounding_faults
        # Short training shows which updates are possible, but hardly how often each is selected.
        needs_long_runs = (
            self._op == "train" and specification.rule.operant and not self._rounding_faults
        )
        if self._is_consistent:
            rules = (
                list_other_rules(specification, self._op)
                if needs_long_runs and not self._measures_start
                else []
            )
            candidates = [Candidate(specification.replace_rule(rule)) for rule in rules]
        else:
            candidates = find_single_faults(specification, self._observations)
        if needs_long_runs and not self._measures_start:
            candidates = [
                c for c in candidates if c.models or self._follows_rule(c.specification.rule)
            ]
        if candidates:
            return [[c.list_faults(specification)[0] for c in candidates], *self._rounding_faults]
        if self._op == "train" and self._stops_early():
            return [[STOPPED_EARLY]]
        if not (self._is_consistent and "train/late-epochs" in failed_checks):
            return []
        # An unknown start can hide the order of the first epochs.
        alternatives = Candidate(specification, (NeverShuffled,)).list_faults(specification)
        return [[*alternatives * self._measures_start, FIRST_EPOCHS_SHUFFLED]]

    def find_two_faults(self) -> list[Alternatives]:
        specification = self._session.specification
        if (
            self._is_consistent or self._rounding_faults
        ):  # too many pairs would match rounded answers
            return []
        observations = self._observations
        if self._op == "train" and not self._measures_start and self._can_measure_start():
            # Inferring the start is slow, and fails if a fault makes the updates discontinuous.
            observations = collect_train_observations(self._session, self._generator, True)
            if singles := find_single_faults(specification, observations):
                return [[single.list_faults(specification)[0] for single in singles]]
        pair = find_fault_pair(specification, observations)
        return [[fault] for fault in pair.list_faults(specification)] if pair else []

    def _can_measure_start(self) -> bool:
        """Return whether the seed determines the start, which a tiny learning rate reveals."""
        probe = build_initialization_probe(self._session.specification).reseed(self._generator)
        if probe.start is not None or not is_seeded(self._session, probe):
            return False
        return is_valid_start(probe, self._session.send_request(probe))

    def _follows_rule(self, rule: Rule) -> bool:
        """Return whether long runs follow `rule` while the requests name the declared rule."""
        specification = self._session.specification
        renamed = specification.replace_rule(replace(rule, name=specification.name))
        session = SubjectSession(self._session.subject, renamed)
        try:
            update_count.check_many_epochs(session, self._generator)
            rank_test.check_tables(session, self._generator)
        except CheckFailedError, UnsupportedOperationError:
            return False
        return True

    def _stops_early(self) -> bool:
        """Return whether the first epoch is correct, and twice the epochs give the same result."""
        session, specification = self._session, self._session.specification
        simulator, index = TrainingSimulator(specification), get_probe_index(specification)
        first_epochs = (item for item in self._observations if item.request.epochs == 1)
        if specification.both_classes or any(
            item.compute_error_ratio(simulator) > 1 for item in first_epochs
        ):
            return False  # with both classes a correct run converges too
        target = rank_test.get_reinforcing_target(specification)
        # At the first rate the updates are tiny. At the second the errors are, but above rounding.
        for epochs, scale in (
            (3000, 2e-4),
            (600, 0.01 if specification.rule.activation.is_linear else 1),
        ):
            request = update_count.build_repeated_trial(
                specification, [0], target, 1, epochs, scale
            )
            request = request.reseed(self._generator)
            value = session.send_request(request)[index]
            can_converge = specification.variant.l2 and not specification.variant.bias
            if (
                value
                and not can_converge
                and value == session.send_request(replace(request, epochs=2 * epochs))[index]
            ):
                return True
        return False
