"""Scoring methods, or your own feature vectors, side by side on a labelled dataset."""

from fwpy.evaluate.estimates import Estimate
from fwpy.evaluate.fonts import evaluate_fonts, font_learning_curves
from fwpy.evaluate.retrieval import Retrieval
from fwpy.evaluate.scores import Scores, export_scores
from fwpy.evaluate.writers import evaluate_writers

__all__ = [
    "Estimate",
    "Retrieval",
    "Scores",
    "evaluate_fonts",
    "evaluate_writers",
    "export_scores",
    "font_learning_curves",
]
