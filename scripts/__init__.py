"""Seeded scripts that rebuild the shipped weights and the examples, run from the root."""
