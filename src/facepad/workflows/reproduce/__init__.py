"""The papers' tables and DET curves, measured on a data set."""
