"""Follows procedures in the stream, and words what is to be said of them."""
