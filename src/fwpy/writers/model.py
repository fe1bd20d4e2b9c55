"""Writer identification, verification and clustering."""

from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Values
from fwpy.errors import InputError
from fwpy.labels import label_array
from fwpy.method import Method
from fwpy.model import Images, Model, check_top, labelled_samples
from fwpy.parallel.batch import grouped, map_pages, try_pages
from fwpy.read.samples import ImageLike, as_sample, as_samples
from fwpy.results import Candidate, Identification, Match, Provenance, Verification
from fwpy.segment.page import PreparedPage
from fwpy.store.contents import Change, Contents
from fwpy.writers.calibration import Calibration
from fwpy.writers.clustering import check_page_count, cluster_hands
from fwpy.writers.default import shipped_method, shortcoming
from fwpy.writers.matcher import MetricHead
from fwpy.writers.means import Distance, check_distance
from fwpy.writers.population import calibrate_on
from fwpy.writers.roster import Matcher, Ranking
from fwpy.writers.verification import Abstention, compare

Self = TypeVar("Self", bound="WriterModel")

DOUBTFUL = 0.35  # the probability of a stranger from which no writer is named


class WriterModel(Model[Matcher]):
    """``WriterIdentifier``, which describes the parameters, without scikit-learn."""

    _KIND: ClassVar[str] = "writer gallery"
    _DEFAULTS: ClassVar[dict[str, Any]] = {"distance": "chi2", "keep_print": False}
    _FIXED_BY_SAMPLES: ClassVar[tuple[str, ...]] = ("keep_print",)
    _borrowed: Calibration | None = None

    def __init__(
        self,
        method: str | Method[Matcher] = "auto",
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
        method = self.steps
        contents, matcher = self.fitted()
        page = method.segmenter(as_sample(image, region))
        record = self._record(method, contents, [page])
        if problem := shortcoming(page):
            return Identification("too-little-text", (), record, problem)
        descriptor = method.encoder.encode(page)
        ranking = matcher.rank(descriptor, top, self._calibration(contents))
        candidates = _candidates(
            contents, ranking, matcher.best_samples(descriptor, ranking.writers)
        )
        if ranking.unknown < DOUBTFUL:
            return Identification("ok", candidates, record)
        return Identification(
            "unknown", candidates, record, "no enrolled writer matches well enough"
        )

    def predict(self, X: Images) -> NDArray[Any]:
        """The best writer for each image, however doubtful.

        >>> writers.predict(["examples/questioned.png"]).tolist()
        ['hand-b']
        """
        contents, rankings = self._rankings(X)
        return label_array(contents.labels[ranking.writers[0]] for ranking in rankings)

    def predict_proba(self, X: Images) -> Values:
        """Each writer's probability for each image, given that the writer is enrolled.

        Parameters
        ----------
        X : the images.

        Returns
        -------
        A row for each image, which sums to 1, and a column for each of ``classes_``. Only
        ``identify`` also weighs the chance of someone else.

        >>> writers.predict_proba(["examples/questioned.png"]).round().tolist()
        [[0.0, 1.0, 0.0]]
        """
        contents, rankings = self._rankings(X)
        table = np.zeros((len(rankings), len(contents.labels)))
        for row, ranking in zip(table, rankings, strict=True):
            row[ranking.writers] = ranking.probabilities / ranking.probabilities.sum()
        return table

    def transform(self, X: Images) -> NDArray[np.float32]:
        """Each image's descriptor, as a row. It does not depend on the gallery.

        >>> fwpy.WriterIdentifier("gabor-moments").transform(["examples/questioned.png"]).shape
        (1, 120)
        """
        method = self.steps
        descriptors = map_pages(method.describe, as_samples(X), self.n_jobs)
        return np.array([method.encoder.vector(rows) for rows in descriptors], np.float32)

    def search(self, image: ImageLike, top: int = 5, *, region: Any = None) -> tuple[Match, ...]:
        """The enrolled pages most like this one, unlabelled ones included.

        >>> [match.sample.label for match in writers.search("examples/questioned.png", top=2)]
        ['hand-b', 'hand-b']
        """
        check_top(top)
        contents, matcher = self.fitted(labelled=False)
        places, distances = matcher.search(self.steps.describe(as_sample(image, region)), top)
        return tuple(map(Match, (contents.samples[place] for place in places), distances.tolist()))

    def verify(self, questioned: ImageLike, known: Images, *, region: Any = None) -> Verification:
        """Weigh one writer against two, for a questioned sample and one or more known ones.

        It needs no gallery, and always uses the default method. A known sample is left out if
        it has too little handwriting, or shows any of the questioned ink, even rescaled or cropped.
        If none is left, the status is "too-little-text" and ``reason`` says why.

        >>> writers.verify("examples/questioned.png", "examples/writers/hand-b/1.png").log10_lr > 1
        True
        """
        samples = [as_sample(questioned, region), *as_samples(known)]
        if len(samples) < 2:
            raise InputError("verify needs at least one known sample")
        method, contents = self._calibrated_method(), self.gallery.contents()
        asked, *others = map_pages(method.segmenter, samples, self.n_jobs)
        record = self._record(method, contents, [asked, *others])
        try:
            measures = compare(method.encoder, asked, others)
        except Abstention as reason:
            return Verification("too-little-text", None, record, str(reason))
        return Verification("ok", self._calibration(contents).log10_lr(measures).item(), record)

    def cluster(self, images: Images) -> NDArray[np.intp]:
        """Group pages by hand, without being told how many there are. Groups are numbered from 0.

        A page that cannot be read, or has no handwriting, is logged as an error and gets −1.

        >>> writers.cluster(fwpy.read_dataset("examples/writers")).tolist()
        [0, 0, 1, 1, 2, 2]
        """
        samples = as_samples(images)
        check_page_count(len(samples))
        described = try_pages(self._calibrated_method().describe, samples, self.n_jobs)
        return grouped(described, lambda found: cluster_hands(found, self.calibration_))

    def calibrate(self: Self, images: Images, names: Any = None) -> Self:
        """Refit the probabilities and likelihood ratios on your population. Nothing is enrolled.

        It needs five or more writers with two or more pages each; more widen the ratios' bounds.

        >>> pages = [fwpy.synth.scrawl(font_file, page // 2, seed=page) for page in range(10)]
        >>> writers.calibrate(pages, [page // 2 for page in range(10)]).calibration_.population[:30]
        "the user's 5 writers, 10 pages"
        """
        samples = labelled_samples(images, names)
        method = self._calibrated_method()
        calibration = calibrate_on(method, _own_calibration(method), samples, self.n_jobs)
        self._change(lambda _: Change(settings={"calibration": calibration.settings()}))
        self._borrowed = None
        return self

    def calibrated_like(self: Self, other: "WriterModel") -> Self:
        """A view of the same gallery that weighs the evidence as ``other`` does. Nothing is stored.

        >>> writers.calibrated_like(fwpy.WriterIdentifier()).calibration_.population[:11]
        '131 writers'
        """
        view = copy(self)
        vars(view).update(_gallery=self.gallery, _fitter=self._fits, _borrowed=other.calibration_)
        return view

    @property
    def calibration_(self) -> Calibration:
        """Its ``population`` in words, and the ``bounds`` of the likelihood ratio's base-10 log.

        >>> [round(bound, 1) for bound in fwpy.WriterIdentifier().calibration_.bounds]
        [-2.3, 3.9]
        """
        return self._calibration(self.gallery.contents())

    def prepare(self, image: ImageLike, region: Any = None) -> PreparedPage:
        """The ink that the other methods would judge, for :func:`fwpy.plot.ink`.

        >>> len(writers.prepare("examples/questioned.png").lines)
        4
        """
        return self.steps.segmenter(as_sample(image, region))

    def _named_method(self, name: str) -> Method[Matcher]:
        check_distance(self.distance)
        if name == "auto":
            return shipped_method(bool(self.keep_print))
        from fwpy.writers.paper import paper_method  # it needs scikit-learn

        return paper_method(name, bool(self.keep_print), self.distance)

    def _used_parameters(self) -> Sequence[str]:
        if isinstance(self.method, Method):
            return ()
        return ("keep_print",) if self.method == "auto" else ("distance", "keep_print")

    def _calibrated_method(self) -> Method[Matcher]:
        """The model's own method if it gives likelihood ratios, or else the default one."""
        if isinstance(self.method, Method) and isinstance(self.method.head, MetricHead):
            return self.method
        return shipped_method(bool(self.keep_print))

    def _calibration(self, contents: Contents) -> Calibration:
        stored = contents.settings.get("calibration")
        own = Calibration.from_settings(stored) if stored else None
        return self._borrowed or own or _own_calibration(self._calibrated_method())

    def _rankings(self, images: Images) -> tuple[Contents, list[Ranking]]:
        contents, matcher = self.fitted()
        calibration = self._calibration(contents)
        descriptors = map_pages(self.steps.describe, as_samples(images), self.n_jobs)
        return contents, [matcher.rank(rows, None, calibration) for rows in descriptors]

    def _record(
        self, method: Method[Matcher], contents: Contents, pages: list[PreparedPage]
    ) -> Provenance:
        if not isinstance(method.head, MetricHead):
            return self._provenance(method, contents, pages, None)
        used = self._calibration(contents)
        return self._provenance(method, contents, pages, used.population, weights=used.digest)


def _own_calibration(method: Method[Matcher]) -> Calibration:
    return cast(MetricHead, method.head).calibration


def _candidates(contents: Contents, ranking: Ranking, samples: list[int]) -> tuple[Candidate, ...]:
    columns = ranking.writers, ranking.distances.tolist(), ranking.probabilities.tolist(), samples
    return tuple(
        Candidate(contents.labels[writer], distance, probability, contents.samples[sample])
        for writer, distance, probability, sample in zip(*columns, strict=True)
    )
