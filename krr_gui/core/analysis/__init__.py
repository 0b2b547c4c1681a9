"""Questions about a model or its settings: diagnosis, sweeps, slices and duality."""
