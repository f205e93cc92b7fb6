"""The `adapt` method: a correction to a model's score, for one camera. Needs no PyTorch."""
