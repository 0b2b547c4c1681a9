"""Choosing a kernel's settings by the marginal likelihood of the matching Gaussian process."""
