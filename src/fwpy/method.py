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

    A font encoder gives one row for each line, in order.

    Attributes
    ----------
    version : names the encoder. Change it whenever descriptors would change: stored samples are
        then encoded again from their lines.
    dtype : of one row, such as ``np.dtype((np.float32, 256))``.

    >>> class Heights(fwpy.Encoder):
    ...     version, dtype = "heights-1", np.dtype((np.float32, 1))
    ...     def encode(self, page):
    ...         return [[line.height] for line in page.lines]
    >>> Heights().encode_sample(fwpy.prepare_page("examples/page.png")).shape
    (9, 1)
    """

    version: str
    dtype: np.dtype[Any]

    @abstractmethod
    def encode(self, page: PreparedPage) -> Descriptor:
        """The descriptor of a page that is asked about."""

    def encode_sample(self, page: PreparedPage) -> Descriptor:
        """The descriptor of a page that is enrolled. By default it is the same."""
        rows = np.asarray(self.encode(page), self.dtype.base)
        if not len(rows) or rows.shape[1:] != self.dtype.shape:
            raise InputError(f"{self.version} must give rows of {self.dtype}, not {rows.shape}")
        return rows

    def vector(self, descriptor: Descriptor) -> Rows:
        """One vector for a whole page. By default it is the mean of the rows."""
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
        """What is learned. ``earlier`` was learned before the last samples came, or is empty."""
        return {}

    @abstractmethod
    def classifier(
        self, contents: Contents, descriptors: Sequence[Descriptor], fitted: Arrays
    ) -> Classifier:
        """What answers questions. It never changes, so any number of threads may ask it."""


@dataclass(frozen=True, eq=False)
class Method(Generic[Classifier]):
    """The steps from a page to an answer. Either estimator takes one as its ``method``.

    Attributes
    ----------
    name : is kept in the files that it makes, which then need the same method to be opened.
    segmenter : from a ``Sample`` to its lines: ``prepare_page`` or ``find_handwriting``.
    encoder : from the lines to a descriptor.
    head : learns from the samples' descriptors: ``WriterMeansHead`` or ``FontVoteHead`` for any
        encoder that gives rows of numbers.

    >>> fwpy.WriterIdentifier("gabor-moments").steps.encoder.dtype.shape
    (120,)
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
        """The descriptor of a sample, which must have some text."""
        return self.encoder.encode(self.segmenter(sample).require_ink())

    def entry(self, sample: Sample) -> Entry:
        """A sample, which must have some text, as a gallery takes it."""
        page = self.segmenter(sample).require_ink()
        return Entry.of(sample, page, self.encoder.encode_sample(page))
