"""How far to trust a fitted model: its held-out residuals and its prediction intervals."""
