"""Font recognition."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.special import expit, softmax

from fwpy import __version__
from fwpy.errors import InputError
from fwpy.fonts.boxes import cut_line, word_styles
from fwpy.fonts.clustering import cluster_lines
from fwpy.fonts.context import line_fonts
from fwpy.fonts.judge import Judge, Verdicts, shipped_judge
from fwpy.fonts.paper import TextureMethod
from fwpy.fonts.pooling import image_shapes, pooled
from fwpy.fonts.space import Embedded, FontSpace
from fwpy.fonts.teaching import teach, teach_textures
from fwpy.io.batch import map_pages
from fwpy.io.labels import Label, label_array, label_order
from fwpy.io.samples import ImageLike, Sample, as_sample, as_samples
from fwpy.page.normalize import standard_lines
from fwpy.page.prepare import PreparedPage, prepare_page
from fwpy.results import AddedFont, Candidate, FontAnalysis, FontIdentification, Provenance
from fwpy.store.contents import Contents, Entry
from fwpy.store.model import EmptyModelError, Images, StoredModel

Among = Iterable[Label] | None
UNKNOWN_FONT = (
    "it matches no font that the model was taught; Arial, Times New Roman, Tahoma and Mitra are not "
    "shipped, and add_fonts or `fwpy font add` teaches them from their files"
)
_log = logging.getLogger(__name__)


class FontRecognizer(StoredModel[Judge]):
    """Which font is this printed in?

    :meth:`pretrained` knows the shipped fonts and can be extended; ``fit`` learns from your own
    scans alone, and from unlabelled ones too.

    Parameters
    ----------
    method : "auto"; the font paper's "wavelet", or "wavelet:db4" for another wavelet; or its
        predecessor "sobel-roberts".
    final_estimator : for the paper's methods, "svm" or "rbf".
    n_jobs : threads for batches of images.

    >>> fonts = FontRecognizer.pretrained()
    >>> fonts.analyze("examples/page.png").lines[1].family
    'Nazanin'
    """

    _KIND: ClassVar[str] = "font model"
    _STORED_PARAMETERS: ClassVar[tuple[str, ...]] = ("method", "final_estimator")
    _own_base: Judge | None = None  # cross-validation puts a model fitted without some fonts here

    def __init__(
        self,
        method: str = "auto",
        *,
        final_estimator: Literal["svm", "rbf"] = "svm",
        n_jobs: int | None = 1,
    ) -> None:
        self.method = method
        self.final_estimator = final_estimator
        self.n_jobs = n_jobs

    @classmethod
    def pretrained(cls) -> "FontRecognizer":
        """A new model that knows the shipped fonts. What you add to it changes no other."""
        model = cls()
        model._start({**model._settings(), "extends": "shipped"})
        return model

    def analyze(
        self,
        page: ImageLike,
        boxes: Iterable[Any] | None = None,
        words: Iterable[Sequence[Any]] | None = None,
        *,
        among: Among = None,
    ) -> FontAnalysis:
        """Each line's family, style and size.

        ``boxes`` are your own lines, as (x0, y0, x1, y1) or polygons in the page's pixels, and
        ``words`` a list of word boxes for each. ``among`` narrows the candidates to some fonts.
        """
        judge, sample = self._fitted()[1], as_sample(page)
        if boxes is None:
            if words is not None:
                raise InputError("word boxes need the boxes of their lines")
            prepared = prepare_page(sample)
            read, places, shapes, cut = (
                prepared.page,
                [line.box for line in prepared.lines],
                standard_lines(prepared),
                [],
            )
        else:
            read = sample.read()
            cut = [cut_line(read, box) for box in boxes]
            places, shapes = [line.box for line in cut], [line.shape for line in cut]
        lines = line_fonts(judge(shapes, among), places, judge.calibration.refusal, read.dpi)
        if words is not None:
            if len(lists := list(words)) != len(lines):
                raise InputError(
                    f"{len(lines)} lines need as many lists of words, not {len(lists)}"
                )
            lines = [
                replace(f, words=word_styles(judge.space, line, f, own))
                for f, line, own in zip(lines, cut, lists, strict=True)
            ]
        return FontAnalysis(tuple(lines), read.dpi)

    def identify(
        self, image: ImageLike, top: int = 5, *, among: Among = None
    ) -> FontIdentification:
        """The ``top`` likeliest fonts of most of the image's text, or an abstention."""
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}")
        contents, judge = self._fitted()
        page = prepare_page(image)
        population = None if judge.classifier else judge.calibration.population
        record = Provenance(
            f"fwpy {__version__}, {self._describer().version}",
            contents.revision,
            (page.digest,),
            population,
        )
        if not page.lines:
            return FontIdentification("too-little-text", (), record, "no text was found")
        verdict = self._verdict(judge, page, among)
        line = line_fonts(verdict, [page.lines[0].box], judge.calibration.refusal, page.page.dpi)[0]
        if line.status == "too-little-text":
            return FontIdentification(line.status, (), record, "there is too little text")
        chances = softmax(verdict.log_probabilities[0]) * expit(-verdict.strangeness[0])
        order = np.argsort(-verdict.log_probabilities[0], kind="stable")[:top]
        candidates = tuple(
            Candidate(
                verdict.families[i], float(-verdict.log_probabilities[0, i]), float(chances[i])
            )
            for i in order
        )
        reason = None if line.status == "ok" else UNKNOWN_FONT
        return FontIdentification(
            line.status,
            candidates,
            record,
            reason,
            line.bold,
            line.italic,
            line.size_px,
            line.size_pt,
        )

    def predict(self, images: Images, *, among: Among = None) -> NDArray[Any]:
        """The best font for each image, however doubtful."""
        judge, names = (
            self._fitted()[1],
            among if among is None or isinstance(among, str) else list(among),
        )
        verdicts = map_pages(
            lambda sample: self._verdict(judge, self._prepare(sample), names),
            as_samples(images),
            self.n_jobs,
        )
        return label_array(
            verdict.families[verdict.log_probabilities[0].argmax()] for verdict in verdicts
        )

    def cluster(self, images: Images) -> NDArray[np.intp]:
        """Group images, usually single lines, by typeface. Groups are numbered from 0."""
        space = self._base().space

        def embed(sample: Sample) -> tuple[Any, float]:
            lines = space.embed_lines(image_shapes(self._prepare(sample)))[1]
            return lines.weights @ lines.points, float(lines.amount.sum())

        found = map_pages(embed, as_samples(images), self.n_jobs)
        points, amounts = (np.array([line[part] for line in found], np.float32) for part in (0, 1))
        return cluster_lines(Embedded(points, points, amounts))

    def add_fonts(
        self, paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
    ) -> "FontRecognizer":
        """Teach the fonts in TTF, OTF or TTC files, or in folders of them, under their family names.

        A font that cannot be told from a known design becomes another name of it. ``added_fonts_``
        then says what became of each family.
        """
        from fwpy.fonts import adding

        families = adding.read_families([paths] if isinstance(paths, str | os.PathLike) else paths)
        method, entries, added = self._describer(), list[Entry](), []
        taught = self._collection is not None and self._labels(self._collection.contents())
        judge = self._fitted()[1] if taught and self.method == "auto" else None
        for family, faces in families.items():
            drawn = Parallel(self.n_jobs, prefer="threads")(
                delayed(adding.draw_entries)(v, method) for v in adding.family_variants(faces)
            )
            twin = (
                (judge.resolve(family) or adding.duplicated_design(judge, drawn[0]))
                if judge
                else None
            )
            if twin:
                _log.info("%s duplicates the design %s, and will be reported as that", family, twin)
            new = [
                replace(e, sample=replace(e.sample, label=twin or family))
                for lines in drawn
                for e in lines
            ]
            entries += new
            added.append(AddedFont(family, twin or family, twin))
            if self.method == "auto":
                judge = teach(
                    judge or self._base().without_fonts(),
                    [e.sample for e in new],
                    [e.descriptor for e in new],
                    extend=True,
                )
        self._add(entries)
        self.added_fonts_ = added
        return self

    @property
    def aliases_(self) -> dict[Label, tuple[str, ...]]:
        """The other names that each font is known by."""
        judge = self._fitted()[1]
        return {
            f: tuple(name for name, label in judge.aliases.items() if label == f and name != f)
            for f in judge.prototypes.families
        }

    def _verdict(self, judge: Judge, page: PreparedPage, among: Among) -> Verdicts:
        return pooled(judge(image_shapes(page), among))

    def _base(self) -> Judge:
        return self._own_base or shipped_judge()

    def _describer(self) -> FontSpace | TextureMethod:
        if self.final_estimator not in ("svm", "rbf"):
            raise InputError(
                f"final_estimator must be 'svm' or 'rbf', not {self.final_estimator!r}"
            )
        return self._base().space if self.method == "auto" else TextureMethod.named(self.method)

    def _prepare(self, sample: Sample) -> PreparedPage:
        return prepare_page(sample).require_ink()

    def _labels(self, contents: Contents) -> list[Label]:
        shipped = self._base().prototypes.families if contents.settings.get("extends") else []
        return sorted({*shipped, *contents.labels}, key=label_order)

    def _derive(self, contents: Contents, descriptors: list[bytes]) -> Judge:
        if not self._labels(contents):
            raise EmptyModelError(
                "the model has no labelled sample; fit it, or start from FontRecognizer.pretrained()"
            )
        method = self._describer()
        if isinstance(method, TextureMethod):
            return teach_textures(self._base(), method, contents, descriptors, self.final_estimator)
        return teach(
            self._base(), contents.samples, descriptors, bool(contents.settings.get("extends"))
        )
