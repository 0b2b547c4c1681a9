"""The tabs: a folder each, with its figures."""
