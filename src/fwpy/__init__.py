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
    from fwpy.learn.neighbors import KNNClassifier
    from fwpy.learn.rbf import RBFNetworkClassifier
    from fwpy.learn.targets import LabelledKFold
    from fwpy.learn.vote import MajorityVoteSelfTraining
    from fwpy.parallel.batch import process_pages
    from fwpy.read.dataset import read_dataset
    from fwpy.read.pages import Page, read_page, read_pages
    from fwpy.read.regions import Zones
    from fwpy.read.samples import Sample, find_pages
    from fwpy.segment.prepare import prepare_page
    from fwpy.writers.identifier import WriterIdentifier

__version__ = "0.1.0"

__all__ = [
    "FileError",
    "FontRecognizer",
    "FwpyError",
    "ImageError",
    "InputError",
    "KNNClassifier",
    "LabelledKFold",
    "MajorityVoteSelfTraining",
    "MissingExtraError",
    "NoInkError",
    "Page",
    "RBFNetworkClassifier",
    "Sample",
    "StoreError",
    "WriterIdentifier",
    "Zones",
    "find_pages",
    "prepare_page",
    "process_pages",
    "read_dataset",
    "read_page",
    "read_pages",
]

# Names load on first use, so that importing fwpy costs nothing.
_MODULES = {
    "FontRecognizer": "fonts.recognizer",
    "KNNClassifier": "learn.neighbors",
    "LabelledKFold": "learn.targets",
    "MajorityVoteSelfTraining": "learn.vote",
    "Page": "read.pages",
    "RBFNetworkClassifier": "learn.rbf",
    "Sample": "read.samples",
    "WriterIdentifier": "writers.identifier",
    "Zones": "read.regions",
    "find_pages": "read.samples",
    "prepare_page": "segment.prepare",
    "process_pages": "parallel.batch",
    "read_dataset": "read.dataset",
    "read_page": "read.pages",
    "read_pages": "read.pages",
}
_PACKAGES = ("evaluate", "features", "ocr", "plot", "report", "results", "synth")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"fwpy.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'fwpy' has no attribute {name!r}")
    return getattr(import_module(f"fwpy.{_MODULES.get(name, 'errors')}"), name)


def __dir__() -> list[str]:
    return sorted([*__all__, *_PACKAGES])
