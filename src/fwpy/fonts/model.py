"""Font recognition."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from fwpy.encode.standard import standard_line
from fwpy.errors import InputError
from fwpy.fonts.clustering import Impressions, cluster_lines
from fwpy.fonts.context import line_fonts
from fwpy.fonts.judge import Judge, shipped_judge
from fwpy.fonts.method import FontMethod, ShapeMethod
from fwpy.fonts.pooling import image_shapes, image_verdict, ranked_candidates
from fwpy.fonts.words import word_styles
from fwpy.labels import Label, label_array
from fwpy.parallel.batch import map_pages
from fwpy.read.samples import ImageLike, Sample, as_samples
from fwpy.results import FontAnalysis, FontIdentification, Provenance
from fwpy.segment.prepare import prepare_page
from fwpy.segment.selection import select_lines
from fwpy.store.collection import Collection
from fwpy.store.gallery import EXTENDS
from fwpy.store.model import Images, StoredModel, check_top, model_version

Self = TypeVar("Self", bound="FontModel")
Among = Iterable[Label] | None
FontPath = str | os.PathLike[str]

UNKNOWN_FONT = (
    "it matches no font that the model was taught; Arial, Times New Roman, Tahoma and Mitra are "
    "not shipped, and add_fonts or `fwpy font add` teaches them from their files"
)


class FontModel(StoredModel[Judge]):
    """``FontRecognizer``, which describes the parameters, without scikit-learn."""

    _KIND: ClassVar[str] = "font model"
    _STORED_PARAMETERS: ClassVar[tuple[str, ...]] = ("method", "final_estimator")
    _base: Judge | None = None  # cross-validation puts one here that never saw some fonts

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
    def pretrained(cls: type[Self]) -> Self:
        """A new model that knows the shipped fonts. What you add to it changes no other.

        >>> len(fwpy.FontRecognizer.pretrained().classes_)
        51
        """
        model = cls()
        model._collection = Collection(cls._KIND, {**model._settings(), EXTENDS: "shipped"})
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

        >>> line = fonts.analyze("examples/page.png", [(460, 120, 1555, 225)]).lines[0]
        >>> line.family, line.bold, line.italic
        ('Titr', True, False)
        """
        judge = self.gallery.fitted()[1].among(among)
        if boxes is None and words is not None:
            raise InputError("word boxes need the boxes of their lines")
        prepared = prepare_page(page)
        lines = (prepared if boxes is None else select_lines(prepared, boxes)).lines
        verdicts, dpi = judge([standard_line(line) for line in lines]), prepared.page.dpi
        fonts = line_fonts(verdicts, [line.box for line in lines], dpi)
        if words is None:
            return FontAnalysis(fonts, dpi)
        if len(lists := list(words)) != len(lines):
            raise InputError(f"{len(lines)} lines need as many lists of words, not {len(lists)}")
        marked = (
            replace(font, words=word_styles(judge.space, line, font, own))
            for font, line, own in zip(fonts, lines, lists, strict=True)
        )
        return FontAnalysis(tuple(marked), dpi)

    def identify(
        self, image: ImageLike, top: int = 5, *, among: Among = None
    ) -> FontIdentification:
        """The ``top`` likeliest fonts of most of the image's text, or an abstention.

        >>> result = fonts.identify("examples/fonts/Zar/1.png", among=["B Zar", "B Lotus"])
        >>> [candidate.label for candidate in result.candidates]
        ['Zar', 'Lotus']
        """
        check_top(top)
        contents, judge = self.gallery.fitted()
        judge, page = judge.among(among), prepare_page(image)
        version = model_version(self.gallery.method)
        record = Provenance(version, contents.revision, (page.digest,), judge.population)
        if not page.lines:
            return FontIdentification("too-little-text", (), record, "no text was found")
        verdict = image_verdict(judge, image_shapes(page))
        (line,) = line_fonts(verdict, [page.lines[0].box], page.page.dpi)
        if line.status == "too-little-text":
            return FontIdentification(line.status, (), record, "there is too little text")
        reason = None if line.status == "ok" else UNKNOWN_FONT
        style = line.bold, line.italic, line.size_px, line.size_pt
        return FontIdentification(
            line.status, ranked_candidates(verdict, top), record, reason, *style
        )

    def predict(self, images: Images, *, among: Among = None) -> NDArray[Any]:
        """The best font for each image, however doubtful.

        >>> fonts.predict(["examples/fonts/Homa/1.png"]).tolist()
        ['Homa']
        """
        judge, method = self.gallery.fitted()[1].among(among), self.gallery.method

        def best(sample: Sample) -> Label:
            verdict = image_verdict(judge, image_shapes(method.prepare(sample)))
            return ranked_candidates(verdict, 1)[0].label

        return label_array(map_pages(best, as_samples(images), self.n_jobs))

    def cluster(self, images: Images) -> NDArray[np.intp]:
        """Group images, usually single lines, by typeface. The largest group is number 0.

        >>> names = ["Zar/1", "Homa/1", "Zar/2"]
        >>> fonts.cluster([f"examples/fonts/{name}.png" for name in names]).tolist()
        [0, 1, 0]
        """
        method = self._method()

        def embed(sample: Sample) -> Impressions:
            return Impressions.of(method.base.space, image_shapes(method.prepare(sample))).pooled()

        found = map_pages(embed, as_samples(images), self.n_jobs)
        return cluster_lines(Impressions.joined(found)) if found else np.zeros(0, np.intp)

    def add_fonts(self: Self, paths: FontPath | Iterable[FontPath]) -> Self:
        """Teach the fonts in TTF, OTF or TTC files, or in folders of them, by their family names.

        A font that cannot be told from a known design becomes another name of it. ``added_fonts_``
        then says what became of each family. A folder's fonts that lack Persian are passed over.

        >>> fwpy.FontRecognizer().add_fonts(font_file).classes_.tolist()
        ['DejaVu Sans']
        """
        from fwpy.fonts.adding import draw_families  # they need an extra
        from fwpy.fonts.files import read_families

        families = read_families([paths] if isinstance(paths, str | os.PathLike) else paths)
        method = self._method()
        taught = method.labels(self.gallery.collection.contents())
        known = self.gallery.fitted()[1] if taught else method.base.without_fonts()
        entries, added = draw_families(families, method, known, self.n_jobs)
        self.gallery.add(entries)
        self.added_fonts_ = added
        return self

    @property
    def aliases_(self) -> dict[Label, tuple[str, ...]]:
        """The other names that each font is known by.

        >>> "B Nazanin" in fonts.aliases_["Nazanin"]
        True
        """
        judge = self.gallery.fitted()[1]
        return {family: judge.other_names(family) for family in judge.prototypes.families}

    def _method(self) -> FontMethod:
        final, base = self.final_estimator, self._base or shipped_judge()
        if final not in ("svm", "rbf"):
            raise InputError(f"final_estimator must be 'svm' or 'rbf', not {final!r}")
        if self.method == "auto":
            return ShapeMethod(base)
        from fwpy.fonts.paper import TextureMethod  # it needs scikit-learn

        return TextureMethod(self.method, base, final)
