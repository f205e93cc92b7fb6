"""Bytes to upright RGB pictures and video frames, within limits."""
