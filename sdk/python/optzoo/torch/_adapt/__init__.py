"""Serves a PyTorch optimizer class as a plugin, on top of the SDK."""
