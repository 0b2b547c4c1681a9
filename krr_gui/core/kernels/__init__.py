"""Kernels, their values in tiles, and nearest neighbours."""
