"""Simulated attacks and covered faces. They train models, and count toward no accuracy figure."""
