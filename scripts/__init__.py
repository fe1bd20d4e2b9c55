"""Seeded scripts that rebuild the shipped weights and the examples. Run them from the project's root."""
