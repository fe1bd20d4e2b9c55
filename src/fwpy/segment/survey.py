"""The looks that a page needs, so that each line is seen at a size that the network knows.

A glance at a thumbnail says whether there is writing, and how large it is. The main look takes the
page at the working size. Writing that is much smaller or larger gets a look of its own.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from fwcore.runs import Grey
from fwpy.arrays import Flags, Values
from fwpy.results import Box
from fwpy.segment import network
from fwpy.segment.lone_words import crop_odds
from fwpy.segment.network import Maps, look
from fwpy.segment.spines import Spines, find_spines
from fwpy.vectors import weighted_quantile
from fwpy.weights import load_weights

GLANCE = 130_000  # pixels
MOST_REDUCED = 12  # for a glance; body text on a poster would vanish
MOST_SEARCHED = 2_500_000  # pixels, in which writing is sought when a glance shows none
MOST_SEEN = 20_000_000  # pixels
# Heights of lines, in the network's pixels.
WORKING = 12.2, 15.5  # the least that print and handwriting are reduced to
CLOSE = 24.0  # what the writing of a small image is reduced to
SMALL = 8.3  # writing below this or above the next gets a look of its own
LARGE = 42.0
SURE = 2.5  # log odds, that some line must reach for a page to have any
EMBLEM = 1.7  # times the text's height, and times its own in length
ONE_SIZE = 1.4  # the ratio of heights within which lines are of one hand
FILLED = 0.12  # of an image
PHRASE = 5.0  # heights; a line this long gives the network all the context that it needs
LEAST_CROP = -1.0  # log odds; losing a word costs more than keeping a piece of a picture
WHOLE_HAND = 0.8  # of a handwritten line, that another look must find to take its place
MARGIN = 3.0  # heights, around the writing that gets a look of its own


@dataclass(frozen=True, eq=False)
class Sight:
    """One look's maps and spines, the log odds that each is a line, and which stand as lines."""

    maps: Maps
    spines: Spines
    odds: Values
    kept: Flags

    @classmethod
    def of(cls, maps: Maps) -> "Sight":
        spines = find_spines(maps)
        odds = spines.evidence() @ load_weights("segmenter")["line_odds"]
        kept = odds > 0
        # A seal or an emblem looks like a letter, or a doubtful word, far larger than the text.
        usual = weighted_quantile(spines.height[kept], spines.length[kept], 0.5)
        kept &= (spines.height < EMBLEM * usual) | _plain_writing(spines, odds)
        return cls(maps, spines, odds, kept)


def _plain_writing(spines: Spines, odds: Values) -> Flags:
    """The spines that are plainly words, and the handwritten ones that are the size of those."""
    plain = (odds > SURE) & (spines.length > EMBLEM * spines.height)
    by_hand = spines.traits[network.HANDWRITING] > SURE
    ratios = spines.height[:, None] / spines.height[plain & by_hand]
    return np.asarray(plain | (by_hand & (np.maximum(ratios, 1 / ratios) < ONE_SIZE).any(1)))


def survey(pixels: Grey) -> list[Sight]:
    """The main look at a page, and then any others. A page without writing has none."""
    least = 2 if min(pixels.shape) > 56 else 1
    factor = min(max(round(math.sqrt(pixels.size / GLANCE)), least), MOST_REDUCED)
    while True:
        glance = look(pixels, 1 / factor)
        if (maps := _main_look(pixels, glance)) is not None:
            main = Sight.of(maps)
            filling = _filling(main, pixels)
            if not filling.any() or _is_written(main, filling, pixels):
                sights = _with_other_sizes(replace(main, kept=main.kept | filling), pixels)
                # Among a photograph's many shapes, one or two always look a little like a word.
                if filling.any() or any((own.odds[own.kept] > SURE).any() for own in sights):
                    return sights
            # A closer look can take a number apart into digits, of which none fills its crop.
            whole = main if maps is glance else Sight.of(glance)
            if _is_written(whole, filling := _filling(whole, pixels), pixels):
                return [replace(whole, kept=filling)]
        # Small writing on a large page does not show in a thumbnail.
        factor //= 2
        if not factor or pixels.size / factor**2 > MOST_SEARCHED:
            return []


def _main_look(pixels: Grey, glance: Maps) -> Maps | None:
    """The maps at the working size, corrected once if the glance misjudged that by much."""
    maps = glance
    for least, most in ((0.8, 1.2), (0.45, 1.55)):
        if (found := _writing(maps)) is None:
            return None
        zoom = found.zoom(pixels.size)
        if least < zoom / maps.zoom < most:
            break
        maps = look(pixels, zoom)
    return maps


def _with_other_sizes(main: Sight, pixels: Grey) -> list[Sight]:
    """The main sight, and one each for writing that was too small or too large for it."""
    maps = main.maps
    sights = []
    for low, high in ((0, SMALL), (LARGE, math.inf)):
        others = _writing(maps, low, high, fewest=6)
        if not others or (zoom := others.zoom(pixels.size)) == maps.zoom:
            continue
        # A line's height wavers along it, and all of the line must be in view.
        around = None if low else _writing(maps, 0, 1.4 * high)
        left, _, right, _ = (around or others).box(pixels.shape)
        _, top, _, bottom = others.box(pixels.shape)
        sight = Sight.of(look(pixels, zoom, (left, top, right, bottom), others.spans))
        heights = sight.spines.height * maps.zoom / zoom
        kept = (heights > 0.9 * low) & (heights < 1.15 * high)
        kept &= (sight.odds > 0) & _plain_writing(sight.spines, sight.odds)
        if kept.any():
            sight = replace(sight, kept=kept)
            main = _yielding(main, sight, WHOLE_HAND)
            # What is only a part of a line that stays would hold that part's ink a second time.
            sights.append(_yielding(sight, main))
    return [main, *sights]


def _filling(sight: Sight, pixels: Grey) -> Flags:
    """The spines that fill a crop, which is itself a sign of writing."""
    spines = sight.spines
    filled = spines.length * spines.height / sight.maps.zoom**2 / pixels.size
    return np.asarray((filled > FILLED) & (sight.odds > -SURE))


def _is_written(sight: Sight, filling: Flags, pixels: Grey) -> bool:
    """Whether the spines that fill a crop are writing, by their odds and by the crop's."""
    spines = sight.spines
    if (filling & (sight.odds > SURE) & (spines.length > PHRASE * spines.height)).any():
        return True
    return bool(filling.any() and sight.odds[filling].max() + crop_odds(pixels) > LEAST_CROP)


@dataclass(frozen=True)
class _Writing:
    """The places and heights, in the page's pixels, of cells that show writing."""

    places: Values
    heights: Values
    by_hand: bool

    def zoom(self, area: int) -> float:
        height = weighted_quantile(self.heights, 1 / self.heights, 0.5)
        if height < 1.1 * SMALL and 4 * area < MOST_SEEN:
            return 2.0
        factor = int(height / WORKING[self.by_hand])
        # A small image costs little, and a closer look parts its letters from rules more finely.
        factor = min(factor, max(round(height / CLOSE), math.ceil(math.sqrt(area / GLANCE))))
        return 1 / max(factor, math.ceil(math.sqrt(area / MOST_SEEN)))

    @property
    def margins(self) -> Values:
        return MARGIN * self.heights + 16

    @property
    def spans(self) -> Values:
        return self.places[:, 1] + np.outer([-1, 1], self.margins)

    def box(self, shape: tuple[int, ...]) -> Box:
        margins = self.margins[:, None]
        left, top = np.maximum((self.places - margins).min(0), 0).astype(int).tolist()
        right, bottom = np.minimum((self.places + margins).max(0), shape[::-1]).astype(int).tolist()
        return min(left, shape[1] - 1), min(top, shape[0] - 1), max(right, 1), max(bottom, 1)


def _writing(
    maps: Maps, low: float = 0, high: float = math.inf, fewest: int = 1
) -> _Writing | None:
    """The writing whose height in the maps' pixels is within bounds, if enough cells show any."""
    cells = np.flatnonzero(maps.traits[network.TEXT] > network.EVEN + network.STEP // 2)
    heights = network.HEIGHTS.take(maps.traits[network.HEIGHT].take(cells))
    chosen = (heights > low) & (heights < high)
    if fewest > 1:  # a cell with no other in or beside its row is no part of a line
        rows = cells // maps.traits.shape[2]
        chosen &= np.convolve(np.bincount(rows, chosen, 1), [1, 1, 1])[rows + 1] > 1
    if chosen.sum() < fewest:
        return None
    rows, columns = np.divmod(cells[chosen], maps.traits.shape[2])
    by_hand = maps.traits[network.HANDWRITING].take(cells[chosen]).mean() > network.EVEN
    places = maps.on_page(8.0 * np.column_stack([columns, rows]) + 4)
    return _Writing(places, heights[chosen].astype(float) / maps.zoom, bool(by_hand))


def _yielding(sight: Sight, other: Sight, by_hand: float = 0.5) -> Sight:
    """One sight without the spines that lie mostly on the other's, or so far if ``by_hand``."""
    spines = other.spines
    points = sight.spines.points
    places = sight.maps.on_page(np.column_stack([points.x, points.y]))
    x, y = ((places - other.maps.origin) * other.maps.zoom).T
    claimed = np.zeros(len(x), bool)
    for spine in np.flatnonzero(other.kept):
        cosine, sine = spines.direction[spine]
        height = spines.height[spine]
        right = x - spines.centre[spine, 0]
        down = y - spines.centre[spine, 1]
        along = right * cosine + down * sine
        within = (along > spines.first[spine] - height) & (along < spines.last[spine] + height)
        claimed |= within & (np.abs(down * cosine - right * sine) < 0.7 * height)
    labels = sight.spines.labels
    shares = np.bincount(labels, claimed, len(sight.spines)) / np.bincount(labels).clip(1)
    most = np.where(sight.spines.traits[network.HANDWRITING] > SURE, by_hand, 0.5)
    return replace(sight, kept=sight.kept & (shares < most))
