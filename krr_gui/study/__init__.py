"""What a table is used for: roles, splits, runs and predictions."""
