"""Whether the shapes that a report shows are those that its ratio rests on.

python -m bench.blanking DATA

The shapes are painted out of both images, which are then read afresh. Beside that, as much other
ink is painted out, in pieces that are drawn at random.
"""

import numpy as np
from scipy import ndimage

import fwpy
from bench.hands import held_out_methods
from bench.tables import run_sections, table
from fwcore.outlines import Outlines
from fwpy.report.ratios import LEVELLED
from fwpy.writers.attribution import Pieces, attribute
from fwpy.writers.verification import Comparison, match_score
from scripts import corpus
from scripts.writers.texts import halves

PAIRS = {"ahawp": 30, "csafe": 14, "icdar2013": 20, "pohdb": 30, "coursework": 16}


def blanked(page, shapes):
    """The page's pixels with paper in place of the shapes and of their soft edges."""
    pixels = page.page.pixels.copy()
    for outlines in shapes:
        x0, y0 = (outlines.points.min(0) - 6).clip(0).astype(int)
        x1, y1 = (outlines.points.max(0) + 6).astype(int)
        crop = pixels[y0:y1, x0:x1]
        mask = Outlines(outlines.points - (x0, y0), outlines.starts).fill(crop.shape)
        crop[ndimage.binary_dilation(mask, iterations=2)] = np.median(crop[~mask])
    return pixels


def as_much(pieces, shown, rng):
    """Other shapes whose outlines are together at least as long as those shown."""
    others, wanted = [], sum(len(outlines.points) for outlines in shown)
    for index in rng.permutation(len(pieces.shapes)):
        if wanted > 0 and pieces.shapes[index] not in shown:
            others.append(pieces.shapes[index])
            wanted -= len(others[-1].points)
    return others


def losses(writers, samples, rng):
    """Score and log₁₀ LR, and their losses without the shapes for, against, and other ink."""
    encoder, calibration = writers.steps.encoder, writers.calibration_
    pages = [writers.prepare(sample) for sample in samples]
    pieces = [Pieces.of(encoder, page) for page in pages]
    found = attribute(pieces[0], pieces[1:], calibration)

    def ratio(shapes):
        first, second = (
            encoder.encode(writers.prepare(blanked(page, own)) if own else page)
            for page, own in zip(pages, shapes, strict=True)
        )
        measures = Comparison(first, {0: second}, {}).measures
        return np.ravel([match_score(calibration, measures), calibration.log10_lr(measures)])

    support, against = (
        [[shape.outlines for shape in side] for side in sides]
        for sides in (found.support, found.against)
    )
    others = [as_much(own, shown, rng) for own, shown in zip(pieces, support, strict=True)]
    before = ratio([[], []])
    return [before, *(before - ratio(shapes) for shapes in (support, against, others))]


def blanking(data):
    rng, rows = np.random.default_rng(0), []
    for name, count in PAIRS.items():
        # The first half of the set's writers, under weights that were fitted without them.
        writers, found = fwpy.WriterIdentifier(held_out_methods(data, name)[0]), []
        samples = corpus.hands(data / "handwriting", name)
        samples = [
            samples[n] for n in rng.permutation(np.flatnonzero(np.equal(halves(samples), 0)))
        ]
        for first in samples:
            one_writer = len(found) % 2 == 0
            fitting = (
                s for s in samples if s is not first and (s.label == first.label) == one_writer
            )
            second = next(fitting, None)
            if second and len(found) < count and writers.verify(first, second).status == "ok":
                found.append(losses(writers, [first, second], rng))
        before, support, against, others = np.array(found).transpose(1, 0, 2)
        free = np.abs(before[:, 0] - before[:, 1]) < LEVELLED
        medians = (f"{-np.median(loss[:, 0]):+.2f}" for loss in (support, others, against))
        rows.append(
            [
                name,
                len(found),
                *np.mean(support > others, 0),
                f"{(support > others)[free, 1].sum()} of {free.sum()}",
                *medians,
            ]
        )
    header = (
        "Score falls more, %",
        "Ratio falls more, %",
        "Where it has not levelled off",
        "Without support",
        "Without other ink",
        "Without shapes against",
    )
    table("Blanking", rows, ["Set", "Pairs", *header])


if __name__ == "__main__":
    run_sections({"blanking": blanking})
