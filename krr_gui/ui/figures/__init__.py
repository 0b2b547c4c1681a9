"""Functions from results to the figures that show them."""
