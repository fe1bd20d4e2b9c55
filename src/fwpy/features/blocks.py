"""Pages to textures, as a step of a pipeline."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fwpy.encode.textures import handwriting_blocks, print_textures
from fwpy.errors import InputError
from fwpy.features.transformer import Stateless
from fwpy.parallel.batch import map_pages
from fwpy.read.samples import ImageLike, Sample, as_samples
from fwpy.segment.page import PreparedPage
from fwpy.segment.prepare import find_handwriting, prepare_page

_STEPS: dict[str, tuple[Callable[[Sample], PreparedPage], Callable[[PreparedPage], Any]]] = {
    "handwriting": (partial(find_handwriting, keep_print=True), handwriting_blocks),
    "print": (prepare_page, print_textures),
}


class TextureBlocks(Stateless):
    """Turn each image into 128 × 128 textures, with ink as 1 and paper as 0.

    "handwriting" gives the writer paper's six blocks a page, and "print" a texture a line.

    >>> TextureBlocks().transform(["examples/questioned.png"])[0].shape
    (6, 128, 128)
    """

    def __init__(
        self, kind: Literal["handwriting", "print"] = "handwriting", n_jobs: int = 1
    ) -> None:
        self.kind = kind
        self.n_jobs = n_jobs

    def transform(self, X: Iterable[ImageLike]) -> list[NDArray[np.uint8]]:
        """A stack of textures for each image."""
        if self.kind not in _STEPS:
            raise InputError(f"kind must be 'handwriting' or 'print', not {self.kind!r}")
        segment, cut = _STEPS[self.kind]
        return map_pages(
            lambda sample: cut(segment(sample).require_ink()), as_samples(X), self.n_jobs
        )
