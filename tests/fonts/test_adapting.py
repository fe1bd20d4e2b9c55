import numpy as np
import pytest

import fwpy
from fwpy import synth
from fwpy.fonts.adapting import scanner_shifts, shifted
from fwpy.fonts.space import FULL_AMOUNT, TRAITS
from fwpy.vectors import unit_rows

FAMILIES = ["Nazanin", "Homa", "Amiri", "Vazirmatn", "Titr"]


@pytest.fixture(scope="module")
def shipped(fonts):
    return fonts.fitted()[1]


def direction(shipped, family):
    return unit_rows(shipped.prototypes.directions[shipped.prototypes.labels == family])[0]


def noise(shipped, rng, length, count=1):
    return length * unit_rows(rng.normal(size=(count, shipped.prototypes.directions.shape[1])))


def rows_around(shipped, centres, rng, count=30):
    """The descriptors of lines whose points in the space lie around these."""
    space, centres = shipped.space, np.repeat(centres, count, 0)
    inverse = np.linalg.pinv(space.projection.astype(float))
    length = np.median(shipped.prototypes.lengths)
    points = length * (centres + noise(shipped, rng, 0.4, len(centres)))
    points = np.pad(points, ((0, 0), (0, TRAITS)))
    points[:, -2] = np.log(50)  # the em
    halves = np.pad(noise(shipped, rng, 0.3 * length, len(centres)), ((0, 0), (0, TRAITS)))
    # Eight bits are too few for vectors that no real line has.
    numbers = [(name, "f4") for name in ("amount", "unit", "vector_scale", "difference_scale")]
    vectors = [(name, "f4", inverse.shape[1]) for name in ("vector", "difference")]
    rows = np.ones(len(points), numbers + vectors)
    rows["vector"] = (points - space.offsets) @ inverse
    rows["difference"] = halves @ inverse
    rows["amount"] = FULL_AMOUNT
    return rows


def likeness(shipped, prototypes, rows, family):
    cosines = prototypes.by_family(prototypes.cosines(shipped.space.embed(rows)))
    return cosines[:, prototypes.families.index(family)].mean()


def test_a_scanners_shift_carries_over_to_a_font_that_was_not_scanned(shipped, rng):
    scanner = noise(shipped, rng, 0.45)
    scans = rows_around(shipped, [direction(shipped, name) for name in FAMILIES] + scanner, rng)
    other = rows_around(shipped, direction(shipped, "Cairo") + scanner, rng)

    adapted = shifted(shipped.prototypes, scanner_shifts(shipped, scans))

    before, after = (likeness(shipped, p, other, "Cairo") for p in (shipped.prototypes, adapted))
    assert after > before + 0.04


def test_a_neighbour_of_a_known_font_does_not_draw_it_closer(shipped, rng):
    neighbour = direction(shipped, "Nazanin") + noise(shipped, rng, 0.6)[0]
    known = [direction(shipped, name) for name in FAMILIES[1:]]
    scans = rows_around(shipped, [neighbour] * 4 + known, rng)

    adapted = shifted(shipped.prototypes, scanner_shifts(shipped, scans))

    before, after = (
        likeness(shipped, p, scans[:120], "Nazanin") for p in (shipped.prototypes, adapted)
    )
    assert after < before + 0.01


def scans_of(font, count, rng):
    lines = (synth.render_line(synth.random_text(10, rng), font, 40) for _ in range(count))
    return [synth.degrade(line, "scanner", 3, scale=0.6) for line in lines]


def test_unlabelled_scans_raise_the_confidence_in_others(fonts, sans, mono, rng, tmp_path):
    adapted = fwpy.FontRecognizer.pretrained().enroll(
        scans_of(sans, 12, rng) + scans_of(mono, 12, rng)
    )
    adapted.save(tmp_path / "model.db")
    loaded = fwpy.FontRecognizer.load(tmp_path / "model.db")
    unseen = scans_of(sans, 5, rng)

    before, after = ([m.identify(line).candidates[0] for line in unseen] for m in (fonts, loaded))

    assert {candidate.label for candidate in after} == {"DejaVu Sans"}
    assert sum(1 - c.probability for c in after) < 0.8 * sum(1 - c.probability for c in before)


def test_scans_in_an_unknown_font_teach_nothing(without_dejavu, mono, rng):
    scans = scans_of(mono, 12, rng)

    model = fwpy.FontRecognizer.pretrained(without_dejavu).enroll(scans)

    assert len(model.fitted()[1].prototypes.labels) == len(
        without_dejavu.head.shipped.prototypes.labels
    )
    assert {model.identify(line).status for line in scans[:4]} == {"unknown"}
