"""How far to trust a fitted model: its held-out residuals, prediction intervals and class probabilities."""
