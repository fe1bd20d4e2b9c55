"""Which font is this printed in, and who wrote this by hand? Persian and Arabic script first."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fwpy.errors import (
        FileError,
        FwpyError,
        ImageError,
        InputError,
        MissingExtraError,
        NoInkError,
        StoreError,
    )
    from fwpy.fonts.recognizer import FontRecognizer
    from fwpy.fonts.vote import FontVoteHead
    from fwpy.learn.neighbors import KNNClassifier
    from fwpy.learn.rbf import RBFNetworkClassifier
    from fwpy.learn.targets import LabelledKFold
    from fwpy.learn.vote import MajorityVoteSelfTraining
    from fwpy.method import Encoder, Method
    from fwpy.parallel.batch import process_pages
    from fwpy.read.dataset import read_dataset
    from fwpy.read.pages import Page, read_page, read_pages
    from fwpy.read.regions import Zones
    from fwpy.read.samples import Sample, find_pages
    from fwpy.segment.prepare import find_handwriting, prepare_page
    from fwpy.writers.identifier import WriterIdentifier
    from fwpy.writers.means import WriterMeansHead

__version__ = "0.2.0"

__all__ = [
    "Encoder",
    "FileError",
    "FontRecognizer",
    "FontVoteHead",
    "FwpyError",
    "ImageError",
    "InputError",
    "KNNClassifier",
    "LabelledKFold",
    "MajorityVoteSelfTraining",
    "Method",
    "MissingExtraError",
    "NoInkError",
    "Page",
    "RBFNetworkClassifier",
    "Sample",
    "StoreError",
    "WriterIdentifier",
    "WriterMeansHead",
    "Zones",
    "find_handwriting",
    "find_pages",
    "prepare_page",
    "process_pages",
    "read_dataset",
    "read_page",
    "read_pages",
]

# Names load on first use, so that importing fwpy costs nothing.
_MODULES = {
    "Encoder": "method",
    "FontRecognizer": "fonts.recognizer",
    "FontVoteHead": "fonts.vote",
    "KNNClassifier": "learn.neighbors",
    "LabelledKFold": "learn.targets",
    "MajorityVoteSelfTraining": "learn.vote",
    "Method": "method",
    "Page": "read.pages",
    "RBFNetworkClassifier": "learn.rbf",
    "Sample": "read.samples",
    "WriterIdentifier": "writers.identifier",
    "WriterMeansHead": "writers.means",
    "Zones": "read.regions",
    "find_handwriting": "segment.prepare",
    "find_pages": "read.samples",
    "prepare_page": "segment.prepare",
    "process_pages": "parallel.batch",
    "read_dataset": "read.dataset",
    "read_page": "read.pages",
    "read_pages": "read.pages",
}
_PACKAGES = ("evaluate", "examples", "features", "ocr", "plot", "report", "results", "synth")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"fwpy.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'fwpy' has no attribute {name!r}")
    return getattr(import_module(f"fwpy.{_MODULES.get(name, 'errors')}"), name)


def __dir__() -> list[str]:
    return sorted([*__all__, *_PACKAGES])
