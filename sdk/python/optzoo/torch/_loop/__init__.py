"""Runs a plugin in a user's own training loop, on top of the engine's worker."""
