"""Model and project files, and writing safely."""
