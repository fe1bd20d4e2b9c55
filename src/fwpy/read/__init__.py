"""Reading pages and datasets."""
