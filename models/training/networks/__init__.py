"""Trains the networks of `models.networks`, with PyTorch."""
