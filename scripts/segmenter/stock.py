"""The writing that the composites are made of, gathered from the sets that allow it."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import ndimage

import fwpy
from fwcore.runs import Grey, paint_runs
from fwpy.synth import Face, load_faces
from fwpy.synth.composites.chance import Chance
from fwpy.synth.composites.ribbons import (
    Ribbon,
    broad_nibbed,
    centre_line,
    crowded,
    straightened,
    unsteady,
    with_loose_marks,
    worn,
)
from fwpy.synth.composites.scene import Stock
from fwpy.synth.render import rasterize
from scripts.corpus import TRAINING_HANDS, Prose, hands
from scripts.segmenter.manuscripts import read_manuscripts

HELD_OUT_WRITERS = 3  # every third writer is never trained on
BOOK_HANDS = (
    "Amiri", "Aref", "Scheherazade", "Lateef", "Nastaliq", "Mirza", "Katibeh", "Naskh", "Niloofar",
    "Shiraz",
)  # fmt: skip
VOWELS = "َُِّْ"
LATIN = "eeeeeetttttaaaaoooiiiinnnnsssrrrhhhddllccuummwfgypbvkxz"
SYMBOLS = "0123456789012345()=+-/.,:%[]<"


def gather(data: Path, seed: int) -> Stock:
    chance = Chance(seed)
    prose = Prose(data / "text")
    faces = load_faces(data / "fonts")
    prints = [_typeset(face, _persian(prose, face, chance), chance) for face in faces]
    latin = [face for face in faces if not face.missing(LATIN + LATIN.upper() + SYMBOLS)]
    prints += [_typeset(face, latin_texts(chance), chance) for face in latin[::2]]
    bookish = [face for face in faces if any(name in face.family for name in BOOK_HANDS)]
    prints += [
        _typeset(face, _numbers(chance), chance) for face in faces[::10] if not face.missing("۰")
    ]
    arabic, english = (_lifted(data, name) for name in TRAINING_HANDS)
    pages, scribes = read_manuscripts(data / "handwriting" / "latin_manuscripts")
    for strips in 2 * arabic + english:
        scribes.append(_reed([crowded(strip, chance) for strip in strips], 1 + chance.below(4)))

    # Each face and each pen is used for both kinds, so that only unsteadiness tells them apart.
    pens = []
    for face in [face for face in faces if not face.bold]:
        strips = _typeset(face, _persian(prose, face, chance)[:4], chance, thin=True)
        pens.append([unsteady(strip, chance.between(0.9, 1.4), chance) for strip in strips])
    for face in latin[1::4]:
        strips = _typeset(face, latin_texts(chance)[:4], chance, thin=True)
        pens.append([unsteady(strip, chance.between(0.9, 1.4), chance) for strip in strips])
    for face in bookish * 3:
        texts = _persian(prose, face, chance, 0.4 * chance.odds(0.4))[:8]
        strips = _reed(_typeset(face, texts, chance), 1 + chance.below(3))
        amount = chance.between(0.9, 1.5)
        prints.append([worn(strip, chance) for strip in strips[:4]])
        scribes.append([unsteady(crowded(strip, chance), amount, chance) for strip in strips[4:]])
    pens += [[with_loose_marks(strip, chance) for strip in strips] for strips in arabic]
    pens += arabic + 2 * english
    return Stock(
        [Ribbon.join(strips, False) for strips in prints],
        [Ribbon.join(strips, True) for strips in pens],
        [Ribbon.join(strips, True) for strips in scribes],
        pages,
    )


def _reed(strips: list[Grey], nib: int) -> list[Grey]:
    return [broad_nibbed(strip, nib) for strip in strips]


def _numbers(chance: Chance) -> list[str]:
    return [" ".join(_number(chance) for _ in range(30)) for _ in range(3)]


def _number(chance: Chance) -> str:
    return "".join(chance.rng.choice(list("۰۱۲۳۴۵۶۷۸۹"), 1 + chance.below(3)))


def _persian(prose: Prose, face: Face, chance: Chance, vowelled: float = 0.0) -> list[str]:
    texts = []
    for _ in range(10):
        words = prose.draw(22, chance.rng).split()
        words[chance.below(22)] = _number(chance)
        words[chance.below(22)] = f"({words[0]})"
        text = "".join(
            letter
            + (VOWELS[chance.below(5)] if letter.isalpha() and chance.odds(vowelled) else "")
            + ("ـ" * chance.below(6) if letter in "بتسشعفکلمن" and chance.odds(0.02) else "")
            for letter in " ".join(words)
        )
        texts.append(text.translate(dict.fromkeys(map(ord, face.missing(text)))))
    return texts


def latin_texts(chance: Chance) -> list[str]:
    def word() -> str:
        letters = SYMBOLS if chance.odds(0.15) else LATIN
        text = "".join(chance.rng.choice(list(letters), 1 + chance.below(9)))
        return text.upper() if chance.odds(0.07) else text.title() if chance.odds(0.2) else text

    return [" ".join(word() for _ in range(16)) for _ in range(7)]


def _typeset(face: Face, texts: list[str], chance: Chance, thin: bool = False) -> list[Grey]:
    slant = chance.around(0.2) if thin else 0.2 * chance.odds(0.12)
    weight = -chance.between(0.015, 0.035) if thin else 0.02 * chance.odds(0.15)
    strips = []
    for text in texts:
        coverage = rasterize(text, face, 44, weight, slant)[0].astype(np.float32) / 255
        rows = np.arange(len(coverage)) + 0.5
        centre = np.average(rows, weights=coverage.sum(1))
        height = 4.5 * np.sqrt(np.average((rows - centre) ** 2, weights=coverage.sum(1)))
        strips.append(straightened(coverage, np.full(coverage.shape[1], centre), height))
    return strips


def _lifted(data: Path, name: str) -> list[list[Grey]]:
    """Each training writer's lines, lifted from clean scans."""
    by_writer = defaultdict(list)
    for sample in hands(data / "handwriting", name):
        by_writer[sample.label].append(sample)
    lifted = []
    for number, writer in enumerate(sorted(by_writer)):
        if number % HELD_OUT_WRITERS:
            strips = [strip for sample in by_writer[writer][:3] for strip in _lines_of(sample)]
            lifted += [strips] if len(strips) > 2 else []
    return lifted


def _lines_of(sample: fwpy.Sample) -> list[Grey]:
    page = fwpy.prepare_page(sample)
    pixels = page.page.pixels
    found = []
    for line in page.lines:
        left, top, right, bottom = line.box
        runs = line.runs - np.int32([top, left, left])
        mask = paint_runs(runs, (bottom - top, right - left))
        darkness = 250 - pixels[top:bottom, left:right].astype(np.float32)
        coverage = np.clip(darkness / np.percentile(darkness[mask], 65), 0, 1).astype(np.float32)
        coverage *= ndimage.maximum_filter(mask, 3)
        if right - left > 3 * (bottom - top):
            found.append((coverage, *centre_line(coverage, 2.5 * (bottom - top))))
    usual = np.median([height for *_, height in found] or [0])
    # A line much taller than the rest is two lines that touch.
    return [
        straightened(coverage, centres, usual)
        for coverage, centres, height in found
        if 0.7 * usual < height < 1.25 * usual
    ]
