"""Errors, limits, ONNX sessions and atomic writes."""

import os

# ONNX Runtime reads this as it is imported. Without it, it writes a device id under the home
# folder and reports to its maker. Importing any part of facepad comes through here first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
