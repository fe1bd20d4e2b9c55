"""Writer identification, verification and clustering."""

import hashlib
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fwpy import __version__
from fwpy.errors import InputError, NoInkError
from fwpy.features.hands import Hand
from fwpy.io.batch import map_pages
from fwpy.io.labels import label_array
from fwpy.io.samples import ImageLike, Sample, as_sample, as_samples
from fwpy.page.handwriting import only_handwriting
from fwpy.page.prepare import PreparedPage, prepare_page
from fwpy.results import Candidate, Identification, Match, Provenance, Verification
from fwpy.store.contents import Change, Contents
from fwpy.store.model import EmptyModelError, Images, StoredModel, labelled_samples
from fwpy.writers.calibration import Calibration
from fwpy.writers.clustering import check_page_count, cluster_hands
from fwpy.writers.evidence import pair_measures
from fwpy.writers.matcher import HandMatcher
from fwpy.writers.paper import BlockMatcher, BlockMethod, Distance
from fwpy.writers.population import calibrate_on, excerpts
from fwpy.writers.prior import HandPrior, shipped_prior
from fwpy.writers.roster import Ranking, Roster

LEAST_AMOUNT = 1300  # standard units of outline: two or three words
DOUBTFUL = 0.35  # the probability of a stranger from which no writer is named
Matcher = HandMatcher | BlockMatcher


class WriterIdentifier(StoredModel[Matcher]):
    """Who wrote this page?

    Parameters
    ----------
    method : "auto", or one of the writer paper's: "gabor-moments" (its own), "gabor-energy",
        "fourier-gabor", "symmetric-gabor", "sigmoidal-gabor", "said" or "cooccurrence". Wavelengths
        may follow, as in "gabor-moments:2.8,4.2".
    distance : for the paper's methods, "chi2" or "weighted-euclidean".
    keep_print : judge all the text; by default print and stamps are left out.
    n_jobs : threads for batches of images.

    >>> writers = WriterIdentifier().fit(fwpy.read_dataset("examples/writers"))
    >>> writers.identify("examples/questioned.png").label
    'hand-b'
    """

    _KIND: ClassVar[str] = "writer gallery"
    _STORED_PARAMETERS: ClassVar[tuple[str, ...]] = ("method", "distance", "keep_print")
    _own_prior: HandPrior | None = (
        None  # cross-validation puts a prior fitted without its writers here
    )

    _own_calibration: Calibration | None = None  # for one command, without changing the gallery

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

        ``region`` is a box (x0, y0, x1, y1), a polygon, a mask or ``Zones``. The probabilities
        assume that the writer is as likely to be enrolled as not; what they leave is the chance of
        someone else.
        """
        contents, matcher = self._gallery(top)
        page, problem = self._questioned(as_sample(image, region))
        record = self._provenance(
            self._describer().version, contents, [page], self.method == "auto"
        )
        if problem:
            return Identification("too-little-text", (), record, problem)
        descriptor = self._describer().describe(page)
        ranking = self._rank(contents, matcher, descriptor, top)
        nearest = matcher.best_samples(descriptor, ranking.writers)
        candidates = tuple(
            Candidate(
                contents.labels[writer],
                float(distance),
                float(probability),
                contents.samples[sample],
            )
            for writer, distance, probability, sample in zip(*ranking[:3], nearest, strict=True)
        )
        if ranking.unknown >= DOUBTFUL:
            return Identification(
                "unknown", candidates, record, "no enrolled writer matches well enough"
            )
        return Identification("ok", candidates, record)

    def predict(self, images: Images) -> NDArray[Any]:
        """The best writer for each image, however doubtful."""
        contents, matcher = self._gallery(1)
        best = (
            self._rank(contents, matcher, found, 1).writers[0]
            for found in self._descriptors(images, self._describer())
        )
        return label_array(contents.labels[writer] for writer in best)

    def transform(self, images: Images) -> NDArray[np.float32]:
        """Each image's descriptor, as a row. It does not depend on the gallery."""
        return self._describer().vectors(self._descriptors(images, self._describer()))

    def search(self, image: ImageLike, top: int = 5, *, region: Any = None) -> tuple[Match, ...]:
        """The enrolled pages most like this one, unlabelled ones included."""
        contents, matcher = self._gallery(top, labelled=False)
        descriptor = self._describer().describe(self._prepare(as_sample(image, region)))
        return tuple(
            Match(contents.samples[i], float(d))
            for i, d in zip(*matcher.search(descriptor, top), strict=True)
        )

    def verify(self, questioned: ImageLike, known: Images, *, region: Any = None) -> Verification:
        """Weigh one writer against two, for a questioned sample and one or more known ones.

        It needs no gallery, and always uses the default method.
        """
        samples = [as_sample(questioned, region), *as_samples(known)]
        if len(samples) < 2:
            raise InputError("verify needs at least one known sample")
        checked = map_pages(self._questioned, samples, self.n_jobs)
        contents = self._collection.contents() if self._collection else None
        record = self._provenance(
            self._prior().version, contents, [page for page, _ in checked], True
        )
        usable = {page.digest: page for page, problem in checked[1:] if not problem}
        if checked[0][1] or not usable:
            side, problem = (
                ("questioned", checked[0][1]) if checked[0][1] else ("known", checked[1][1])
            )
            return Verification("too-little-text", None, record, f"in the {side} sample, {problem}")
        hands = self._prior().hands(
            [self._prior().describe(page) for page in (checked[0][0], *usable.values())]
        )
        measures = pair_measures(hands[:1], hands[1:].pooled(np.zeros(len(usable), np.intp)))
        return Verification(
            "ok", float(self._calibration(contents).log10_lr(measures)[0, 0]), record
        )

    def calibrate(self, images: Images, names: Any = None) -> "WriterIdentifier":
        """Refit the probabilities and likelihood ratios on your own population. Nothing is enrolled.

        It needs five or more writers with two or more pages each; more widen the ratios' bounds.
        """
        samples = [sample for sample in labelled_samples(images, names) if sample.label is not None]

        def describe(sample: Sample) -> tuple[str, list[bytes]]:
            page = self._prepare(sample)
            return page.digest, [self._prior().describe(part) for part in excerpts(page)]

        described = dict(zip(samples, map_pages(describe, samples, self.n_jobs), strict=True))
        pages = {digest: (sample.label, parts) for sample, (digest, parts) in described.items()}
        mark = hashlib.sha256("".join(sorted(pages)).encode()).hexdigest()[:10]
        calibration = calibrate_on(self._prior(), [*pages.values()], mark)
        self._samples().change(
            lambda _: Change(settings={"calibration": calibration.settings()}),
            self._describer().version,
        )
        return self

    def cluster(self, images: Images) -> NDArray[np.intp]:
        """Group pages by hand, without being told how many there are. Groups are numbered from 0."""
        contents = self._collection.contents() if self._collection else None
        samples = as_samples(images)
        check_page_count(len(samples))
        return cluster_hands(
            self._prior(), self._descriptors(samples, self._prior()), self._calibration(contents)
        )

    def prepare(self, image: ImageLike, region: Any = None) -> PreparedPage:
        """The ink that the other methods would judge, for :func:`fwpy.plot.ink`."""
        return self._questioned(as_sample(image, region))[0]

    def _questioned(self, sample: Sample) -> tuple[PreparedPage, str | None]:
        """The page's handwriting, and what stands in the way of judging it."""
        whole = prepare_page(sample)
        page = whole if self.keep_print else only_handwriting(whole)
        if not len(page.runs):
            return page, "it holds only print (keep_print judges that too)" if len(
                whole.runs
            ) else "no text was found"
        return page, "there is too little handwriting" if Hand.of(
            page
        ).amount < LEAST_AMOUNT else None

    def _prepare(self, sample: Sample) -> PreparedPage:
        page, problem = self._questioned(sample)
        if not len(page.runs):
            raise NoInkError(f"{page.page.name}: {problem}")
        return page

    def _descriptors(self, images: Images, method: HandPrior | BlockMethod) -> list[bytes]:
        return map_pages(
            lambda sample: method.describe(self._prepare(sample)), as_samples(images), self.n_jobs
        )

    def _prior(self) -> HandPrior:
        return self._own_prior or shipped_prior()

    def _describer(self) -> HandPrior | BlockMethod:
        if self.distance not in ("chi2", "weighted-euclidean"):
            raise InputError(
                f"distance must be 'chi2' or 'weighted-euclidean', not {self.distance!r}"
            )
        return self._prior() if self.method == "auto" else BlockMethod.named(self.method)

    def _fresh_settings(self) -> dict[str, Any]:
        """A calibration outlives ``fit``: it is about the population and not the gallery."""
        stored = self._collection.contents().settings if self._collection else {}
        return {**self._settings(), "calibration": stored.get("calibration")}

    def _derive(self, contents: Contents, descriptors: list[bytes]) -> Matcher:
        if not descriptors:
            raise EmptyModelError("the gallery is empty; enroll some pages first")
        method, roster = (
            self._describer(),
            Roster([sample.label for sample in contents.samples], contents.labels),
        )
        if isinstance(method, BlockMethod):
            return BlockMatcher(method, descriptors, roster)
        return HandMatcher(method, descriptors, roster, self._cache and self._cache[1])

    def _gallery(self, top: int, labelled: bool = True) -> tuple[Contents, Matcher]:
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}")
        contents, matcher = self._fitted()
        if labelled and not contents.labels:
            raise EmptyModelError("no page of the gallery has a writer's name")
        return contents, matcher

    def _rank(self, contents: Contents, matcher: Matcher, descriptor: bytes, top: int) -> Ranking:
        if isinstance(matcher, BlockMatcher):
            return matcher.rank(descriptor, top, self.distance)
        return matcher.rank(descriptor, top, self._calibration(contents))

    def _calibration(self, contents: Contents | None) -> Calibration:
        stored = contents.settings.get("calibration") if contents else None
        if self._own_calibration:
            return self._own_calibration
        return Calibration.from_settings(stored) if stored else self._prior().calibration

    def _provenance(
        self,
        method: str,
        contents: Contents | None,
        pages: Sequence[PreparedPage],
        calibrated: bool,
    ) -> Provenance:
        return Provenance(
            f"fwpy {__version__}, {method}",
            contents.revision if contents else None,
            tuple(page.digest for page in pages),
            self._calibration(contents).population if calibrated else None,
        )
