"""Writer identification, verification and clustering."""

from copy import copy
from typing import Any, ClassVar, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from fwpy.errors import InputError
from fwpy.labels import label_array
from fwpy.parallel.batch import map_pages
from fwpy.read.samples import ImageLike, as_sample, as_samples
from fwpy.results import Candidate, Identification, Match, Provenance, Verification
from fwpy.segment.page import PreparedPage
from fwpy.store.contents import Change, Contents
from fwpy.store.model import Images, StoredModel, check_top, labelled_samples, model_version
from fwpy.writers.calibration import Calibration
from fwpy.writers.clustering import check_page_count, cluster_hands
from fwpy.writers.default import HandMethod
from fwpy.writers.evidence import pair_measures
from fwpy.writers.method import Distance, Matcher, WriterMethod
from fwpy.writers.population import calibrate_on
from fwpy.writers.prior import HandPrior, shipped_prior
from fwpy.writers.roster import Ranking

Self = TypeVar("Self", bound="WriterModel")

DOUBTFUL = 0.35  # the probability of a stranger from which no writer is named


class WriterModel(StoredModel[Matcher]):
    """``WriterIdentifier``, which describes the parameters, without scikit-learn."""

    _KIND: ClassVar[str] = "writer gallery"
    _STORED_PARAMETERS: ClassVar[tuple[str, ...]] = ("method", "distance", "keep_print")
    _prior: HandPrior | None = None  # cross-validation puts one here that never saw its writers
    _borrowed: Calibration | None = None

    def __init__(
        self,
        method: str = "auto",
        *,
        distance: Distance = "chi2",
        keep_print: bool = False,
        n_jobs: int | None = 1,
    ) -> None:
        self.method = method
        self.distance = distance
        self.keep_print = keep_print
        self.n_jobs = n_jobs

    def identify(self, image: ImageLike, top: int = 5, *, region: Any = None) -> Identification:
        """The ``top`` likeliest writers, or an abstention.

        ``region`` is a box (x0, y0, x1, y1) in pixels, a polygon, a mask or ``Zones``. The
        probabilities assume that the writer is as likely to be enrolled as not; what they leave is
        the chance of someone else.

        >>> result = writers.identify("examples/questioned.png", top=2)
        >>> result.status, result.label, len(result.candidates)
        ('ok', 'hand-b', 2)
        """
        check_top(top)
        method, (contents, matcher) = self._method(), self.gallery.fitted()
        page, problem = method.handwriting(as_sample(image, region))
        record = self._provenance(method, contents, [page])
        if problem:
            return Identification("too-little-text", (), record, problem)
        descriptor = method.describe(page)
        ranking = matcher.rank(descriptor, top, self._calibration(contents))
        candidates = _candidates(
            contents, ranking, matcher.best_samples(descriptor, ranking.writers)
        )
        if ranking.unknown < DOUBTFUL:
            return Identification("ok", candidates, record)
        return Identification(
            "unknown", candidates, record, "no enrolled writer matches well enough"
        )

    def predict(self, images: Images) -> NDArray[Any]:
        """The best writer for each image, however doubtful.

        >>> writers.predict(["examples/questioned.png"]).tolist()
        ['hand-b']
        """
        contents, matcher = self.gallery.fitted()
        calibration = self._calibration(contents)
        descriptors = map_pages(self._method().descriptor, as_samples(images), self.n_jobs)
        rankings = (matcher.rank(descriptor, 1, calibration) for descriptor in descriptors)
        return label_array(contents.labels[ranking.writers[0]] for ranking in rankings)

    def transform(self, images: Images) -> NDArray[np.float32]:
        """Each image's descriptor, as a row. It does not depend on the gallery.

        >>> fwpy.WriterIdentifier("gabor-moments").transform(["examples/questioned.png"]).shape
        (1, 120)
        """
        method = self._method()
        return method.vectors(map_pages(method.descriptor, as_samples(images), self.n_jobs))

    def search(self, image: ImageLike, top: int = 5, *, region: Any = None) -> tuple[Match, ...]:
        """The enrolled pages most like this one, unlabelled ones included.

        >>> [match.sample.label for match in writers.search("examples/questioned.png", top=2)]
        ['hand-b', 'hand-b']
        """
        check_top(top)
        contents, matcher = self.gallery.fitted(labelled=False)
        places, distances = matcher.search(self._method().descriptor(as_sample(image, region)), top)
        return tuple(map(Match, (contents.samples[place] for place in places), distances.tolist()))

    def verify(self, questioned: ImageLike, known: Images, *, region: Any = None) -> Verification:
        """Weigh one writer against two, for a questioned sample and one or more known ones.

        It needs no gallery, and always uses the default method. Known samples with too little
        handwriting are left out, and so is the questioned page itself if there are others.

        >>> writers.verify("examples/questioned.png", "examples/writers/hand-b/1.png").log10_lr > 1
        True
        """
        samples = [as_sample(questioned, region), *as_samples(known)]
        if len(samples) < 2:
            raise InputError("verify needs at least one known sample")
        method, contents = self._default_method(), self.gallery.collection.contents()
        asked, *others = map_pages(method.handwriting, samples, self.n_jobs)
        record = self._provenance(method, contents, [page for page, _ in (asked, *others)])
        usable = {page.digest: page for page, problem in others if not problem}
        if len(usable) > 1:  # a folder of known pages may hold the questioned one
            usable.pop(asked.page.digest, None)
        if asked.problem or not usable:
            side = "questioned" if asked.problem else "known"
            reason = f"in the {side} sample, {asked.problem or others[0].problem}"
            return Verification("too-little-text", None, record, reason)
        hands = method.prior.hands([method.describe(p) for p in (asked.page, *usable.values())])
        measures = pair_measures(hands[:1], hands[1:].pooled(np.zeros(len(usable), np.intp)))
        return Verification("ok", self._calibration(contents).log10_lr(measures).item(), record)

    def cluster(self, images: Images) -> NDArray[np.intp]:
        """Group pages by hand, without being told how many there are. Groups are numbered from 0.

        >>> writers.cluster(fwpy.read_dataset("examples/writers")).tolist()
        [0, 0, 1, 1, 2, 2]
        """
        method, samples = self._default_method(), as_samples(images)
        check_page_count(len(samples))
        descriptors = map_pages(method.descriptor, samples, self.n_jobs)
        return cluster_hands(method.prior, descriptors, self.calibration_)

    def calibrate(self: Self, images: Images, names: Any = None) -> Self:
        """Refit the probabilities and likelihood ratios on your population. Nothing is enrolled.

        It needs five or more writers with two or more pages each; more widen the ratios' bounds.

        >>> pages = [fwpy.synth.scrawl(font_file, page // 2, seed=page) for page in range(10)]
        >>> writers.calibrate(pages, [page // 2 for page in range(10)]).calibration_.population[:30]
        "the user's 5 writers, 10 pages"
        """
        samples = [sample for sample in labelled_samples(images, names) if sample.label is not None]
        calibration = calibrate_on(self._default_method(), samples, self.n_jobs)
        self.gallery.change(lambda _: Change(settings={"calibration": calibration.settings()}))
        self._borrowed = None
        return self

    def calibrated_like(self: Self, other: "WriterModel") -> Self:
        """A view of the same gallery that weighs the evidence as ``other`` does. Nothing is stored.

        >>> writers.calibrated_like(fwpy.WriterIdentifier()).calibration_.population[:11]
        '131 writers'
        """
        view = copy(self)
        view._collection, view._borrowed = self.gallery.collection, other.calibration_
        return view

    @property
    def calibration_(self) -> Calibration:
        """Its ``population`` in words, and the ``bounds`` of the likelihood ratio's base-10 log.

        >>> [round(bound, 1) for bound in fwpy.WriterIdentifier().calibration_.bounds]
        [-2.3, 3.9]
        """
        return self._calibration(self.gallery.collection.contents())

    def prepare(self, image: ImageLike, region: Any = None) -> PreparedPage:
        """The ink that the other methods would judge, for :func:`fwpy.plot.ink`.

        >>> len(writers.prepare("examples/questioned.png").lines)
        4
        """
        return self._method().handwriting(as_sample(image, region)).page

    def _method(self) -> WriterMethod:
        if self.distance not in get_args(Distance):
            names = " or ".join(map(repr, get_args(Distance)))
            raise InputError(f"distance must be {names}, not {self.distance!r}")
        if self.method == "auto":
            return self._default_method()
        from fwpy.writers.paper import BlockMethod  # it needs scikit-learn

        return BlockMethod(self.method, self.keep_print, self.distance)

    def _settings(self) -> dict[str, Any]:
        return {**super()._settings(), "keep_print": bool(self.keep_print)}

    def _default_method(self) -> HandMethod:
        return HandMethod(self._prior or shipped_prior(), self.keep_print)

    def _calibration(self, contents: Contents) -> Calibration:
        stored = contents.settings.get("calibration")
        own = Calibration.from_settings(stored) if stored else None
        return self._borrowed or own or self._default_method().prior.calibration

    def _provenance(
        self, method: WriterMethod, contents: Contents, pages: list[PreparedPage]
    ) -> Provenance:
        return Provenance(
            model_version(method),
            contents.revision if self.__sklearn_is_fitted__() else None,
            tuple(page.digest for page in pages),
            self._calibration(contents).population if isinstance(method, HandMethod) else None,
        )


def _candidates(contents: Contents, ranking: Ranking, samples: list[int]) -> tuple[Candidate, ...]:
    columns = ranking.writers, ranking.distances.tolist(), ranking.probabilities.tolist(), samples
    return tuple(
        Candidate(contents.labels[writer], distance, probability, contents.samples[sample])
        for writer, distance, probability, sample in zip(*columns, strict=True)
    )
