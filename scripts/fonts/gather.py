"""Both tables, from font files, real pages and handwriting."""

from pathlib import Path

from joblib import Parallel, delayed, dump, load

import fwpy
from fwpy.arrays import Arrays
from fwpy.encode.lines import LineEncoder
from scripts import corpus
from scripts.fonts.documents import document_tables, read_documents
from scripts.fonts.handwritten import handwriting_tables
from scripts.fonts.rendered import BATCHES, Printer, all_variants
from scripts.fonts.tables import RunTable, WordTable


def gather(data: Path, patches: Arrays, cache: Path | str | None) -> tuple[RunTable, WordTable]:
    """Delete the cached file after a change to the data, the segmenter or the descriptor."""
    file = Path(cache or "", "font-tables.joblib")
    if cache and file.exists():
        tables: tuple[RunTable, WordTable] = load(file)
        return tables
    encoder = LineEncoder(patches)
    printer = Printer(corpus.Prose(data / "text"), encoder)
    faces = [face for own in corpus.families(data / "fonts").values() for face in own]
    documents = read_documents(data / "printed/pdf_pages")
    tasks = [delayed(document_tables)(page, encoder, n) for n, page in enumerate(documents)]
    variants = list(enumerate(all_variants(faces)))
    tasks += [delayed(printer.tables)(variant, n) for n, variant in variants]
    hands = fwpy.read_dataset(data / "handwriting/ahawp")[::4]
    tasks += [delayed(handwriting_tables)(page, encoder, n) for n, page in enumerate(hands)]
    tasks += [delayed(printer.couplets)(own, n, batch) for batch in BATCHES for n, own in variants]
    runs, words = zip(*Parallel(-1, verbose=5)(tasks), strict=True)
    tables = (
        RunTable.joined([table for own in runs for table in own]),
        WordTable.joined([table for own in words for table in own]),
    )
    if cache:
        file.parent.mkdir(parents=True, exist_ok=True)
        dump(tables, file)
    return tables
