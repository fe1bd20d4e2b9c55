"""Reading pages and datasets, and writing files whole."""
