"""Fits the weights that the detectors need."""
