"""The model along its inputs, and its errors along its settings."""
