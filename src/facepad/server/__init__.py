"""The HTTP service and its camera page."""
