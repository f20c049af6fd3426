"""The systems that `eval` can run. Each is a composition of the same stages."""
