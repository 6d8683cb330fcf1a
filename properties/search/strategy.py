"""What the runs of a guided search maximize.

Where both sides of a law are equal on a ridge of tables, that ridge attracts any search. So the
runs differ in how they scale `left - right`, and some keep the best table of each class.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.properties.domain import MAX_CUES, Family
from oddsproof.properties.search.evaluation import Evaluation
from oddsproof.properties.search.evolution import NICHE_COUNT, Schedule, Scores


class Scale(Enum):
    """The divisor of `left - right`."""

    NONE = auto()
    SIDES = auto()
    MISFIT = auto()
    """The largest squared error of the law's models. It serves laws with 0 as a side."""


@dataclass(frozen=True)
class Strategy:
    schedule: Schedule
    scale: Scale
    family: Family = Family.POSITIVE
    max_free_cues: int = MAX_CUES
    """Any further cues repeat the counts. Many counterexamples have few relevant cues."""

    def compute_scores(self, evaluation: Evaluation, class_width: float) -> Scores:
        """Score each table by its closest element. `class_width` is about 1, in log odds."""
        tables, indices, left, right, _ = evaluation
        with np.errstate(all="ignore"):
            if self.scale is Scale.MISFIT:
                errors = [fit.squared_error for fit in tables.fits.values()] or [tables.g]
                scales = np.max(errors, axis=0)[:, None] + 1e-6
            else:
                scales = np.abs(left) + np.abs(right) if self.scale is Scale.SIDES else np.ones(1)
            # A violation that remains is an error of rounding or of the solver.
            fitness = np.where(left < right, (left - right) / scales, -np.inf).max(axis=1)
        if self.schedule.lineage_fraction:
            return Scores(indices, fitness)
        cells = tables.cells[:, :: 2 ** max(tables.cue_count - self.max_free_cues, 0)]
        return Scores(indices, fitness, _classify_tables(cells, scales, class_width))


_GREEDY, _PARALLEL, _CLASSES = Schedule(0.25, 200), Schedule(1, 4), Schedule(0, 2)

STRATEGIES = (
    Strategy(_GREEDY, Scale.SIDES),
    Strategy(_GREEDY, Scale.NONE),
    Strategy(_CLASSES, Scale.SIDES, max_free_cues=2),
    Strategy(_CLASSES, Scale.MISFIT),
    Strategy(_PARALLEL, Scale.SIDES),
    Strategy(_PARALLEL, Scale.NONE, max_free_cues=3),
    Strategy(_GREEDY, Scale.NONE, Family.BALANCED),
    Strategy(_CLASSES, Scale.SIDES, Family.BALANCED),
    Strategy(_CLASSES, Scale.SIDES),
    Strategy(_CLASSES, Scale.MISFIT, max_free_cues=2),
    Strategy(_GREEDY, Scale.NONE, Family.ADDITIVE),
    Strategy(_GREEDY, Scale.NONE, Family.INDEPENDENT),
    Strategy(_CLASSES, Scale.SIDES, max_free_cues=2),
)


def _classify_tables(cells: FloatArray, scales: FloatArray, width: float) -> IntArray:
    """Return a niche for the magnitude of the scale and the number of patterns of each type.

    A pattern's type is how far its reward rate is from 1/2, and whether it has many trials.
    """
    smaller, larger = cells.min(axis=0), cells.max(axis=0)
    types = 2 * (larger > smaller * np.exp(1.2 * width)) + 2 * (
        larger > smaller * np.exp(3 * width)
    )
    types += larger > np.exp(1.5 * width + 0.5)
    counts = np.array([(types == value).sum(axis=0) for value in range(6)])
    count_classes = np.frexp(counts)[1] if len(types) > 4 else counts
    magnitudes = np.frexp(np.max(scales, axis=-1).clip(2.0**-8, 2.0**23))[1]
    return np.asarray((32 * 5 ** np.arange(6) @ count_classes + magnitudes) % NICHE_COUNT)
