"""The pipeline, its results, the model file and the shipped weights."""
