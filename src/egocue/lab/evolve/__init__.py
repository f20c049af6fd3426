"""Evolves the memory program in a tree of versions."""
