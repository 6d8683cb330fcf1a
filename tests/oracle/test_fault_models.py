"""The registry of fault models, and their composition."""

from itertools import combinations

import numpy as np
import pytest

from oddsproof.oracle.checks.exhaustive import build_cue_requests
from oddsproof.oracle.diagnosis.fault_matching import Candidate, list_fault_models
from oddsproof.oracle.diagnosis.observations import Observation
from oddsproof.oracle.requests import ReplayRequest
from oddsproof.oracle.specification import Specification


@pytest.mark.parametrize("op", ["replay", "train"])
def test_every_pair_of_models_gives_an_error_ratio(op):
    specification = Specification.from_options("increasing-returns", initialization="given")
    request = build_cue_requests(specification)[2]
    if op == "replay":
        fields = request.inputs, request.targets, 1.0, request.start, np.array([0.2, 0.9])
        request = ReplayRequest(specification, *fields)
    observation = Observation(request, np.zeros((1, 3)), np.ones((1, 1)))
    models = list_fault_models(specification, op)
    values = {model.parameter[0]: model.parameter[1].typical for model in models if model.parameter}
    for first, second in combinations(models, 2):
        for pair in Candidate(specification, (first,), values).add_model(second):
            assert observation.compute_error_ratio(pair.build_simulator()) >= 0, pair.models
