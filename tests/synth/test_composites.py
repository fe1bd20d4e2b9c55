import numpy as np
import pytest

from fwpy import synth
from fwpy.synth.composites.chance import Chance
from fwpy.synth.composites.ribbons import HEIGHT, Ribbon, centre_line, straightened, unsteady
from fwpy.synth.composites.scene import Composer, Stock
from fwpy.synth.composites.sheet import Sheet
from fwpy.synth.composites.view import View


@pytest.fixture(scope="module")
def strip(sans):
    coverage = 1 - synth.render_line(synth.random_text(60, 0), sans, 50).astype(np.float32) / 255
    return straightened(coverage, *centre_line(coverage, 500))


def test_a_strip_is_centred_and_of_the_standard_height(strip):
    rows = np.arange(len(strip)) + 0.5 - len(strip) / 2
    assert np.average(rows, weights=strip.sum(1)) == pytest.approx(0, abs=0.6)
    assert 4.5 * np.average(rows**2, weights=strip.sum(1)) ** 0.5 == pytest.approx(HEIGHT, rel=0.04)


@pytest.mark.parametrize("angle", [0.3, -1.2, 3.0])
def test_the_truth_follows_a_turned_line(strip, angle):
    chance = Chance(0)
    sheet = Sheet.blank(368, 368)
    sheet.put(Ribbon.join([strip], False).cut(220, 20, 1.0, chance), 74, 184, 20, False)
    view = View.of((184, 184), angle, 1.0, 0, chance)

    truth = view.truth(sheet, view.sample(sheet.coverage)[0])

    def across(x, y):
        return (y - 128) * np.cos(angle) - (x - 128) * np.sin(angle)

    y, x = np.nonzero(truth.core > 0.5)
    assert 2 < np.abs(across(2 * x + 1, 2 * y + 1)).max() < 4.5
    y, x = np.nonzero(truth.text)
    right, down = 20 * truth.offsets[:, y, x]
    assert np.abs(across(4 * x + 2 + right, 4 * y + 2 + down)).max() < 0.5
    assert truth.angle[y, x] == pytest.approx(angle, abs=0.01)


def test_a_seed_fixes_the_composites(strip):
    hands = [Ribbon.join([unsteady(strip, 1.0, Chance(0))], True)]
    stock = Stock([Ribbon.join([strip], False)], hands, hands, [])

    def pages(seed):
        composer = Composer(stock, seed, textures=4)
        return np.array([composer.compose()[0] for _ in range(40)])

    assert np.array_equal(pages(1), pages(1))
    assert not np.array_equal(pages(1), pages(2))
