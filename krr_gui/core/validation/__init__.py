"""Which rows are held out from which, their residuals, and the intervals that follow."""
