"""Learners on feature vectors."""
