"""Predictions for a typed row or a file."""
