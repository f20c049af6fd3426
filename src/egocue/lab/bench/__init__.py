"""Speed and memory, beside the plain pipeline and the floor."""
