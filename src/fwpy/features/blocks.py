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

    Parameters
    ----------
    kind : {"handwriting", "print"}, default "handwriting"
        "handwriting" gives the writer paper's six blocks a page, and "print" a texture a line.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Examples
    --------
    >>> import fwpy
    >>> page = fwpy.examples.path("questioned.png")
    >>> fwpy.features.TextureBlocks().transform([page])[0].shape
    (6, 128, 128)
    """

    def __init__(
        self, kind: Literal["handwriting", "print"] = "handwriting", n_jobs: int = 1
    ) -> None:
        self.kind = kind
        self.n_jobs = n_jobs

    def transform(self, X: Iterable[ImageLike]) -> list[NDArray[np.uint8]]:
        """Cut each image into textures.

        Parameters
        ----------
        X : sequence of images
            Each is a path, bytes, PIL image, array, Page or Sample.

        Returns
        -------
        list of ndarray of uint8
            A stack of shape (textures, 128, 128) for each image.

        Raises
        ------
        InputError
            If ``kind`` is neither of the two.
        NoInkError
            If an image has no text.
        """
        if self.kind not in _STEPS:
            raise InputError(f"kind must be 'handwriting' or 'print', not {self.kind!r}")
        segment, cut = _STEPS[self.kind]
        return map_pages(
            lambda sample: cut(segment(sample).require_ink()), as_samples(X), self.n_jobs
        )
