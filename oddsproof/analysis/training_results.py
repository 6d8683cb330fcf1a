"""Trained networks, beside what the flow and the equilibrium predict for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsproof.analysis import remarks
from oddsproof.analysis.formatting import (
    describe_source,
    format_number,
    serialize_parameters,
    tabulate_responses,
    tabulate_weights,
)
from oddsproof.analysis.prediction import Prediction
from oddsproof.analysis.result import AnalysisResult
from oddsproof.common.arrays import FloatArray
from oddsproof.common.formatting import format_count
from oddsproof.evidence import Chart, TableExhibit
from oddsproof.perceptron.solver.flow import NoLimitError
from oddsproof.perceptron.training import Ensemble
from oddsproof.perceptron.training.phases import PhaseResult
from oddsproof.report.text import Block

if TYPE_CHECKING:
    import pandas as pd

_MAX_UNEXPLAINED_GAP = 0.02  # between the networks' mean response and the flow's
_MAX_LISTED_PHASES = 24


@dataclass(frozen=True)
class _Expected:
    """Predicted columns by name, and the remarks on them."""

    responses: dict[str, FloatArray]
    parameters: dict[str, Any]
    remarks: Sequence[str] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Training(AnalysisResult):
    prediction: Prediction
    ensemble: Ensemble
    """Each network's `parameters` (the bias first) and `responses`, a row for each network."""
    seed: int
    snapshots: Sequence[int]
    """The epochs after which `ensemble.history` holds the parameters."""
    phases: Sequence[PhaseResult] = ()

    def responses(self) -> pd.DataFrame:
        """Return the networks' mean and SD and the predicted values, with a row per pattern."""
        return self._build_pattern_frame(self._responses)

    def weights(self) -> pd.DataFrame:
        """Return the same for each parameter, with NaN for no unique finite value."""
        return self._build_parameter_frame(self._parameters)

    @cached_property
    def _expected(self) -> _Expected:
        prediction = self.prediction
        try:
            fit, convergence = prediction.perceptron, prediction.settling
        except NoLimitError as error:
            return _Expected({}, {}, [f"The {error}."])
        responses = {"flow": convergence.responses} if convergence else {}
        parameters: dict[str, Any] = {"flow": convergence.parameters} if convergence else {}
        return _Expected(
            responses | {"equilibrium": fit.responses},
            parameters | {"equilibrium": fit.determined},
            [
                "The mean may mix networks that reached different equilibria." * bool(fit.ends),
                fit.note,
                remarks.describe_ends(self.table, fit),
                prediction.convergence_warning,
            ],
        )

    @property
    def _responses(self) -> dict[str, FloatArray]:
        return _summarize(self.ensemble.responses) | self._expected.responses

    @property
    def _parameters(self) -> dict[str, Any]:
        return _summarize(self.ensemble.parameters) | self._expected.parameters

    def _build_blocks(self) -> Sequence[Block]:
        procedure = self.procedure
        duration = format_count(procedure.epochs, "epoch") + " in each phase" * bool(self.phases)
        blocks: list[Block] = [
            describe_source(self.source),
            f"Trained {format_count(len(self.ensemble.parameters), 'network')} by "
            f"{procedure.format_rule()} for {duration} at learning rate "
            f"{procedure.learning_rate:g}, with seed {self.seed}.{self._describe_flow_gap()}",
            *self._expected.remarks,
            tabulate_responses(self.table, self._responses),
            *self._tabulate_parameters(),
        ]
        return [block for block in blocks if block]

    def _tabulate_parameters(self) -> list[Block]:
        return [self._tabulate_columns(self._parameters, "Weights")]

    def _tabulate_columns(self, columns: dict[str, Any], title: str) -> TableExhibit:
        cells = {name: [*map(format_number, values)] for name, values in columns.items()}
        return tabulate_weights(self.table, cells, title)

    def _describe_flow_gap(self) -> str:
        responses = self._responses
        if "flow" not in responses:
            return ""
        gaps = np.abs(responses["mean"] - responses["flow"])
        advice = " A lower learning rate for more epochs narrows the gap."
        return (
            f" Their mean response is at most {format_number(gaps.max())} (pattern "
            f"{self.table.format_pattern(gaps.argmax())}) from that of the flow, which is what "
            "training of this length gives on average as the steps get small."
        ) + advice * bool(gaps.max() > _MAX_UNEXPLAINED_GAP)

    def _build_charts(self) -> Sequence[Chart]:
        from oddsproof.analysis.plots import build_learning_charts

        flow_table = self.prediction.weighted_table or self.table
        return build_learning_charts(self.ensemble, self.snapshots, self.procedure, flow_table)

    def _build_document(self) -> dict[str, Any]:
        parameters, responses = self.ensemble.parameters, self.ensemble.responses
        response_summary = _summarize(responses)
        return {
            "epochs": self.procedure.epochs,
            "learning_rate": self.procedure.learning_rate,
            "networks": list(map(_serialize_network, parameters, responses, strict=True)),
            **{
                name: _serialize_network(values, response_summary[name])
                for name, values in _summarize(parameters).items()
            },
        }


class PhasedTraining(Training):
    """A training in phases. `ensemble` is the final state, and `prediction` pools all trials."""

    @cached_property
    def _expected(self) -> _Expected:
        if (flow := _get_final_flow(self.phases[-1])) is None:
            return _Expected({}, {})
        return _Expected({"flow": self.ensemble.responses_of(flow)}, {"flow": flow})

    def _tabulate_parameters(self) -> list[Block]:
        blocks: list[Block] = []
        if len(self.phases) > _MAX_LISTED_PHASES:
            blocks.append(f"The last {_MAX_LISTED_PHASES} of {len(self.phases):,} phases follow.")
        for result in self.phases[-_MAX_LISTED_PHASES:]:
            columns = _summarize(result.ensemble.parameters)
            if (flow := _get_final_flow(result)) is not None:
                columns["flow"] = flow
            trials = format_count(result.phase.table.presented.sum(), "trial")
            title = f"Weights after phase {result.phase.name} ({trials})"
            blocks.append(self._tabulate_columns(columns, title))
        return blocks

    def _build_charts(self) -> Sequence[Chart]:
        from oddsproof.analysis.plots import build_phase_chart

        return [build_phase_chart(self.phases, has_bias=self.procedure.variant.bias)]

    def _build_document(self) -> dict[str, Any]:
        phases = []
        for result in self.phases:
            summary = _summarize(result.ensemble.parameters)
            phases.append(
                {
                    "name": result.phase.name,
                    "weights": summary["mean"][1:],
                    "bias": summary["mean"][0],
                    "sd": serialize_parameters(summary.get("sd")),
                    "flow": serialize_parameters(_get_final_flow(result)),
                }
            )
        return super()._build_document() | {"phases": phases}


def _get_final_flow(result: PhaseResult) -> FloatArray | None:
    return None if result.flow is None else result.flow[-1]


def _summarize(rows: FloatArray) -> dict[str, FloatArray]:
    """Return the mean and the SD over networks. A single network has no SD."""
    sd = {"sd": rows.std(axis=0, ddof=1)} if len(rows) > 1 else {}
    return {"mean": rows.mean(axis=0), **sd}


def _serialize_network(parameters: FloatArray, responses: FloatArray) -> dict[str, Any]:
    return {"weights": parameters[1:], "bias": parameters[0], "responses": responses}
