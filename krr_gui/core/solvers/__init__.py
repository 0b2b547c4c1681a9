"""One function a solver, each from a `Problem` and resolved `Settings` to a `Solution`."""
