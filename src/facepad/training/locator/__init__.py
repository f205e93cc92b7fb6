"""Training the face locator."""
