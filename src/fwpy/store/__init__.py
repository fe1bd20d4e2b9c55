"""Galleries and font models: their samples in memory, and the SQLite file that holds them."""
