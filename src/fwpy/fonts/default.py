"""The default method: the shape descriptor of each line, against each font's prototypes."""

from functools import cache

from fwpy.arrays import Arrays
from fwpy.encode.lines import LineEncoder
from fwpy.fonts.head import PrototypeHead
from fwpy.fonts.scores import FontClassifier
from fwpy.method import Method
from fwpy.segment.line_regions import find_lines
from fwpy.weights import load_weights


def font_method(weights: Arrays) -> Method[FontClassifier]:
    """The method with the weights that ``scripts.train_fonts`` fits."""
    return Method("auto", find_lines, LineEncoder(weights), PrototypeHead(weights))


@cache
def shipped_method() -> Method[FontClassifier]:
    return font_method(load_weights("fonts"))


def shape_steps(method: Method[FontClassifier]) -> tuple[LineEncoder, PrototypeHead]:
    """What tells styles and sizes: the method's own steps if they can, or else the shipped ones."""
    if isinstance(method.encoder, LineEncoder) and isinstance(method.head, PrototypeHead):
        return method.encoder, method.head
    return shape_steps(shipped_method())
