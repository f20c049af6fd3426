"""Evaluation: running case folders, scoring them, and the systems to compare."""
