"""What the two papers' methods, `hybrid` and `vote`, share."""
