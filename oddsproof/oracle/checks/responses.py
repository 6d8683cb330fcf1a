"""The check of an answer's optional `responses` against its own weights and bias."""

from collections.abc import Iterable

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.checks.fit import MIN_TOLERANCE
from oddsproof.oracle.errors import ResponseMismatchError
from oddsproof.oracle.requests import Request, format_parameters
from oddsproof.oracle.session import AnsweredResponses
from oddsproof.oracle.tolerances import FLOAT32_ROUNDOFF, compute_printing_error, get_response_error


def compute_expected_responses(
    request: Request, parameters: FloatArray, parameter_errors: FloatArray | float = 0.0
) -> tuple[FloatArray, FloatArray]:
    """Return the response to each row at the printed `parameters`, and its tolerance."""
    specification, design = request.specification, request.design
    net_inputs, activation = design @ parameters, specification.rule.activation
    rounding_errors = FLOAT32_ROUNDOFF * len(parameters) * np.abs(parameters)
    margins = design @ (compute_printing_error(parameters) + rounding_errors + parameter_errors)
    with np.errstate(all="ignore"):
        responses = activation(net_inputs)
        shifts = [np.abs(activation(net_inputs + sign * margins) - responses) for sign in (1, -1)]
    tolerance = np.maximum(*shifts) + compute_printing_error(responses)
    is_iterative_fit = request.op == "fit" and not specification.closed_form
    return responses, tolerance + (
        MIN_TOLERANCE if is_iterative_fit else get_response_error(specification.rule)
    )


def check_responses(records: Iterable[AnsweredResponses]) -> None:
    for request, parameters, actual in records:
        expected, tolerance = compute_expected_responses(request, parameters)
        for row in np.flatnonzero(np.abs(actual - expected) > tolerance):
            raise ResponseMismatchError(
                f"response {row + 1} is {actual[row]:.8g}, and the answered weights and bias give "
                f"{expected[row]:.8g} (within {tolerance[row]:.1g})",
                request=request.to_json(),
                actual=format_parameters(parameters) | {"responses": actual.tolist()},
                expected={"responses": expected.tolist()},
            )
