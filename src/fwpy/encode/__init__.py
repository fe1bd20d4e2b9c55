"""From lines and pages to vectors."""
