"""The choices that Train makes for the settings that are left open, from the training rows alone."""
