"""When a model's head is fitted, and what other threads are given meanwhile."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Generic, NamedTuple
from weakref import WeakSet

from fwpy.arrays import Descriptor
from fwpy.errors import InputError, NoInkError, StoreError
from fwpy.method import Classifier, Method
from fwpy.store.contents import Contents
from fwpy.store.descriptors import OutdatedError, StoredDescriptors, unpack_descriptors
from fwpy.store.fitted import Cached
from fwpy.store.gallery import Gallery
from fwpy.store.ink import Ink
from fwpy.store.records import Unparsed

Check = Callable[[Contents], None]  # raises if the samples cannot answer


class _Fit(NamedTuple):
    version: str
    contents: Contents
    classifier: Any


class Fitter(Generic[Classifier]):
    """Fits outside the gallery's lock, and only when a question needs it.

    So a run of changes costs one fit. If other threads have been asking, a change fits before it
    returns, and until then they are answered as before it.
    """

    _during_change: _Fit | None
    _askers: set[int]  # the threads that have asked since the last change

    def __init__(self) -> None:
        self._latest: _Fit | None = None
        self._holds_descriptors = False
        self._renew()

    def fitted(
        self, gallery: Gallery, method: Method[Classifier], check: Check
    ) -> tuple[Contents, Classifier]:
        """The latest samples, and the classifier that they teach."""
        self._askers.add(threading.get_ident())
        fit = self._during_change
        if fit is None or fit.version != method.version:
            fit = self._up_to_date(gallery, method, check)
        check(fit.contents)
        return fit.contents, fit.classifier

    @contextmanager
    def changing(
        self, gallery: Gallery, method: Method[Classifier], check: Check
    ) -> Iterator[None]:
        with self._changing:
            shared = bool(self._askers - {threading.get_ident()})
            self._askers = set()
            latest = self._latest
            if shared and latest and latest.contents.digest == gallery.contents().digest:
                self._during_change = latest
            try:
                yield
                if self._during_change:
                    with suppress(InputError):  # the change is made; a question will say why
                        self._up_to_date(gallery, method, check)
            finally:
                self._during_change = None
                if self._latest and self._latest.contents.digest != gallery.seen.digest:
                    self._latest = None  # it may hold samples that have been removed

    def hold_descriptors(self) -> None:
        """After an ``OutdatedError``: from now on, classifiers keep the descriptors in memory."""
        with self._changing, self._fitting:
            self._holds_descriptors = True
            self._latest = None

    def _up_to_date(self, gallery: Gallery, method: Method[Classifier], check: Check) -> _Fit:
        if fit := self._reusable(gallery, method, check):
            return fit
        with self._fitting:
            fit = self._reusable(gallery, method, check)
            if fit is None and not self._holds_descriptors:
                fit = _from_file(gallery, method)
            fit = fit or _fit(gallery, method, check)
            self._latest = fit
        return fit

    def _reusable(self, gallery: Gallery, method: Method[Classifier], check: Check) -> _Fit | None:
        contents = gallery.contents()
        fit = self._latest
        check(contents)
        if fit and (fit.version, fit.contents.digest) == (method.version, contents.digest):
            return fit._replace(contents=contents)
        return None

    def _renew(self) -> None:
        self._fitting = threading.Lock()
        self._changing = threading.RLock()
        self._during_change = None
        self._askers = set()
        _fitters.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts from the gallery's cache."""
        return Fitter, ()


def described(gallery: Gallery, method: Method[Any]) -> tuple[Contents, list[Descriptor]]:
    """The samples, and their descriptors by the method's encoder."""

    def encode(ink: Ink) -> bytes:
        try:
            return method.encoder.encode_sample(ink.prepared().require_ink()).tobytes()
        except NoInkError:
            raise StoreError("a sample's stored ink is damaged (it holds no text)") from None

    contents, blobs = gallery.descriptors(method.encoder.version, encode)
    return contents, unpack_descriptors(blobs, method.encoder.dtype)


def _from_file(gallery: Gallery, method: Method[Any]) -> _Fit | None:
    """The stored classifier of a large gallery, which reads only the descriptors that it needs."""
    contents = gallery.seen
    if gallery.path is None or not isinstance(contents.samples, Unparsed):
        return None
    cached = gallery.cached(method.version)
    if cached is None or cached.digest != contents.digest:
        return None
    encoder = method.encoder
    stored = StoredDescriptors(gallery.path, contents.samples.rows, encoder.version, encoder.dtype)
    with suppress(OutdatedError):
        classifier = method.head.classifier(contents, stored, cached.arrays)
        return _Fit(method.version, contents, classifier)
    return None


def _fit(gallery: Gallery, method: Method[Any], check: Check) -> _Fit:
    head = method.head
    version = method.version
    cached = gallery.cached(version)
    contents = gallery.seen
    descriptors: list[Descriptor] = []
    if head.reads_samples or cached is None or cached.digest != contents.digest:
        contents, descriptors = described(gallery, method)
        check(contents)
    if cached is None or cached.digest != contents.digest:
        arrays = head.fit(contents, descriptors, cached.arrays if cached else {})
        cached = Cached(version, contents.digest, arrays)
        gallery.cache(cached)
    return _Fit(version, contents, head.classifier(contents, descriptors, cached.arrays))


_fitters: WeakSet[Fitter[Any]] = WeakSet()


def _renew_all() -> None:
    """A child of ``fork`` has none of the threads that held the locks."""
    for fitter in list(_fitters):
        fitter._renew()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_all)
