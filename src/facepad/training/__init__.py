"""Fitting, augmentation and export. The only package that imports PyTorch."""
