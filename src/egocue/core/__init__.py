"""The types that cross packages, settings and errors. Imports nothing else of egocue."""
