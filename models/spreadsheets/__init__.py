"""Readers of users' CSV files."""
