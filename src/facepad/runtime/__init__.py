"""Errors, limits, ONNX sessions and atomic writes."""
