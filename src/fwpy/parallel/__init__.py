"""Work on many pages at once."""
