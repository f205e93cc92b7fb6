"""From features to a margin: log-odds that a face is live."""
