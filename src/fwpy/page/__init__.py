"""From a page as scanned to its ink and lines: binarise, clean, level, find lines."""
