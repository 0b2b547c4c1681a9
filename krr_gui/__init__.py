"""Kernel ridge regression that you can see. Importing this package imports no Qt."""

from krr_gui.api import Model, error_map, fit, load_model, train, tune
from krr_gui.core.kernels.parts import Part
from krr_gui.core.settings import Settings
from krr_gui.core.types import KrrError
from krr_gui.showing import show
from krr_gui.version import __version__

__all__ = [
    "KrrError",
    "Model",
    "Part",
    "Settings",
    "__version__",
    "error_map",
    "fit",
    "load_model",
    "show",
    "train",
    "tune",
]
