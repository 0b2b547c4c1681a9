"""From a table's values to the numbers that are fitted, and back."""
