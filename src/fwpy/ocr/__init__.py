"""Fonts written into the output of an OCR engine: hOCR, ALTO or PAGE."""

from fwpy.ocr.annotate import annotate, pair_files

__all__ = ["annotate", "pair_files"]
