"""The stretch of each setting that is worth exploring, for the sliders, sweeps and maps."""

import math

from krr_gui.core.settings import Settings


def setting_span(name: str, settings: Settings, variance: float) -> tuple[float, float]:
    """`variance` is summed over the prepared inputs. Gamma's stretch follows it, so raw inputs in any units work."""
    if name == "gamma":
        usual = 10.0 ** round(-math.log10(variance or 1) / (2 if settings.kernel == "laplacian" else 1))
        return usual * 1e-3, usual * 1e3
    if name == "ridge":
        return (1e-8, 1e3) if settings.kernel not in ("linear", "poly") else (1e-6, 1e5)
    return {"decay": (1e-7, 0.5), "learning_rate": (1e-4, 2.5)}[name]
