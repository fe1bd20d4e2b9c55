"""Writer identification, verification and clustering."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Values
from fwpy.errors import InputError
from fwpy.labels import label_array
from fwpy.method import Method
from fwpy.model import Images, Model, asked_again, check_top, labelled_samples
from fwpy.parallel.batch import grouped, map_pages, try_pages
from fwpy.read.folders import name_unused
from fwpy.read.samples import ImageLike, Sample, as_sample, as_samples, document_pages
from fwpy.read.subject import about
from fwpy.results import Candidate, Hands, Identification, Match, Provenance, Verification
from fwpy.segment.page import PreparedPage
from fwpy.store.contents import Change, Contents
from fwpy.writers.calibration import Calibration
from fwpy.writers.default import shipped_method, shortcoming
from fwpy.writers.matcher import MetricHead
from fwpy.writers.means import Distance, check_distance
from fwpy.writers.mixtures import DOUBTFUL, Chances, Namer, shipped_divider
from fwpy.writers.population import calibrate_on
from fwpy.writers.roster import Matcher, Ranking
from fwpy.writers.verification import Abstention, compare

if TYPE_CHECKING:
    from fwpy.writers.hands import HandFinder

Self = TypeVar("Self", bound="WriterModel")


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

    @asked_again
    def identify(self, image: ImageLike, top: int = 5, *, region: Any = None) -> Identification:
        """Find the likeliest writers of a page among those enrolled, or abstain.

        Parameters
        ----------
        image : path, bytes, PIL image, array, Page or Sample
            The page.
        top : int, default 5
            How many candidates to list.
        region : box, polygon, mask or Zones, optional
            The part of the page to judge. A box is (x0, y0, x1, y1) and a polygon is (x, y)
            corners, in pixels.

        Returns
        -------
        Identification
            The probabilities assume that the writer is as likely to be enrolled as not. They sum to
            less than 1, and the remainder is the chance of a writer who is not listed. A page by
            several hands is "mixed", and is given to none of them.

        Raises
        ------
        InputError
            If no writer is enrolled.
        FileError
            If an image cannot be read.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> result = writers.identify(fwpy.examples.path("questioned.png"), top=2)
        >>> result.status, result.label, len(result.candidates)
        ('ok', 'hand-b', 2)
        """
        check_top(top)
        method = self.steps
        contents, matcher = self.fitted()
        sample = as_sample(image, region)
        page = method.segmenter(sample)
        record = self._record(method, contents, [page])
        if problem := shortcoming(page):
            result = Identification("too-little-text", (), record, problem)
        else:
            descriptor = method.encoder.encode(page)
            ranking = matcher.rank(descriptor, top, self._calibration(contents))
            closest = matcher.best_samples(descriptor, ranking.writers)
            candidates = _candidates(contents, ranking, closest)
            if mixture := shipped_divider().mixture(page, self._namer(contents, matcher)):
                result = Identification("mixed", candidates, record, mixture)
            else:
                result = _decided(candidates, ranking.unknown, record)
        return about(result, self, [sample], [page.page])

    def predict(self, X: Images) -> NDArray[Any]:
        """Name the best enrolled writer for each image, however doubtful.

        Parameters
        ----------
        X : sequence of images
            Each is a path, bytes, PIL image, array, Page or Sample.

        Returns
        -------
        ndarray
            A label for each image.

        Raises
        ------
        NoInkError
            If an image has no text.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> writers.predict([fwpy.examples.path("questioned.png")]).tolist()
        ['hand-b']
        """
        contents, rankings = self._rankings(as_samples(X))
        return label_array(contents.labels[ranking.writers[0]] for ranking in rankings)

    def predict_proba(self, X: Images) -> Values:
        """Give each writer's probability for each image, supposing that its writer is enrolled.

        Parameters
        ----------
        X : sequence of images
            Each is a path, bytes, PIL image, array, Page or Sample.

        Returns
        -------
        ndarray of shape (images, writers)
            Each row sums to 1, and the columns follow ``classes_``. Only ``identify`` also weighs
            the chance of someone else.

        Raises
        ------
        NoInkError
            If an image has no text.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> writers.predict_proba([fwpy.examples.path("questioned.png")]).round().tolist()
        [[0.0, 1.0, 0.0]]
        """
        contents, rankings = self._rankings(as_samples(X))
        table = np.zeros((len(rankings), len(contents.labels)))
        for row, ranking in zip(table, rankings, strict=True):
            row[ranking.writers] = ranking.probabilities / ranking.probabilities.sum()
        return table

    def transform(self, X: Images) -> NDArray[np.float32]:
        """Describe each image's handwriting as a vector, which does not depend on the gallery.

        Parameters
        ----------
        X : sequence of images
            Each is a path, bytes, PIL image, array, Page or Sample.

        Returns
        -------
        ndarray of float32, of shape (images, features)
            A row for each image.

        Raises
        ------
        NoInkError
            If an image has no text.

        Examples
        --------
        >>> import fwpy
        >>> page = fwpy.examples.path("questioned.png")
        >>> fwpy.WriterIdentifier("gabor-moments").transform([page]).shape
        (1, 120)
        """
        method = self.steps
        descriptors = map_pages(method.describe, as_samples(X), self.n_jobs)
        return np.array([method.encoder.vector(rows) for rows in descriptors], np.float32)

    @asked_again
    def search(self, image: ImageLike, top: int = 5, *, region: Any = None) -> tuple[Match, ...]:
        """Find the enrolled pages that are most like this one, unlabelled ones included.

        With the default method, the closest are re-ranked with the query as ``distances`` does it.

        Parameters
        ----------
        image : path, bytes, PIL image, array, Page or Sample
            The page.
        top : int, default 5
            How many pages to list.
        region : box, polygon, mask or Zones, optional
            The part of the page to judge. A box is (x0, y0, x1, y1) and a polygon is (x, y)
            corners, in pixels.

        Returns
        -------
        tuple of Match
            The closest first.

        Raises
        ------
        NoInkError
            If an image has no text.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> matches = writers.search(fwpy.examples.path("questioned.png"), top=2)
        >>> [match.sample.label for match in matches]
        ['hand-b', 'hand-b']
        """
        check_top(top)
        contents, matcher = self.fitted(labelled=False)
        places, distances = matcher.search(self.steps.describe(as_sample(image, region)), top)
        return tuple(map(Match, (contents.samples[place] for place in places), distances.tolist()))

    def verify(self, questioned: ImageLike, known: Images, *, region: Any = None) -> Verification:
        """Weigh the evidence that a questioned sample and some known ones have one writer.

        It needs no gallery, and always uses the default method.

        Parameters
        ----------
        questioned : path, bytes, PIL image, array, Page or Sample
            The page whose writer is in question.
        known : image or sequence of images
            Pages by one known writer. One is left out if it has too little handwriting, or shows
            any of the questioned ink, even rescaled or cropped. A ``Sample`` may have its region.
        region : box, polygon, mask or Zones, optional
            The part of the questioned page to judge, in pixels.

        Returns
        -------
        Verification
            The likelihood ratio. If nothing is left to compare, the status is "too-little-text".
            If a page on either side is by several hands it is "mixed". ``reason`` says more.

        Raises
        ------
        InputError
            If no known sample is given.
        FileError
            If an image cannot be read.

        Examples
        --------
        >>> import fwpy
        >>> questioned = fwpy.examples.path("questioned.png")
        >>> known = fwpy.examples.path("writers/hand-b/1.png")
        >>> fwpy.WriterIdentifier().verify(questioned, known).log10_lr > 1
        True
        """
        samples = [as_sample(questioned, region), *as_samples(known)]
        if len(samples) < 2:
            raise InputError("verify needs at least one known sample")
        method, contents = self.calibrated_method(), self.gallery.contents()
        asked, *others = map_pages(method.segmenter, samples, self.n_jobs)
        record = self._record(method, contents, [asked, *others])
        try:
            comparison = compare(method.encoder, asked, others)
        except Abstention as reason:
            result = Verification(reason.status, None, record, str(reason))
        else:
            for place, problem in comparison.left_out.items():
                name_unused([others[place].page.name], problem)
            ratio = self._calibration(contents).log10_lr(comparison.measures)
            result = Verification("ok", ratio.item(), record)
        return about(result, self, samples, [page.page for page in (asked, *others)])

    def distances(self, images: Images, *, rerank: bool = True) -> NDArray[np.float32]:
        """Measure the distance between every two pages, using no labels and no gallery.

        The metric is learned from these pages, so a pair's distance depends on all the others. It
        ranks pages, and is no evidence by itself: ``verify`` gives that.

        Parameters
        ----------
        images : sequence of images
            The pages, at most 30,000. Any labels that they have are not used.
        rerank : bool, default True
            Whether to re-rank by the pages' neighbour graph. Without it, the distance is one
            minus the cosine of two whitened descriptors.

        Returns
        -------
        ndarray of shape (pages, pages)
            Symmetric, with 0 for the same page and about 1 for unrelated ones. A page that cannot
            be read, or has no handwriting, is logged as an error and has NaN in its row and column.

        Raises
        ------
        InputError
            If there are too many pages, or none can be used.

        Examples
        --------
        >>> import fwpy
        >>> pages = fwpy.read_dataset(fwpy.examples.path("writers"))
        >>> fwpy.WriterIdentifier().distances(pages).argsort()[:, 1].tolist()
        [1, 0, 3, 2, 5, 4]
        """
        from fwpy.writers.collection import check_matrix_size, distance_matrix  # they need SciPy

        samples, method = as_samples(images), self.steps
        check_matrix_size(len(samples))
        described = try_pages(method.describe, samples, self.n_jobs)
        return distance_matrix(method.encoder, described, rerank)

    def cluster(self, images: Images) -> NDArray[np.intp]:
        """Group pages by their writer, without being told how many writers there are.

        Parameters
        ----------
        images : sequence of images
            The pages. Any labels that they have are not used.

        Returns
        -------
        ndarray of int
            Each page's group, numbered from 0. A page that cannot be read, or has no handwriting,
            is logged as an error and gets −1.

        Raises
        ------
        InputError
            If there are too many pages, or none can be used.

        Examples
        --------
        >>> import fwpy
        >>> pages = fwpy.read_dataset(fwpy.examples.path("writers"))
        >>> fwpy.WriterIdentifier().cluster(pages).tolist()
        [0, 0, 1, 1, 2, 2]
        """
        from fwpy.writers.clustering import check_page_count, cluster_hands  # they need SciPy

        samples = as_samples(images)
        check_page_count(len(samples))
        described = try_pages(self.calibrated_method().describe, samples, self.n_jobs)
        return grouped(described, lambda found: cluster_hands(found, self.calibration_))

    def find_hands(self, images: Images) -> Hands:
        """Give each handwritten line its hand, without being told how many hands there are.

        It needs no gallery. With one, a hand that matches an enrolled writer gets their name.

        Parameters
        ----------
        images : image or sequence of images
            A page, or a document's pages in order. A path stands for every page of its file or
            folder. A ``Sample`` stands for one page, and may have a region.

        Returns
        -------
        Hands
            A sequence of lines, each with its ``page``, ``box`` and ``hand``. A page that cannot be
            read is logged as an error, and has no lines.

        Raises
        ------
        FwpyError
            If there are too many pages, or none can be read.

        Examples
        --------
        >>> import fwpy
        >>> found = fwpy.examples.writers().find_hands(fwpy.examples.path("two-hands.png"))
        >>> [hand.name for hand in found.hands]
        ['hand-b', 'hand-c']
        """
        samples = document_pages(images)
        found = self._hands_of(samples)
        return about(found, self, samples, [sample.image for sample in samples])

    def hand_finder(self, pages: int) -> "HandFinder":
        """The steps of ``find_hands`` for so many pages, which a command runs by itself.

        :meta private:
        """
        from fwpy.writers.clustering import check_page_count  # they need SciPy
        from fwpy.writers.hands import HandFinder, all_handwriting

        check_page_count(pages)
        method, contents, namer = self.calibrated_method(), self.gallery.contents(), None
        if contents.labels:
            contents, matcher = self.fitted()
            namer = self._namer(contents, matcher)
        own = isinstance(self.method, Method)
        return HandFinder(
            self.steps.segmenter if own else partial(all_handwriting, keep_print=self.keep_print),
            shipped_divider(),
            method.encoder,
            self._calibration(contents),
            namer,
            contents.labels,
            self._record(self.steps if namer else method, contents, []),
        )

    def calibrate(self: Self, images: Images, names: Any = None) -> Self:
        """Refit the probabilities and the likelihood ratios on your own population.

        Nothing is enrolled. More writers allow stronger ratios.

        Parameters
        ----------
        images : sequence of images
            Two or more pages each by five or more writers.
        names : sequence of str or int, optional
            Each page's writer. Without it, ``Sample`` objects bring their own.

        Returns
        -------
        self
            The model itself.

        Raises
        ------
        InputError
            If there are too few writers with two pages.

        Examples
        --------
        >>> import fwpy
        >>> font, names = fwpy.examples.font_file(), [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
        >>> pages = [fwpy.synth.scrawl(font, name, seed=seed) for seed, name in enumerate(names)]
        >>> fwpy.WriterIdentifier().calibrate(pages, names).calibration_.population[:30]
        "the user's 5 writers, 10 pages"
        """
        samples = labelled_samples(images, names)
        method = self.calibrated_method()
        calibration = calibrate_on(method, _own_calibration(method), samples, self.n_jobs)
        self._change(lambda _: Change(settings={"calibration": calibration.settings()}))
        self._borrowed = None
        return self

    def calibrated_like(self: Self, other: "WriterModel") -> Self:
        """Make a view of the same gallery that weighs the evidence as another model does.

        Parameters
        ----------
        other : WriterIdentifier
            The model whose calibration is borrowed.

        Returns
        -------
        WriterIdentifier
            The view. Nothing is stored, and this model stays as it is.

        Examples
        --------
        >>> import fwpy
        >>> shipped = fwpy.WriterIdentifier()
        >>> view = fwpy.examples.writers().calibrated_like(shipped)
        >>> view.calibration_.population == shipped.calibration_.population
        True
        """
        view = copy(self)
        vars(view).update(_gallery=self.gallery, _fitter=self._fits, _borrowed=other.calibration_)
        return view

    @property
    def calibration_(self) -> Calibration:
        """The calibration in use.

        Its ``population`` says in words whom it was fitted on, and its ``bounds`` are the lowest
        and the highest ``log10_lr`` that it can give.
        """
        return self._calibration(self.gallery.contents())

    def prepare(self, image: ImageLike, region: Any = None) -> PreparedPage:
        """Find the ink that the other methods would judge, for :func:`fwpy.plot.ink` to show.

        Parameters
        ----------
        image : path, bytes, PIL image, array, Page or Sample
            The page.
        region : box, polygon, mask or Zones, optional
            The part of the page to judge. A box is (x0, y0, x1, y1) and a polygon is (x, y)
            corners, in pixels.

        Returns
        -------
        PreparedPage
            The lines that would be used.

        Raises
        ------
        FileError
            If an image cannot be read.

        Examples
        --------
        >>> import fwpy
        >>> len(fwpy.WriterIdentifier().prepare(fwpy.examples.path("questioned.png")).lines)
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

    def calibrated_method(self) -> Method[Matcher]:
        """The model's own method if it gives likelihood ratios, or else the default one.

        :meta private:
        """
        if isinstance(self.method, Method) and isinstance(self.method.head, MetricHead):
            return self.method
        return shipped_method(bool(self.keep_print))

    def _calibration(self, contents: Contents) -> Calibration:
        stored = contents.settings.get("calibration")
        shipped = _own_calibration(self.calibrated_method())
        return self._borrowed or (Calibration.from_settings(stored, shipped) if stored else shipped)

    @asked_again
    def _hands_of(self, samples: list[Sample]) -> Hands:
        finder = self.hand_finder(len(samples))
        return finder.gather(samples, try_pages(finder.divide, samples, self.n_jobs))

    @asked_again
    def _rankings(self, samples: list[Sample]) -> tuple[Contents, list[Ranking]]:
        contents, matcher = self.fitted()
        calibration = self._calibration(contents)
        descriptors = map_pages(self.steps.describe, samples, self.n_jobs)
        return contents, [matcher.rank(rows, None, calibration) for rows in descriptors]

    def _namer(self, contents: Contents, matcher: Matcher) -> Namer:
        return partial(_chances, self.steps, contents, matcher, self._calibration(contents))

    def _record(
        self, method: Method[Matcher], contents: Contents, pages: list[PreparedPage]
    ) -> Provenance:
        if not isinstance(method.head, MetricHead):
            return self._provenance(method, contents, pages, None)
        used = self._calibration(contents)
        return self._provenance(method, contents, pages, used.population, weights=used.digest)


def _own_calibration(method: Method[Matcher]) -> Calibration:
    return cast(MetricHead, method.head).calibration


def _chances(
    method: Method[Matcher],
    contents: Contents,
    matcher: Matcher,
    calibration: Calibration,
    page: PreparedPage,
) -> Chances:
    ranking = matcher.rank(method.encoder.encode(page), 5, calibration)
    labels = [contents.labels[writer] for writer in ranking.writers]
    return dict(zip(labels, ranking.probabilities.tolist(), strict=True))


def _decided(
    candidates: tuple[Candidate, ...], unknown: float, record: Provenance
) -> Identification:
    if unknown < DOUBTFUL:
        return Identification("ok", candidates, record)
    return Identification("unknown", candidates, record, "no enrolled writer matches well enough")


def _candidates(contents: Contents, ranking: Ranking, samples: list[int]) -> tuple[Candidate, ...]:
    columns = ranking.writers, ranking.distances.tolist(), ranking.probabilities.tolist(), samples
    return tuple(
        Candidate(contents.labels[writer], distance, probability, contents.samples[sample])
        for writer, distance, probability, sample in zip(*columns, strict=True)
    )
