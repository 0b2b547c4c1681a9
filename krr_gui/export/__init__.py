"""Models, numbers and reports for other programs."""
