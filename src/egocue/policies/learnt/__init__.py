"""A gate that is trained: what it sees, how it decides, and its file."""
