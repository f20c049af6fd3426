"""The memory program: the shipped one, the tools that it calls, and how another is chosen and confined."""
