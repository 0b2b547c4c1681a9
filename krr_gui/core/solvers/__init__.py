"""One function a solver, each from a `Problem` and a `Plan` to a `Solution`."""
