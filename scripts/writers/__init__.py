"""The steps of fitting the writer prior."""
