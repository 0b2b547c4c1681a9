"""What the views show, and the background work that they ask for."""
