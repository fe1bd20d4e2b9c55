"""Writer descriptors made from plain vectors, for tests that need a known structure."""

import numpy as np

from fwpy.encode.handwriting import VECTORS, row_type
from fwpy.encode.quantized import store_vectors


def hand_rows(vectors, differences, contrasts=None, **numbers):
    """Rows as of four lines of Arabic script in a scan, unless ``numbers`` say otherwise."""
    rows = np.zeros(len(vectors), row_type(vectors.shape[1], 2))
    contrasts = 0 * vectors if contrasts is None else contrasts
    for name, values in zip(VECTORS, (vectors, differences, contrasts), strict=True):
        store_vectors(rows, name, values)
    usual = {"amount": 12_000, "arabic": 1, "pixel": 1, "pen": 3, "familiarity": 0.8}
    usual |= {"noise": (differences**2).sum(1), "profile": [0.98, 0]}
    for name, value in (usual | numbers).items():
        rows[name] = value
    return rows
