"""The default method: the shape descriptor of the handwriting, in the gallery's own metric."""

from functools import cache, partial

from fwpy.arrays import Arrays
from fwpy.encode.hand_ink import StandardInk
from fwpy.encode.handwriting import HandEncoder
from fwpy.method import Method
from fwpy.segment.page import PreparedPage
from fwpy.segment.prepare import find_handwriting
from fwpy.weights import load_weights
from fwpy.writers.calibration import Calibration
from fwpy.writers.matcher import MetricHead
from fwpy.writers.roster import Matcher

LEAST_AMOUNT = 1300  # standard units of outline: two or three words


def hand_method(weights: Arrays, keep_print: bool = False) -> Method[Matcher]:
    """The method with the weights that ``scripts.train_writers`` fits."""
    segmenter = partial(find_handwriting, keep_print=keep_print)
    head = MetricHead(Calibration.from_settings(weights))
    return Method("auto", segmenter, HandEncoder(weights), head)


@cache
def shipped_method(keep_print: bool = False) -> Method[Matcher]:
    return hand_method(load_weights("hands"), keep_print)


def shortcoming(page: PreparedPage) -> str | None:
    """What stands in the way of judging a page's handwriting."""
    if not page.lines:
        return page.problem
    enough = StandardInk.of(page).rough_amount >= LEAST_AMOUNT
    return None if enough else "there is too little handwriting"
