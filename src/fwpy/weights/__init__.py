"""The fitted arrays that ship in the wheel."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).parent


@cache
def load_weights(name: str) -> dict[str, NDArray[Any]]:
    """Read-only arrays, with half precision widened to float32."""
    with np.load(FOLDER / f"{name}.npz", allow_pickle=False) as file:
        arrays = {key: file[key] for key in file}
    for key, array in arrays.items():
        arrays[key] = array.astype(np.float32) if array.dtype == np.float16 else array
        arrays[key].flags.writeable = False
    return arrays
