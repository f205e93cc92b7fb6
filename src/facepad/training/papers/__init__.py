"""Training the two papers' methods, `hybrid` and `vote`."""
