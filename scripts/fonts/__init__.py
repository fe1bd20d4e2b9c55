"""The parts of scripts.train_fonts."""
