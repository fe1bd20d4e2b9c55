"""Figures of page preparation and of evaluations. Each function returns a matplotlib ``Figure``."""

from fwpy.plot.curves import cmc, confusion, det, learning_curve, reliability, tippett
from fwpy.plot.pages import ink, stages

__all__ = ["cmc", "confusion", "det", "ink", "learning_curve", "reliability", "stages", "tippett"]
