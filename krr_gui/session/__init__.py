"""What is open, the runs, and the background work. No widgets."""
