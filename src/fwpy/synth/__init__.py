"""Persian text drawn from font files, and degraded as printers, scanners and phones do."""

from fwpy.synth.degrade import degrade
from fwpy.synth.faces import Face, load_faces
from fwpy.synth.pages import render_page
from fwpy.synth.render import render_line
from fwpy.synth.scrawl import scrawl
from fwpy.synth.words import random_text

__all__ = ["Face", "degrade", "load_faces", "random_text", "render_line", "render_page", "scrawl"]
