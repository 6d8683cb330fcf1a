"""Compare published values with recomputed ones. docs/replication.md derives the tolerances."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Cell, Finding, TableExhibit, Verdict
from oddsproof.reproductions.printed import PublishedValue, get_values

# The probability that noise alone refutes one correct value. A run compares fewer than 10,000
# noisy values, so fewer than one run in a thousand has a false positive.
SIGNIFICANCE_LEVEL = 1e-7

# A value exactly on a rounding boundary, such as 0.125 printed as 0.13, must agree.
_FLOAT_TOLERANCE = 1e-9
_MAX_LISTED_MISMATCHES = 3


@dataclass(frozen=True)
class Estimate:
    """A recomputed value, and the interval in which the author's unrounded value should lie."""

    value: float
    tolerance: float = 0.0
    lower_tolerance: float | None = None
    """The tolerance below `value`. None means that the interval is symmetric."""

    @property
    def interval(self) -> tuple[float, float]:
        lower_tolerance = self.tolerance if self.lower_tolerance is None else self.lower_tolerance
        return self.value - lower_tolerance, self.value + self.tolerance

    def transform(self, function: Callable[[FloatArray], FloatArray]) -> Estimate:
        """Apply `function` to the value and its interval, such as `np.exp` to a logarithm."""
        value = float(function(np.array(self.value)))
        image = function(np.append(np.linspace(*self.interval, 1001), self.value))
        return Estimate(value, float(image.max() - value), float(value - image.min()))


def estimate_from_standard_error(
    value: float, standard_error: float, degrees_of_freedom: float = math.inf
) -> Estimate:
    """Estimate a value whose difference from the author's has the given `standard_error`."""
    from scipy.special import stdtrit

    # Student's quantile widens the tolerance when the standard error comes from few runs.
    critical_value = -stdtrit(min(degrees_of_freedom, 1e9), SIGNIFICANCE_LEVEL / 2)
    return Estimate(float(value), float(critical_value) * float(standard_error))


def estimate_binomial(probability: float, trial_count: float, scale: float = 1) -> Estimate:
    """Estimate the fraction of successes in `trial_count` trials, multiplied by `scale`."""
    standard_error = math.sqrt(probability * (1 - probability) / trial_count)
    return estimate_from_standard_error(scale * probability, scale * standard_error)


def estimate_from_simulation(samples: ArrayLike, published_run_count: int = 1) -> Estimate:
    """Estimate a mean of `published_run_count` runs from `samples`. Both means are noisy."""
    values = np.asarray(samples, dtype=float)
    standard_error = values.std(ddof=1) * math.sqrt(1 / values.size + 1 / published_run_count)
    return estimate_from_standard_error(values.mean(), standard_error, values.size - 1)


def estimate_from_resamples(
    resamples: ArrayLike, sample_size_ratio: float, degrees_of_freedom: float
) -> Estimate:
    """Estimate a statistic of a whole study from its value in each resample of our data.

    `sample_size_ratio` is our sample size divided by the author's.
    """
    values = np.asarray(resamples, dtype=float)
    standard_error = values.std(ddof=1) * math.sqrt(1 + 1 / sample_size_ratio)
    median = float(np.median(values))
    return estimate_from_standard_error(median, standard_error, degrees_of_freedom)


def estimate_from_rounded(
    function: Callable[[FloatArray], float], inputs: Sequence[PublishedValue]
) -> Estimate:
    """Apply `function` to the published `inputs`, and propagate their rounding errors."""
    centre = get_values(inputs)
    value = float(function(centre))

    def compute_changes(perturbation: FloatArray) -> list[float]:
        return [function(centre + sign * perturbation) - value for sign in (1, -1)]

    # A monotone function changes most at the corner where all perturbations act in one direction.
    # Near an extremum it is not monotone, and the sum of the separate changes is larger.
    perturbations = np.diag([published.rounding_error for published in inputs])
    changes = np.array([compute_changes(perturbation) for perturbation in perturbations])
    corner = np.sign(changes[:, 0] - changes[:, 1]) @ perturbations
    corner_change = np.abs(compute_changes(corner)).max()
    return Estimate(value, float(max(corner_change, np.abs(changes).max(axis=1).sum())))


@dataclass(frozen=True)
class Comparison:
    label: str
    printed: PublishedValue
    recomputed: Estimate
    cause: str = ""
    """The likely cause, which is shown only if the two values differ."""

    @property
    def tolerance(self) -> float:
        """The rounding error, plus the estimate's tolerance on the side of the printed value."""
        endpoint = self.recomputed.interval[self.printed.value >= self.recomputed.value]
        return self.printed.rounding_error + abs(endpoint - self.recomputed.value)

    @property
    def error_ratio(self) -> float:
        """The error divided by `tolerance`. A bound that holds has no error."""
        difference = self.recomputed.value - self.printed.value
        errors = {"": abs(difference), "<": difference, ">": -difference}
        error = errors[self.printed.bound_operator]
        if error <= 0:
            return 0.0
        return error / self.tolerance if self.tolerance and math.isfinite(error) else math.inf

    @property
    def differs(self) -> bool:
        return not self.printed.is_missing and self.error_ratio > 1 + _FLOAT_TOLERANCE

    @property
    def agrees_only_if_truncated(self) -> bool:
        as_rounded = replace(self, printed=replace(self.printed, may_be_truncated=False))
        return as_rounded.differs and not self.differs

    def format_recomputed(self) -> str:
        """Format the estimate like the printed value, with enough digits to show a difference."""
        value = float(self.recomputed.value)
        min_fixed_value = 0.1 if self.printed.bound_operator else 1e-3
        if self.printed.is_missing or (0 < abs(value) < min_fixed_value and self.printed.value):
            return f"{value:.3g}"
        integer_digit_count = sum(abs(value) >= power for power in (1, 10, 100))
        min_decimal_places = 0 if value.is_integer() else 3 - integer_digit_count
        decimal_places = max(self.printed.decimal_places, min_decimal_places)
        if 0 < (tolerance := self.recomputed.tolerance) < math.inf:
            decimal_places = min(decimal_places, max(0, 1 - math.floor(math.log10(tolerance))))
        return f"{value:{',' if ',' in self.printed.text else ''}.{decimal_places}f}"


def compare_value(
    label: str,
    printed: PublishedValue | str,
    recomputed: Estimate | float,
    candidate_causes: Mapping[str, Estimate | float] | None = None,
) -> Comparison:
    """Compare `printed` with `recomputed`. A float is an estimate with no tolerance.

    `candidate_causes` maps each possible cause of an erratum to the value that it would give.
    The first that agrees with `printed` is reported. A wrong sign and a misplaced decimal point
    are always candidates.
    """
    printed = PublishedValue(printed) if isinstance(printed, str) else printed
    comparison = Comparison(label, printed, _to_estimate(recomputed))
    if not comparison.differs:
        return comparison
    candidates = {**(candidate_causes or {}), **_list_typos(printed, comparison.recomputed)}
    for cause, value in candidates.items():
        if not Comparison(label, printed, _to_estimate(value)).differs:
            return replace(comparison, cause=cause)
    return comparison


def evaluate_comparisons(
    title: str, comparisons: Iterable[Comparison], method: str = ""
) -> Finding:
    """Return a finding that is refuted if any comparison differs.

    `method` completes the summary "... agree with", for example "retrained networks".
    """
    comparisons = list(comparisons)
    if not comparisons:
        raise ValueError(f"comparisons is empty for title={title!r}")
    available = [comparison for comparison in comparisons if not comparison.printed.is_missing]
    mismatches = [comparison for comparison in available if comparison.differs]
    missing_count = len(comparisons) - len(available)
    method = method or f"the recomputed value{'s' * (len(available) > 1)}"

    if mismatches:
        verdict = Verdict.REFUTED
        summary = f"{_format_proportion(len(mismatches), len(available), 'differ')} from {method}."
    elif available:
        verdict = Verdict.REPRODUCED
        summary = f"{_format_proportion(len(available), len(available), 'agree')} with {method}."
    else:
        verdict, summary = Verdict.UNCHECKABLE, "There is no printed value to compare."
    if truncated_count := sum(comparison.agrees_only_if_truncated for comparison in available):
        summary += (
            f" Not counted as an erratum: {truncated_count} off by less than one in the last digit."
        )
    if missing_count:
        summary += f" Our copy has lost {missing_count} {'more' if available else 'of them'}."

    metrics: dict[str, Cell] = {
        "compared": len(available),
        "differing": len(mismatches),
        "lost": missing_count,
    }
    if ratios := [comparison.error_ratio for comparison in available if not comparison.differs]:
        metrics["largest_agreeing_gap_in_tolerances"] = round(max(ratios), 3)
    exhibit = TableExhibit(
        title,
        ("Value", "Printed", "Recomputed", "Tolerance", "Remark"),
        [_build_exhibit_row(comparison) for comparison in comparisons],
        [index for index, comparison in enumerate(comparisons) if comparison.differs],
    )
    differences = [f"{mismatch.label} = {mismatch.printed.text}" for mismatch in mismatches]
    correction = _format_correction(mismatches)
    return Finding(verdict, summary, correction, [exhibit], metrics, differences)


def require_rejection(
    finding: Finding, controls: Iterable[tuple[float, Estimate]], model: str
) -> Finding:
    """Downgrade a reproduced `finding` to unknown unless its estimates exclude another `model`.

    Each of the `controls` pairs that model's value with our estimate. A tolerance grows with our
    networks' noise, so without this negative control a fault that adds noise could hide itself.
    """
    if finding.verdict is not Verdict.REPRODUCED or any(
        not estimate.interval[0] <= value <= estimate.interval[1] for value, estimate in controls
    ):
        return finding
    summary = f"Our networks are so noisy that the values of {model} would agree too."
    return replace(finding, verdict=Verdict.UNKNOWN, summary=f"{finding.summary} {summary}")


def assign_cause(comparisons: Iterable[Comparison], cause: str) -> list[Comparison]:
    """Set a `cause` that the caller has confirmed. An empty `cause` changes nothing."""
    return [replace(comparison, cause=cause or comparison.cause) for comparison in comparisons]


def _to_estimate(value: Estimate | float) -> Estimate:
    return value if isinstance(value, Estimate) else Estimate(float(value))


def _list_typos(printed: PublishedValue, estimate: Estimate) -> dict[str, Estimate]:
    """Map each common typo to the value that it would make of `estimate`."""
    if printed.bound_operator or not printed.value:
        return {}
    typos = {"a wrong sign, on the page or only in our copy": estimate.transform(np.negative)}
    factor = 10 if abs(printed.value) > abs(estimate.value) else 0.1
    # With few printed digits or a noisy estimate, a tenfold match could be a coincidence.
    if printed.rounding_error + factor * estimate.tolerance < 0.06 * abs(printed.value):
        typos["a misplaced decimal point"] = estimate.transform(lambda value: factor * value)
    return typos


def _format_proportion(count: int, total_count: int, verb: str) -> str:
    if total_count == 1:
        return f"The printed value {verb}s"
    if count == total_count:
        return f"{'Both' if count == 2 else f'All {count}'} printed values {verb}"
    return f"{count} of {total_count} printed values {verb}{'s' if count == 1 else ''}"


def _format_correction(mismatches: Sequence[Comparison]) -> str:
    """List the largest mismatches of each cause."""
    mismatches_by_cause = defaultdict(list)
    for mismatch in mismatches:
        mismatches_by_cause[mismatch.cause].append(mismatch)
    sentences = []
    for cause, group in mismatches_by_cause.items():
        listed = group
        if len(group) > _MAX_LISTED_MISMATCHES:
            largest_first = sorted(group, key=lambda mismatch: -mismatch.error_ratio)
            listed = largest_first[: _MAX_LISTED_MISMATCHES - 1]
        clauses = [
            f"{mismatch.label}: printed {mismatch.printed.text}, "
            f"recomputed {mismatch.format_recomputed()}"
            for mismatch in listed
        ]
        if omitted_count := len(group) - len(listed):
            clauses.append(f"and {omitted_count} more")
        # Capitalize a word, but not a symbol such as t or df.
        text = re.sub(r"^[a-z]{3}", lambda match: match[0].title(), "; ".join(clauses))
        sentences.append(f"{text}." + (f" Likely cause: {cause}." if cause else ""))
    return " ".join(sentences)


def _build_exhibit_row(comparison: Comparison) -> tuple[Cell, ...]:
    recomputed_text = comparison.format_recomputed()
    if comparison.printed.is_missing:
        return comparison.label, None, recomputed_text, None, "lost in our copy"
    if comparison.differs:
        note = comparison.cause or "differs"
    else:
        note = "last digit only" if comparison.agrees_only_if_truncated else ""
    tolerance = float(f"{comparison.tolerance:.2g}")
    return comparison.label, comparison.printed.text, recomputed_text, tolerance, note
