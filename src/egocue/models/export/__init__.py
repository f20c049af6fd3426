"""Converts models to ONNX, once, in a process of its own. Only that process imports these modules."""
