"""The parts of ``scripts.train_segmenter``."""
