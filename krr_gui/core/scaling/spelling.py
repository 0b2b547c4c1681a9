"""How a table wrote its values. A model remembers it, so that new rows are read as its training rows were."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Spelling:
    """The conventions of one table. The dictionaries are keyed by column name."""

    decimal: str | None = None  # This is "point" or "comma", if the table showed which.
    dates: str | None = None  # This is "day-first" or "month-first".
    missing: tuple[str, ...] = ()  # These are the user's own codes for a missing value, in any column.
    codes: dict[str, tuple[float, ...]] = field(default_factory=dict)  # These codes for a missing value were detected.
    units: dict[str, str] = field(default_factory=dict)
    middles: dict[str, float] = field(default_factory=dict)  # A two-digit year is read as the one nearest to this date.
    aliases: dict[str, str] = field(default_factory=dict)  # A renamed column is called this in its file.

    def keys_of(self, names: Iterable[str]) -> tuple[str, ...]:
        """Return each column's key, which is its name in its file. It survives a rename and a reload."""
        return tuple(self.aliases.get(name, name) for name in names)

    def missing_numbers(self, name: str) -> list[float]:
        own = (code.replace(",", ".") for code in self.missing)
        numbers = [float(code) for code in own if re.fullmatch(r"[-+]?\d+\.?\d*([eE][-+]?\d\d?)?", code)]
        return [*numbers, *self.codes.get(name, ())]

    def renamed(self, old: str, new: str) -> "Spelling":
        def key(name: str) -> str:
            return new if name == old else name

        return replace(
            self,
            codes={key(name): codes for name, codes in self.codes.items()},
            units={key(name): unit for name, unit in self.units.items()},
            middles={key(name): day for name, day in self.middles.items()},
            aliases={key(name): alias for name, alias in ({old: old} | self.aliases).items()},
        )
