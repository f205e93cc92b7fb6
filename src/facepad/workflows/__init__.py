"""Whole jobs: checking batches, adapting, evaluating, reproducing a paper."""
