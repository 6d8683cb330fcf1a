"""The catalogue of common faults. Each is modelled by the computation that has it."""

# Importing these modules registers their models.
from oddsproof.oracle.diagnosis.faults import optimizers, responses, schedules, selection, steps
from oddsproof.oracle.diagnosis.faults.registry import FAULT_MODELS

__all__ = ["FAULT_MODELS", "optimizers", "responses", "schedules", "selection", "steps"]
