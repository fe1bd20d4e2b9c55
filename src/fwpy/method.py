"""A method: the segmenter, the encoder and the head that take a page to an answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from fwpy import __version__
from fwpy.arrays import Arrays, Descriptor, Rows
from fwpy.errors import InputError
from fwpy.read.samples import Sample
from fwpy.segment.page import PreparedPage
from fwpy.store.contents import Contents, Entry

Classifier = TypeVar("Classifier")


class Encoder(ABC):
    """Turns a page's lines into a descriptor: an array with a row for each line, block or page.

    Derive from it to try a descriptor of your own. A font encoder gives one row for each line, in
    order.

    Attributes
    ----------
    version : str
        Names the encoder. Change it whenever descriptors would change: stored samples are then
        encoded again from their lines.
    dtype : numpy.dtype
        The type of one row, such as ``np.dtype((np.float32, 256))``.

    Examples
    --------
    >>> import numpy as np
    >>> import fwpy
    >>> class Heights(fwpy.Encoder):
    ...     version = "heights-1"
    ...     dtype = np.dtype((np.float32, (1,)))
    ...     def encode(self, page):
    ...         return [[line.height] for line in page.lines]
    ...
    >>> encoder, page = Heights(), fwpy.prepare_page(fwpy.examples.path("page.png"))
    >>> len(encoder.encode(page)), encoder.vector(encoder.encode_sample(page)).shape
    (9, (1,))
    """

    version: str
    dtype: np.dtype[Any]

    @abstractmethod
    def encode(self, page: PreparedPage) -> Descriptor:
        """Describe a page that is asked about.

        Parameters
        ----------
        page : PreparedPage
            The page, with at least one line.

        Returns
        -------
        ndarray
            One or more rows of ``dtype``.
        """

    def encode_sample(self, page: PreparedPage) -> Descriptor:
        """Describe a page that is enrolled. By default this is what ``encode`` gives.

        Parameters
        ----------
        page : PreparedPage
            The page, with at least one line.

        Returns
        -------
        ndarray
            The rows to store.

        Raises
        ------
        InputError
            If ``encode`` gives no rows, or rows of another shape than ``dtype``.
        """
        rows = np.asarray(self.encode(page), self.dtype.base)
        if not len(rows) or rows.shape[1:] != self.dtype.shape:
            raise InputError(f"{self.version} must give rows of {self.dtype}, not {rows.shape}")
        return rows

    def vector(self, descriptor: Descriptor) -> Rows:
        """Sum up a page in one vector. By default this is the mean of its rows.

        Parameters
        ----------
        descriptor : ndarray
            The page's rows.

        Returns
        -------
        ndarray of float32
            The vector that ``transform`` gives for the page.
        """
        return np.asarray(np.mean(descriptor, 0), np.float32)


class Head(ABC, Generic[Classifier]):
    """Learns from the samples' descriptors, in two steps so that the slow one can be stored.

    Attributes
    ----------
    version : names the head and all that changes what ``fit`` gives.
    reads_samples : whether ``classifier`` needs the descriptors, which are otherwise not read.
    """

    version: str
    reads_samples = True

    def fit(self, contents: Contents, descriptors: Sequence[Descriptor], earlier: Arrays) -> Arrays:
        """What is learned. ``earlier`` was learned before the last samples came, or is empty.

        :meta private:
        """
        return {}

    @abstractmethod
    def classifier(
        self, contents: Contents, descriptors: Sequence[Descriptor], fitted: Arrays
    ) -> Classifier:
        """What answers questions. It never changes, so any number of threads may ask it.

        :meta private:
        """


@dataclass(frozen=True, eq=False)
class Method(Generic[Classifier]):
    """The steps from a page to an answer. Either estimator takes one as its ``method``.

    Attributes
    ----------
    name : str
        It is kept in the files that the method makes, which then need the same method to be opened.
    segmenter : callable
        Takes a ``Sample`` to its lines: ``prepare_page`` or ``find_handwriting``.
    encoder : Encoder
        Takes the lines to a descriptor.
    head : Head
        Learns from the samples' descriptors. ``WriterMeansHead`` and ``FontVoteHead`` serve any
        encoder that gives rows of numbers.

    Examples
    --------
    >>> import fwpy
    >>> method = fwpy.WriterIdentifier("gabor-moments").steps
    >>> method.describe(fwpy.Sample(fwpy.examples.path("questioned.png"))).shape[1]
    120
    """

    name: str
    segmenter: Callable[[Sample], PreparedPage]
    encoder: Encoder
    head: Head[Classifier]

    @property
    def version(self) -> str:
        """Identifies the library, the encoder and the head."""
        return f"fwpy {__version__}, {self.encoder.version}, {self.head.version}"

    def describe(self, sample: Sample) -> Descriptor:
        """Segment a sample and encode its lines.

        Parameters
        ----------
        sample : Sample
            The image, and its region if it has one.

        Returns
        -------
        ndarray
            The encoder's rows.

        Raises
        ------
        NoInkError
            If the sample has no text.
        """
        return self.encoder.encode(self.segmenter(sample).require_ink())

    def entry(self, sample: Sample) -> Entry:
        """A sample, which must have some text, as a gallery takes it.

        :meta private:
        """
        page = self.segmenter(sample).require_ink()
        return Entry.of(sample, page, self.encoder.encode_sample(page))
