import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

import fwpy

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"


def pytest_configure(config):
    """The workers of ``-n`` fill every core, so their BLAS threads would only take turns."""
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def query(examples):
    return examples / "questioned.png"


@pytest.fixture(scope="module")
def pages(examples):
    return fwpy.read_dataset(examples / "writers")


@pytest.fixture(scope="session")
def sans():
    return FONTS / "DejaVuSans.ttf"


@pytest.fixture(scope="session")
def mono():
    return FONTS / "DejaVuSansMono.ttf"


@pytest.fixture(scope="session")
def data():
    """Real scans, fonts and schemas, which are not ours to ship."""
    if not os.environ.get("FWPY_DATA"):
        pytest.skip("FWPY_DATA does not name the folder of real data")
    return Path(os.environ["FWPY_DATA"])


@pytest.fixture(scope="session")
def fonts():
    return fwpy.FontRecognizer.pretrained()


@pytest.fixture
def writers(examples):
    return fwpy.WriterIdentifier().fit(fwpy.read_dataset(examples / "writers"))


@pytest.fixture(scope="session")
def pdf_file():
    """A born-digital PDF in DejaVu Sans."""
    return Path(fwpy.examples.pdf_file())


@pytest.fixture(scope="session")
def without_mono():
    """The default method, as if DejaVu Sans Mono were not shipped."""
    from fwpy.fonts.default import font_method
    from fwpy.fonts.prototypes import Prototypes
    from fwpy.weights import load_weights

    weights = load_weights("fonts")
    kept = weights["labels"] != "DejaVu Sans Mono"
    return font_method(weights | {name: weights[name][kept] for name in Prototypes.names()})
