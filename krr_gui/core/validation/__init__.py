"""Samples to validate on, and the held-out errors of the closed form by formula, without refitting."""
