"""Liveness sessions over HTTP: the application's routes, the browser's socket, and their store."""
