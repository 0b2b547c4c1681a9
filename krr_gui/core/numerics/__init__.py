"""Threads, LAPACK, compiled loops and triangular matrices."""
