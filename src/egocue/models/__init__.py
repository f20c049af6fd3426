"""Encoders, the note reader and the captioner, each loaded on first use."""
