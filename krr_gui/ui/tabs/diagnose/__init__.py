"""Reasons to trust a model, or not to."""
