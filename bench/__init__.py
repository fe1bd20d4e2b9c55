"""Benchmarks of speed and accuracy. Run them from the project's root; docs/ gives the commands."""
