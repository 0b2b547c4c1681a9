"""Questions for a trained model: how each input acts, why a value, which inputs are best, and what to try next."""
