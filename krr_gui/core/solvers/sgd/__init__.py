"""Stochastic gradient descent: one row at a time by the published rule, or in batches."""
