"""A file or a dataframe becomes typed columns."""
