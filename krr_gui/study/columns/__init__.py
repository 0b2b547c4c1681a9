"""What each column is for, and how it is matched to a model."""
