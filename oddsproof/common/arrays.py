"""Type aliases for arrays and numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.int64]
type BitArray = NDArray[np.uint8]
type BoolArray = NDArray[np.bool_]

# Any type with arithmetic: a float, a fraction, an array, a polynomial or a symbol.
type Numeric = Any
