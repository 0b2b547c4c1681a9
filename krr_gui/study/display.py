"""How the window shows its runs. A project keeps this, so that it can be handed out."""

from dataclasses import dataclass
from typing import NamedTuple

from krr_gui.core.types import KrrError

PROFILER = "profiler"
WHY = "why"
BEST = "best"
MANY = "many"
FORECAST = "forecast"
SPECTRUM = "spectrum"
MATRIX = "matrix"
BIAS = "bias"
UPDATE = "update"
MAP = "map"
EPOCHS = "epochs"


@dataclass(frozen=True)
class Pinned:
    name: str
    along: int
    x: tuple[float, ...]
    y: tuple[float, ...]


class Bound(NamedTuple):
    """The limits of the input with this key, as they were typed."""

    key: str
    low: str = ""
    high: str = ""
    fixed: str = ""


@dataclass(frozen=True)
class Display:
    along: tuple[int, ...] = ()  # The model is drawn along these one or two inputs. If empty, we choose.
    sliced: bool = False  # Draw a slice through the row in place of the average effect.
    bumps: bool = False
    interval: bool = False
    horizon: float | None = None  # A forecast is drawn this far, in the units of the time.
    pinned: tuple[Pinned, ...] = ()
    beside: str = ""  # This is one of the views above, or the name of a setting to sweep.
    dragged: str = "gamma"  # This setting was moved last.
    pointed: int | None = None  # This is a direction of the spectrum, or a place in the kernel matrix.
    updates: int = 0  # This many single SGD updates have been stepped through.
    epoch: int | None = None  # The timeline is at this epoch, or with None at the last.
    filled: tuple[str, int] | None = None  # This is a tab and the plot that fills it.
    asking: str = PROFILER  # The Predict tab shows this view.
    row: tuple[float | None, ...] = ()  # The model is asked about this row, or if empty a typical one.
    row_of: tuple[str, ...] = ()  # These are the keys of that row's inputs.
    row_title: str = ""
    first_curve: int = 0  # The profiler's page starts at this curve.
    goal: str = "max"  # It may also be "min", or "hit" to reach `aim`.
    aim: float | None = None
    bounds: tuple[Bound, ...] = ()
    near_data: bool = True
    side_panel: bool = True
    runs_panel: bool | None = None  # With None, it shows if the window is tall enough.
    lesson: str = ""
    step: int = 0

    def __post_init__(self) -> None:
        if self.asking not in (PROFILER, WHY, BEST, MANY) or self.goal not in ("max", "min", "hit"):
            raise KrrError("The saved view is out of shape.")
        if (
            not 0 <= self.updates < 10**7
            or (self.horizon or 0) < 0
            or any(len(each.x) != len(each.y) for each in self.pinned)
        ):
            raise KrrError("The saved view is out of shape.")
