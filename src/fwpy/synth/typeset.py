"""Born-digital PDFs for examples and tests, set in an embedded font as a word processor would."""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from fwpy.errors import needs_extra
from fwpy.synth.render import as_face, shape
from fwpy.synth.words import random_text

with needs_extra("pdf,synth", "setting a PDF"):
    import pikepdf
    from fontTools import subset
    from fontTools.ttLib import TTFont
    from pikepdf import Dictionary, Name

WIDTH, HEIGHT, SIZE, LEADING = 420, 360, 12, 22  # points
LETTERS = [*range(0x20, 0x7F), *range(0x600, 0x700), *range(0xFB50, 0xFC00), *range(0xFE70, 0xFF00)]


@dataclass
class Block:
    """Lines in one font. ``before`` and ``after`` are PDF operators around them."""

    font: Path
    name: str
    lines: list[str]
    before: str = ""
    after: str = ""
    embedded: bool = True


def prose(count: int, seed: int = 0) -> list[str]:
    """Lines of filler words that fit the page's width."""
    rng = np.random.default_rng(seed)
    return [random_text(8, rng) for _ in range(count)]


def write_pdf(path: Path, *pages: list[Block]) -> Path:
    """Each page is a list of blocks, set one below the other. /Picture is a plain grey picture."""
    pdf = pikepdf.new()
    picture = pdf.make_stream(
        bytes([200] * 256),
        Subtype=Name.Image,
        Width=16,
        Height=16,
        ColorSpace=Name.DeviceGray,
        BitsPerComponent=8,
    )
    for blocks in pages:
        page = pdf.add_blank_page(page_size=(WIDTH, HEIGHT))
        top = HEIGHT
        content = []
        page.Resources = Dictionary(Font=Dictionary(), XObject=Dictionary(Picture=picture))
        for number, block in enumerate(blocks):
            page.Resources.Font[f"/F{number}"] = _font(pdf, block)
            content.append(f"q {block.before}")
            for line in block.lines:
                top -= LEADING
                face = as_face(block.font)
                glyphs, _ = shape(line, face, face.font())
                codes = "".join(f"{glyph:04x}" for glyph, _, _ in glyphs)
                content.append(f"BT /F{number} {SIZE} Tf 20 {top} Td <{codes}> Tj ET")
            content.append(f"Q {block.after}")
        page.Contents = pdf.make_stream("\n".join(content).encode())
    pdf.save(path)
    return path


@cache
def _program(path: Path) -> tuple[bytes, dict[int, tuple[int, float]]]:
    """The font without its names, and each glyph's letter and width."""
    font = TTFont(path)
    letters = {
        font.getGlyphID(name): (code, font["hmtx"][name][0] * 1000 / font["head"].unitsPerEm)
        for code, name in font.getBestCmap().items()
        if code in LETTERS
    }
    options = subset.Options(retain_gids=True, name_IDs=[], layout_features=[], hinting=False)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM", "kern"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=LETTERS)
    subsetter.subset(font)
    file = io.BytesIO()
    font.save(file)
    return file.getvalue(), letters


def _font(pdf: pikepdf.Pdf, block: Block) -> Dictionary:
    program, letters = _program(block.font)
    name = Name(f"/{block.name}")
    descriptor = Dictionary(Type=Name.FontDescriptor, FontName=name, Flags=4, StemV=80)
    if block.embedded:
        descriptor.FontFile2 = pdf.make_stream(program)
    glyphs = Dictionary(
        Type=Name.Font,
        Subtype=Name.CIDFontType2,
        BaseFont=name,
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
        FontDescriptor=descriptor,
        CIDToGIDMap=Name.Identity,
        W=[part for glyph, (_, width) in letters.items() for part in (glyph, [round(width)])],
    )
    pairs = (f"1 beginbfchar <{g:04x}> <{code:04x}> endbfchar" for g, (code, _) in letters.items())
    return Dictionary(
        Type=Name.Font,
        Subtype=Name.Type0,
        BaseFont=name,
        Encoding=Name("/Identity-H"),
        DescendantFonts=[glyphs],
        ToUnicode=pdf.make_stream("\n".join(["begincmap", *pairs, "endcmap"]).encode()),
    )
