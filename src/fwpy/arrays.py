"""The kinds of array that pass between the steps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float32]
Values = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.integer[Any]]
Descriptor = NDArray[Any]  # a page's rows, of the type that its encoder states
Arrays = Mapping[str, NDArray[Any]]
