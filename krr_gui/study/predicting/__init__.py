"""The rows that a model is asked about, and its answers as people read them."""
