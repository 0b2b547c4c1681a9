"""What the figures of several tabs share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from krr_gui.core.types import Floats
from krr_gui.session.chosen_rows import ChosenRows, RowChoice
from krr_gui.session.workspace import Workspace
from krr_gui.study.selection import Study
from krr_gui.ui.plotting.figure import Axis, Figure, Layer, Points, padded
from krr_gui.wording import number

MOST_NAMED_BARS = 12
Made = TypeVar("Made")


class Memo:
    """Gives the same object for the same arguments, so that a plot whose numbers stand still is not drawn again."""

    def __init__(self) -> None:
        self._last: dict[object, tuple[object, Any]] = {}

    def __call__(self, make: Callable[..., Made], *arguments: object, **named: object) -> Made:
        if make not in self._last or self._last[make][0] != (arguments, named):
            self._last[make] = (arguments, named), make(*arguments, **named)
        made: Made = self._last[make][1]
        return made


@dataclass(frozen=True)
class Rows:
    """How a plot's points name their rows, and which rows are highlighted."""

    study: Study
    chosen: tuple[RowChoice, ...] = ()
    pick: Callable[[list[RowChoice], bool], object] = lambda rows, add: None

    @classmethod
    def of(cls, chosen: ChosenRows, workspace: Workspace, study: Study) -> "Rows":
        is_open = workspace.study and workspace.study.fingerprint == study.fingerprint
        return cls(study, chosen.rows, chosen.pick) if is_open else cls(study)

    def points(
        self,
        x: Floats,
        y: Floats,
        test: bool,
        detail: Callable[[int], str],
        *,
        style: str = "dot",
        values: Floats | None = None,
        validated: bool = False,
    ) -> list[Layer]:
        def describe(index: int) -> str:
            return f"{self.study.row_name(index, test)}\n{detail(index)}"

        def choose(places: list[int], add: bool) -> None:
            self.pick([RowChoice(place, test) for place in places], add)

        part = "test" if test else "validation" if validated else "train"
        layers: list[Layer] = []
        if len(x):
            name = part if style == "dot" else ""
            layers.append(Points(x, y, part, name, describe=describe, choose=choose, style=style, values=values))
        if places := [row.place for row in self.chosen if row.test == test and row.place < len(x)]:
            layers.append(Points(x[places], y[places], "text", style="ring"))
        return layers


def named_bars(title: str, names: Sequence[str], values: Floats, measure: str) -> Figure:
    """One bar for each name: labelled if there are few, and named on hover in any case."""

    def describe(index: int) -> str:
        return f"{names[index]}\n{number(values[index])}"

    places = np.arange(float(len(names)))
    if len(names) <= MOST_NAMED_BARS:
        up = Axis(range=(-0.6, len(names) - 0.4), names=list(names)[::-1])
        return Figure(title, Axis(measure), up, [Points(values, places[::-1], "train", describe=describe, style="bar")])
    across = Axis("Input (point at one for its name)", range=padded(0.5, len(names) + 0.5, 0.01), whole=True)
    return Figure(title, across, Axis(measure), [Points(places + 1, values, "train", describe=describe, style="stem")])


def outcome(actual: Floats, predicted: Floats, index: int) -> str:
    return f"actual {number(actual[index])}, predicted {number(predicted[index])}"
