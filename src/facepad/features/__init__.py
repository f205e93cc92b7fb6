"""Numbers that describe a face crop: the LBP family and deep embeddings."""

from facepad.features.lbp import mlbp, ovlbp

__all__ = ["mlbp", "ovlbp"]
