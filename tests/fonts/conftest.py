import numpy as np
import pytest

from fwpy.fonts.default import font_method
from fwpy.fonts.prototypes import Prototypes
from fwpy.weights import load_weights


@pytest.fixture(scope="session")
def without_dejavu():
    """The default method with neither DejaVu font, since one line of Mono can pass for Sans."""
    weights = load_weights("fonts")
    kept = ~np.char.startswith(weights["labels"], "DejaVu")
    return font_method(weights | {name: weights[name][kept] for name in Prototypes.names()})
