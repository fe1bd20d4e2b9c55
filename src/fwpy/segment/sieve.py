"""Dark pixels less all that the network does not take for writing.

A connected piece of writing is kept whole, with the page's own edges. Only a piece that is partly
something else, such as a letter on a rule, is cut along the network's edge. That edge is blurred
and least sure of thin strokes, so the shades of the page's own ink and clutter weigh in.
"""

from fwcore.runs import Runs
from fwcore.sieve import Sieve
from fwpy.arrays import Indices
from fwpy.segment.crops import Crop
from fwpy.segment.network import EVEN, STEP

SIEVE = Sieve(
    EVEN,
    STEP,
    denied=EVEN - 2.5 * STEP,
    doubted=EVEN - 0.5 * STEP,
    ruled=EVEN - 2 * STEP,
    most_denied=0.08,
    most_doubted=0.7,
    clean=0.015,
    lengths=(2.5, 5, 18, 36),  # from a stroke's width to surely a rule
    cuts=(EVEN - 1.25 * STEP, EVEN - 0.5 * STEP, EVEN - 0.5 * STEP, EVEN + STEP),
    shades=(-2 * STEP, 4 * STEP),
)


def sift(runs: Runs, crop: Crop) -> tuple[Runs, Indices]:
    """The runs that are writing, and the connected piece that each is in."""
    return SIEVE.sift(runs, crop.pixels, crop.maps.ink, crop.scale, crop.shift)
