"""Arrays in, arrays out: kernels, solvers, preparation, tuning and metrics. No Qt and no files."""
