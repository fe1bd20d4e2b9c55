"""Figures that touch none of pyplot's global state."""

import io
import os
from typing import Any

from PIL import Image

from fwpy.errors import needs_extra
from fwpy.write.overwriting import save_picture

with needs_extra("plot", "plotting"):
    from matplotlib.figure import Figure

__all__ = ["Figure", "new_figure", "plain", "save_figure"]


def new_figure(width: float, height: float, columns: int = 1) -> tuple[Figure, Any]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(1, columns)


def plain(text: object) -> str:
    """A user's text, which must not be read as mathematics."""
    return str(text).replace("$", r"\$")


def save_figure(figure: Figure, path: str | os.PathLike[str], private: bool = False) -> None:
    file = io.BytesIO()
    figure.savefig(file, dpi=110, format="png")
    save_picture(Image.open(file), path, private)
