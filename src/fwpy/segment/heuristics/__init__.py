"""Finding the lines by thresholds, connected pieces and rules about their sizes."""
