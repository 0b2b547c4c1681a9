"""Asking a model: about one row, for the best inputs, or about a file of rows."""
