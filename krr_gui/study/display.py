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
    along: tuple[int, ...] = ()  # the one or two inputs that the model is drawn along; chosen for the user if empty
    sliced: bool = False  # through the row, in place of the average effect
    bumps: bool = False
    interval: bool = False
    horizon: float | None = None  # how far a forecast is drawn, in the units of the time
    pinned: tuple[Pinned, ...] = ()
    beside: str = ""  # one of the views above, or the name of a setting to sweep
    dragged: str = "gamma"  # the setting that was last moved
    pointed: int | None = None  # a direction of the spectrum, or a place in the kernel matrix
    updates: int = 0  # how many single steps have been passed
    epoch: int | None = None  # on the timeline, if it is not the last
    filled: tuple[str, int] | None = None  # a tab, and the plot that fills it
    asking: str = PROFILER  # the view in the Predict tab
    row: tuple[float | None, ...] = ()  # that the model is asked about; a typical one if empty
    row_of: tuple[str, ...] = ()  # the keys of its inputs
    row_title: str = ""
    first_curve: int = 0  # of the profiler's page
    goal: str = "max"  # or "min", or "hit"
    aim: float | None = None
    bounds: tuple[Bound, ...] = ()
    near_data: bool = True
    side_panel: bool = True
    runs_panel: bool | None = None  # None: if the window is tall enough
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
