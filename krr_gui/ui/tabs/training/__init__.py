"""The errors, and four plots that follow a run."""
