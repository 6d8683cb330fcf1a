"""Checks the claim that a logistic perceptron learns Bayesian probabilities.

Each name is imported on first use, so that `import oddsproof` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddsproof.analysis.prediction import Prediction as Prediction
    from oddsproof.analysis.prediction import predict as predict
    from oddsproof.analysis.training import train as train
    from oddsproof.analysis.training_results import Training as Training
    from oddsproof.common.errors import InputError as InputError
    from oddsproof.oracle.runner import conform as conform
    from oddsproof.perceptron.activations import Activation as Activation
    from oddsproof.perceptron.fit import Fit as Fit
    from oddsproof.perceptron.fit import Outcome as Outcome
    from oddsproof.perceptron.rules import RULES as RULES
    from oddsproof.perceptron.rules import Rule as Rule
    from oddsproof.perceptron.table import Table as Table
    from oddsproof.proofs import check_file as check_file
    from oddsproof.proofs import check_step as check_step
    from oddsproof.proofs import check_text as check_text
    from oddsproof.properties.falsification import falsify as falsify
    from oddsproof.properties.law import Law as Law
    from oddsproof.properties.law import law as law
    from oddsproof.properties.results import LawResult as LawResult
    from oddsproof.properties.table_batch import TableBatch as TableBatch
    from oddsproof.readers import read_table as read_table

_EXPORTS = {
    "common.errors": ["InputError"],
    "perceptron.fit": ["Fit", "Outcome"],
    "readers": ["read_table"],
    "perceptron.activations": ["Activation"],
    "perceptron.rules": ["RULES", "Rule"],
    "perceptron.table": ["Table"],
    "proofs": ["check_file", "check_step", "check_text"],
    "properties.falsification": ["falsify"],
    "properties.results": ["LawResult"],
    "properties.law": ["Law", "law"],
    "properties.table_batch": ["TableBatch"],
    "oracle.runner": ["conform"],
    "analysis.prediction": ["Prediction", "predict"],
    "analysis.training": ["train"],
    "analysis.training_results": ["Training"],
}
_MODULE_BY_NAME = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:  # a visible __getattr__ would make type checkers accept any name
    __all__ = sorted(_MODULE_BY_NAME)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
