"""Font recognition."""

import builtins
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Values
from fwpy.errors import InputError
from fwpy.fonts.answers import LEAST_AMOUNT, in_given_boxes, line_answers, run_answers
from fwpy.fonts.context import RunFonts
from fwpy.fonts.default import shape_steps, shipped_method
from fwpy.fonts.grouping import NamedImpressions, group_typefaces
from fwpy.fonts.names import FontNames, drawn_from
from fwpy.fonts.pooling import EncodedRuns, image_font
from fwpy.fonts.runs import WordRuns
from fwpy.fonts.scores import FontClassifier
from fwpy.labels import Label, distinct_labels, label_array, label_codes
from fwpy.method import Method
from fwpy.model import Images, Model, check_top
from fwpy.parallel.batch import grouped, map_pages, try_pages
from fwpy.read.samples import ImageLike, Sample, as_sample, as_samples
from fwpy.read.subject import about
from fwpy.results import EnrolledSample, FontAnalysis, FontIdentification
from fwpy.segment.selection import as_one_line, select_lines
from fwpy.store.contents import EXTENDS, Contents
from fwpy.store.gallery import Gallery

Self = TypeVar("Self", bound="FontModel")
Among = Iterable[Label] | None
FontPath = str | os.PathLike[str]

UNKNOWN_FONT = (
    "it matches no font that the model was taught; add_fonts, add_documents or `fwpy font add` "
    "teaches one from its file, from PDFs that use it, or from scans"
)


class FontModel(Model[FontClassifier]):
    """``FontRecognizer``, which describes the parameters, without scikit-learn."""

    _KIND: ClassVar[str] = "font model"
    _DEFAULTS: ClassVar[dict[str, Any]] = {"final_estimator": "svm"}

    def __init__(
        self,
        method: str | Method[FontClassifier] = "auto",
        *,
        final_estimator: Literal["svm", "rbf"] = "svm",
        n_jobs: int | None = 1,
    ) -> None:
        self.method = method
        self.final_estimator = final_estimator
        self.n_jobs = n_jobs

    @classmethod
    def pretrained(cls: type[Self], method: Method[FontClassifier] | None = None) -> Self:
        """A new model that knows the shipped fonts. What you add to it changes no other.

        Parameters
        ----------
        method : Method, optional
            The default one with other weights, from ``fwpy.fonts.default.font_method``.

        Returns
        -------
        FontRecognizer
            The model, ready to be asked or extended.

        Examples
        --------
        >>> import fwpy
        >>> len(fwpy.FontRecognizer.pretrained().classes_)
        70
        """
        model = cls(method or "auto")
        return model._use(Gallery(cls._KIND, {**model._settings(), EXTENDS: "shipped"}))

    def analyze(
        self,
        page: ImageLike,
        boxes: Iterable[Any] | None = None,
        words: Iterable[Sequence[Any]] | None = None,
        *,
        among: Among = None,
    ) -> FontAnalysis:
        """Each line's family, style and size, and each of its words' script, family and style.

        Parameters
        ----------
        page : path, bytes, image, array, Page or Sample
            The page to read.
        boxes : iterable of boxes or polygons, optional
            Your own lines, as (x0, y0, x1, y1) or rows of (x, y), in the page's pixels.
        words : iterable of lists of boxes or polygons, optional
            Your own words, a list for each of ``boxes``.
        among : iterable of str, optional
            Names of the only fonts to consider.

        Returns
        -------
        FontAnalysis
            The lines in reading order, or in the order of ``boxes``.

        Raises
        ------
        InputError
            If a box lies outside the page, or ``words`` does not match ``boxes``.

        Examples
        --------
        >>> import fwpy
        >>> fonts = fwpy.FontRecognizer.pretrained()
        >>> page = fwpy.examples.path("page.png")
        >>> line = fonts.analyze(page, [(460, 120, 1555, 225)]).lines[0]
        >>> line.family, line.bold, line.italic
        ('Titr', True, False)
        """
        if boxes is None and words is not None:
            raise InputError("word boxes need the boxes of their lines")
        method = self.steps
        _, classifier, chosen = self._fitted_among(among)
        sample = as_sample(page)
        prepared = method.segmenter(sample)
        prepared = prepared if boxes is None else select_lines(prepared, boxes)
        head = shape_steps(method)[1]
        dpi = prepared.page.dpi
        answers = []
        if prepared.lines:
            found = WordRuns.of(prepared.lines, head.words, parted=head is method.head)
            fonts = EncodedRuns.of(method, prepared, found.runs).fonts(classifier, chosen)
            answers = line_answers(prepared.lines, found, fonts, head.words, dpi)
        if words is not None:
            if len(lists := list(words)) != len(answers):
                raise InputError(
                    f"{len(answers)} lines need as many lists of words, not {len(lists)}"
                )
            answers = list(map(in_given_boxes, answers, lists))
        return about(FontAnalysis(tuple(answers), dpi), self, [sample], [prepared.page])

    def identify(
        self, image: ImageLike, top: int = 5, *, among: Among = None
    ) -> FontIdentification:
        """The likeliest fonts of most of the image's text, or an abstention.

        Parameters
        ----------
        image : path, bytes, image, array, Page or Sample
            A word, a line or a page.
        top : int, default 5
            How many candidates to give.
        among : iterable of str, optional
            Names of the only fonts to consider.

        Returns
        -------
        FontIdentification
            The status and the candidates, with the style and size of the text.

        Raises
        ------
        InputError
            If ``among`` names a font that the model does not know.

        Examples
        --------
        >>> import fwpy
        >>> fonts = fwpy.FontRecognizer.pretrained()
        >>> line = fwpy.examples.path("fonts/Zar/1.png")
        >>> result = fonts.identify(line, among=["B Zar", "B Lotus"])
        >>> [candidate.label for candidate in result.candidates]
        ['Zar', 'Lotus']
        """
        check_top(top)
        method = self.steps
        contents, classifier, chosen = self._fitted_among(among)
        sample = as_sample(image)
        page = method.segmenter(sample)
        narrowed = {} if among is None else {"among": tuple(distinct_labels(chosen))}
        record = self._provenance(
            method, contents, [page], classifier.population, dpi=page.page.dpi, **narrowed
        )
        fonts = image_font(method, contents, page, classifier, chosen) if page.lines else None
        if fonts is None or fonts.amount[0] < LEAST_AMOUNT:
            problem = page.problem if fonts is None else "there is too little text"
            result = FontIdentification("too-little-text", (), record, problem)
        else:
            (line,) = run_answers(fonts, [page.lines[0].box], page.page.dpi, top)
            reason = None if line.status == "ok" else UNKNOWN_FONT
            style = line.bold, line.italic, line.size_px, line.size_pt
            result = FontIdentification(line.status, line.candidates, record, reason, *style)
        return about(result, self, [sample], [page.page])

    def predict(self, X: Images, *, among: Among = None) -> NDArray[Any]:
        """The best font for each image, however doubtful.

        Parameters
        ----------
        X : iterable of images
            Paths, bytes, images, arrays, pages or samples.
        among : iterable of str, optional
            Names of the only fonts to consider.

        Returns
        -------
        ndarray of shape (images,)
            The labels.

        Raises
        ------
        NoInkError
            If an image has no text.

        Examples
        --------
        >>> import fwpy
        >>> fonts = fwpy.FontRecognizer.pretrained()
        >>> fonts.predict([fwpy.examples.path("fonts/Homa/1.png")]).tolist()
        ['Homa']
        """
        scores = self._image_scores(X, among)[1]
        return label_array(own.families[own.log_probabilities.argmax()] for own in scores)

    def predict_proba(self, X: Images, *, among: Among = None) -> Values:
        """Each font's probability for each image, given that the model knows the font.

        Only ``identify`` and ``analyze`` also weigh the chance of another font.

        Parameters
        ----------
        X : iterable of images
            Paths, bytes, images, arrays, pages or samples.
        among : iterable of str, optional
            Names of the only fonts to consider. The others get 0.

        Returns
        -------
        ndarray of shape (images, classes)
            Each row sums to 1, and the columns follow ``classes_``.

        Raises
        ------
        NoInkError
            If an image has no text.

        Examples
        --------
        >>> import fwpy
        >>> fonts = fwpy.FontRecognizer.pretrained()
        >>> table = fonts.predict_proba([fwpy.examples.path("fonts/Homa/1.png")])
        >>> str(fonts.classes_[table.argmax()]), round(float(table.sum()), 6)
        ('Homa', 1.0)
        """
        families, scores = self._image_scores(X, among)
        table = np.zeros((len(scores), len(families)))
        for row, own in zip(table, scores, strict=True):
            row[label_codes(own.families, families)] = np.exp(own.log_probabilities[0])
        return table

    def cluster(self, images: Images) -> NDArray[np.intp]:
        """Group images, usually single lines, by typeface.

        Parameters
        ----------
        images : iterable of images
            Paths, bytes, images, arrays, pages or samples.

        Returns
        -------
        ndarray of shape (images,)
            Each image's group. The largest is number 0. An image that cannot be read, or has no
            text, is logged as an error and gets −1.

        Examples
        --------
        >>> import fwpy
        >>> fonts = fwpy.FontRecognizer.pretrained()
        >>> names = ["Zar/1", "Homa/1", "Zar/2"]
        >>> fonts.cluster([fwpy.examples.path(f"fonts/{name}.png") for name in names]).tolist()
        [0, 1, 0]
        """
        method = self.steps

        def embed(sample: Sample) -> NamedImpressions:
            page = as_one_line(method.segmenter(sample).require_ink())
            return NamedImpressions.of_page(method, page).pooled()

        described = try_pages(embed, as_samples(images), self.n_jobs)
        return grouped(described, lambda found: group_typefaces(NamedImpressions.joined(found)))

    def add_fonts(self: Self, paths: FontPath | Iterable[FontPath]) -> Self:
        """Teach the fonts in some files, by their family names.

        A font that cannot be told from a known design becomes another name of it.

        Parameters
        ----------
        paths : path or iterable of paths
            TTF, OTF, TTC, WOFF or WOFF2 files, or folders of them. A folder's fonts that lack
            Persian are passed over.

        Returns
        -------
        FontRecognizer
            The model itself. ``added_fonts_`` says what became of each family.

        Raises
        ------
        InputError
            If a file is not a font, or lacks Persian. Nothing is then added.

        Examples
        --------
        >>> import fwpy
        >>> fwpy.FontRecognizer().add_fonts(fwpy.examples.font_file()).classes_.tolist()
        ['DejaVu Sans']
        """
        from fwpy.fonts.adding import teach  # they need an extra
        from fwpy.fonts.files import drawn_families, read_families

        families = read_families([paths] if isinstance(paths, str | os.PathLike) else paths)
        self.added_fonts_ = teach(self, drawn_families(families))
        return self

    def add_documents(self: Self, paths: FontPath | Iterable[FontPath]) -> Self:
        """Teach the Arabic-script fonts that born-digital PDFs embed, from their drawn words.

        Parameters
        ----------
        paths : path or iterable of paths
            PDFs, or folders of them.

        Returns
        -------
        FontRecognizer
            The model itself. ``added_fonts_`` says what became of each family. ``skipped_fonts_``
            lists those that could not be taught, such as a font whose name is hidden, each with its
            ``family``, ``source``, ``page`` (from 0) and ``reason``.

        Examples
        --------
        >>> import fwpy
        >>> model = fwpy.FontRecognizer.pretrained().add_documents(fwpy.examples.pdf_file())
        >>> [(font.family, font.label) for font in model.added_fonts_]
        [('DejaVuSans', 'DejaVu Sans')]
        """
        from fwpy.fonts.adding import teach  # they need extras
        from fwpy.fonts.documents import read_documents

        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        families, skipped = read_documents(given)
        self.added_fonts_ = teach(self, families)
        self.skipped_fonts_ = skipped
        return self

    @property
    def aliases_(self) -> dict[Label, tuple[str, ...]]:
        """The other names that each font is known by.

        Examples
        --------
        >>> import fwpy
        >>> "B Nazanin" in fwpy.FontRecognizer.pretrained().aliases_["Nazanin"]
        True
        """
        names = self.names()
        return {label: names.others(label) for label in self.classes_.tolist()}

    def names(self, contents: Contents | None = None) -> FontNames:
        """What resolves any of a font's names to its label.

        Parameters
        ----------
        contents : Contents, optional
            The samples whose names count; by default the model's own.

        Returns
        -------
        FontNames
            Its ``find`` gives the label for a name, or None.

        Examples
        --------
        >>> import fwpy
        >>> fwpy.FontRecognizer.pretrained().names().find("b nazanin")
        'Nazanin'
        """
        head = shape_steps(self.steps)[1]
        return FontNames.of(
            contents or self.gallery.contents(), head.shipped.families, head.aliases
        )

    def _named_method(self, name: str) -> Method[FontClassifier]:
        if (final := self.final_estimator) not in ("svm", "rbf"):
            raise InputError(f"final_estimator must be 'svm' or 'rbf', not {final!r}")
        if name == "auto":
            return shipped_method()
        from fwpy.fonts.paper import paper_method  # it needs scikit-learn

        return paper_method(name, final)

    def _used_parameters(self) -> Sequence[str]:
        return (
            ("final_estimator",) if isinstance(self.method, str) and self.method != "auto" else ()
        )

    def _fitted_among(self, among: Among) -> tuple[Contents, FontClassifier, set[Label]]:
        contents, classifier = self.fitted()
        chosen = set(classifier.families) if among is None else self.names(contents).among(among)
        return contents, classifier, chosen

    def _image_scores(
        self, images: Images, among: Among
    ) -> tuple[builtins.list[Label], builtins.list[RunFonts]]:
        method = self.steps
        contents, classifier, chosen = self._fitted_among(among)

        def score(sample: Sample) -> RunFonts:
            page = method.segmenter(sample).require_ink()
            return image_font(method, contents, page, classifier, chosen)

        return classifier.families, map_pages(score, as_samples(images), self.n_jobs)

    def _classes(self, contents: Contents) -> builtins.list[Label]:
        return self.names(contents).labels

    def _label_finder(self, contents: Contents) -> Callable[[Label], Label | None]:
        return self.names(contents).find

    def _named(self, contents: Contents, name: Label | None) -> builtins.list[EnrolledSample]:
        """The name of a file that duplicates a design means its own lines, not the design's all."""
        if name is not None and contents.find_label(name) is None:
            if own := drawn_from(contents, name):
                return own
            label = self.names(contents).find(name)
            if label is not None and label not in contents.labels:
                raise InputError(f"{name!r} is a shipped font, of which the model holds no samples")
        return super()._named(contents, name)

    def _is_respelling(
        self, contents: Contents, samples: Sequence[EnrolledSample], found: Label
    ) -> bool:
        shipped = contents.extends and found in shape_steps(self.steps)[1].shipped.families
        return not shipped and super()._is_respelling(contents, samples, found)
