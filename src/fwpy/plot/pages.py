"""What page preparation did."""

import numpy as np
from PIL import Image

from fwpy.plot.canvas import Figure, new_figure
from fwpy.read.samples import ImageLike
from fwpy.segment.page import PreparedPage
from fwpy.segment.pictures import coloured_lines, reduced, seen_by_network, used_ink
from fwpy.segment.prepare import prepare_page

SIDE = 1400  # pixels


def stages(image: ImageLike | PreparedPage) -> Figure:
    """Show how a page becomes lines.

    Parameters
    ----------
    image : image or PreparedPage
        The page, or what ``prepare_page`` made of it.

    Returns
    -------
    matplotlib.figure.Figure
        Four panels: the page as read, the network's maps, the ink that is kept, and the numbered
        lines.

    Raises
    ------
    FileError
        If the image cannot be read.

    Examples
    --------
    >>> import fwpy
    >>> len(fwpy.plot.stages(fwpy.examples.path("page.png")).axes)
    4
    """
    page = image if isinstance(image, PreparedPage) else prepare_page(image)
    pictures = {
        "As read": Image.fromarray(page.page.pixels).convert("RGB"),
        "Network (blue: print; orange: by hand)": seen_by_network(page),
        "Ink (red is left out)": used_ink(page),
        f"{len(page.lines)} lines at {np.degrees(page.angle):.1f}°": coloured_lines(page),
    }
    figure = _panels(page, pictures)
    for number, line in enumerate(page.lines, 1):
        _, top, right, bottom = line.box
        figure.axes[-1].text(right, (top + bottom) / 2, f" {number}", size=7, va="center")
    return figure


def ink(page: PreparedPage) -> Figure:
    """Show the ink that a result rests on.

    Parameters
    ----------
    page : PreparedPage
        As ``WriterIdentifier.prepare`` gives it.

    Returns
    -------
    matplotlib.figure.Figure
        The page, with the ink that is used in blue and what is left out in red.

    Examples
    --------
    >>> import fwpy
    >>> page = fwpy.WriterIdentifier().prepare(fwpy.examples.path("questioned.png"))
    >>> len(fwpy.plot.ink(page).axes)
    1
    """
    return _panels(page, {"Used ink in blue; left out in red": used_ink(page)})


def _panels(page: PreparedPage, pictures: dict[str, Image.Image]) -> Figure:
    height, width = page.page.pixels.shape
    inches = 16 / max(len(pictures), 2)
    aspect = float(np.clip(height / width, 0.1, 2))
    figure, _ = new_figure(inches * len(pictures), 0.5 + inches * aspect, len(pictures))
    for panel, (title, picture) in zip(figure.axes, pictures.items(), strict=True):
        panel.imshow(np.asarray(reduced(picture, SIDE)), extent=(0, width, height, 0))
        panel.set(title=title, xticks=[], yticks=[])
    return figure
