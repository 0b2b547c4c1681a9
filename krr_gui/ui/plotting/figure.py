"""What a plot shows, apart from how it is drawn. The same figure goes to the screen, a file or the report.

Colours are the names of `Look` fields.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from krr_gui.core.types import Floats

Range = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    name: str = ""
    log: bool = False
    range: Range | None = None
    names: Sequence[str] | None = None  # for the positions 0, 1, 2…
    dates: bool = False
    whole: bool = False  # ticks only at whole numbers


@dataclass(frozen=True, eq=False)
class Line:
    x: Floats
    y: Floats  # NaN breaks the line
    colour: str
    legend: str = ""
    width: float = 2.0
    dash: int = 0
    opacity: float = 1.0
    frames: bool = True  # whether the axes make room for it


@dataclass(frozen=True, eq=False)
class Points:
    x: Floats
    y: Floats
    colour: str
    legend: str = ""
    describe: Callable[[int], str] | None = None
    choose: Callable[[list[int], bool], object] | None = None  # these points, and whether to add them to the others
    style: str = "dot"  # or "stem" (from zero), "bar" (sideways from zero), "mark", "ring", "star" or "diamond"
    values: Floats | None = None  # fills each dot from the colours of the figure's `Field`


@dataclass(frozen=True, eq=False)
class Band:
    x: Floats
    low: Floats
    high: Floats
    colour: str
    legend: str = ""
    opacity: float = 0.15
    frames: bool = False


@dataclass(frozen=True, eq=False)
class Field:
    """values[i, j] at (x[i], y[j]), which are evenly spaced on their axes."""

    x: Floats
    y: Floats
    values: Floats
    scale: Axis
    describe: Callable[[int, int], str] | None = None
    choose: Callable[[int, int], object] | None = None


@dataclass(frozen=True)
class Note:
    """Text along the top or bottom edge. With `x`, it labels a vertical line; with `y` too, a point."""

    text: str
    x: float | None = None
    y: float | None = None
    right: bool = False
    centred: bool = False  # on its point
    colour: str = "muted"


Layer = Line | Points | Band | Field | Note


@dataclass(frozen=True, eq=False)
class Figure:
    title: str
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    layers: Sequence[Layer] = ()
    message: str = ""  # shown when there is nothing to draw
    square: bool = False  # with one range on both axes


def padded(low: float, high: float, share: float = 0.06) -> Range:
    margin = share * (high - low) or 0.1 * abs(high) or 1.0
    return low - margin, high + margin
