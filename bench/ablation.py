"""What each part of the writer encoder adds, on the three sets that did not teach it.

python -m bench.ablation DATA [parts] [scripts] [network]

The figure is the Cllr of the likeness alone, after a straight line has been fitted to each set. So
it shows how well writers are told apart, whatever the calibration. FWPY_CACHE is as for
bench.writers, and the network needs PyTorch.
"""

import os
from dataclasses import replace
from functools import cache

import numpy as np
from joblib import Memory

from bench.hands import prepared
from bench.ratios import cllr, fitted_ratios, sorted_pairs
from bench.tables import run_sections, table
from fwpy.encode.hand_ink import StandardInk
from fwpy.encode.handwriting import HandEncoder, HandShapes
from fwpy.evaluate.splits import Table
from fwpy.learn.whitening import Whitener
from fwpy.vectors import unit_rows
from fwpy.weights import load_weights
from fwpy.writers.evidence import HandVectors, pair_measures
from scripts.writers.space import fit_space
from scripts.writers.texts import CALIBRATING, by_script, document_of, gather

SETS = "coursework", "icdar2013", "pohdb"
HALF_RELIABLE = 4000  # the amount of text at which noise and signal are equal
SHAPES = {k: v for k, v in load_weights("hands").items() if k.startswith(("patch", "script"))}


@cache
def described(data):
    """The training texts with their shapes, and for each set its table, inks and shapes."""
    shapes = HandShapes.from_arrays(SHAPES)
    texts = Memory(os.environ.get("FWPY_CACHE"), verbose=0).cache(gather)(data)
    texts = [t for t in texts if t.whole and t.form != "sideways" and t.source not in CALIBRATING]
    sets = {}
    for name in SETS:
        samples, pages = prepared(data, name)
        inks = list(map(StandardInk.of, pages))
        sets[name] = Table.of(samples), inks, list(map(shapes.describe, inks))
    return [(text, shapes.describe(text.ink)) for text in texts], sets


def cost(likeness, known):
    return f"{cllr(*fitted_ratios(*sorted_pairs(likeness, known, slice(None)))):.3f}"


def parts(data):
    taught, sets = described(data)
    choices = {
        "all": lambda text: True,
        "without comparing by script": lambda text: True,
        "without new captures": lambda text: text.form != "capture",
        "without bent writing and fonts": lambda text: text.form != "bent",
        "without either": lambda text: text.form == "scan",
    }
    rows = []
    for title, kept in choices.items():
        encoder = HandEncoder(fit_space([pair for pair in taught if kept(pair[0])], SHAPES))
        rows.append([title])
        for known, _, raw in sets.values():
            hands = HandVectors.of([encoder.finish(*raw)])
            if "script" in title:
                hands = replace(hands, contrasts=0 * hands.contrasts)
            rows[-1].append(cost(pair_measures(hands, hands)[..., 0], known))
    table("Parts of the encoder", rows, ["Encoder", *SETS])


def scripts(data):
    """Only the prose or only the formulas of a homework page, against whole pages."""
    encoder, (samples, pages) = HandEncoder(load_weights("hands")), prepared(data, "coursework")
    texts = list(by_script(data, encoder.shapes))
    parts = HandVectors.of([encoder.finish(*(encoder.shapes.describe(t.ink) for t in texts))])
    wholes = HandVectors.of(list(map(encoder.encode, pages)))
    same = np.array([[text.writer == str(sample.label) for sample in samples] for text in texts])
    apart = np.array([[text.document != document_of(own) for own in samples] for text in texts])
    row = []
    for side in (wholes, replace(wholes, contrasts=0 * wholes.contrasts)):
        likeness = pair_measures(parts, side)[..., 0]
        row.append(f"{cllr(*fitted_ratios(likeness[same & apart], likeness[~same])):.3f}")
    table("One script against a whole page", [row], ["By script", "Not by script"])


def network(data):
    from bench.patch_network import fit_encoder

    def drawn(ink):
        return ink.redrawn(np.arange(len(ink.outlines)))

    taught, sets = described(data)
    real = [text for text, _ in taught if text.form != "bent"]
    writers = np.unique([f"{text.source}/{text.writer}" for text in real], return_inverse=True)[1]
    encode = fit_encoder([drawn(text.ink) for text in real], writers)
    learned = cache(lambda ink: encode(drawn(ink)))
    rows = []
    for title, shares in (("outlines", (1, 0)), ("network", (0, 1)), ("both", (1, 0.7))):

        def joined(ink, raw, shares=shares):
            return np.append(shares[0] * raw.vectors[0], shares[1] * learned(ink))

        pairs = [(t, replace(raw, vectors=[joined(t.ink, raw)] * 2)) for t, raw in taught]
        space = fit_space(pairs, {})
        whitener = Whitener(space["axes"] * space["axis_scales"][:, None], space["gains"])
        rows.append([title])
        for known, inks, raw in sets.values():
            vectors = unit_rows(whitener(np.array(list(map(joined, inks, raw))) - space["mean"]))
            vectors *= np.sqrt([1 + HALF_RELIABLE / ink.amount for ink in inks])[:, None]
            rows[-1].append(cost(vectors @ vectors.T, known))
    table("A learned patch encoder", rows, ["Patches", *SETS])


if __name__ == "__main__":
    run_sections({"parts": parts, "scripts": scripts, "network": network})
