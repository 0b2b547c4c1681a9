"""Headers of several rows: groups above the names, and units or descriptions beneath them."""

import itertools
import re

from krr_gui.tables.layout.values import Row

_SYMBOL = (
    r"(?:[kcmdnpuµμhMG]?(?:m|g|s|l|L|Pa|Hz|W|Wh|Ah|Nm|V|A|N|J|K|M|mol|bar|Ω|S|eV|cal|B)"
    r"|[°º] ?[CFK]?|C|F|h|[%‰$€£¥]|USD|EUR"
    r"|(?i:deg(?:rees?)? ?[CFK]?|celsius|kelvin|min(?:ute)?s?|sec(?:ond)?s?|hrs?|hours?|days?"
    r"|weeks?|months?|yrs?|years?|gal|ha|percent|pct"
    r"|pp[mbt]|psi|atm|torr|mmHg|rpm|mph|kph|dB|rad|ohms?|volts?|amps?|watts?|met(?:er|re)s?|in|inch(?:es)?"
    r"|ft|lbs?|oz|wt|vol|RH|NTU|a\.u\.|unitless|none))(?:\^?[-−⁻]?[1-3¹²³])?"
)
_UNIT = re.compile(rf"[(\[].*[)\]]|{_SYMBOL}(?:(?: ?[/*·.] ?| ){_SYMBOL}){{0,3}}|\w{{1,5}}/\w{{1,4}}")
# What loggers and databases write under a name: how it was sampled, or its type.
_CODE = re.compile(r"TS|RN|Avg|Smp|Tot|Min|Max|Std|WVc|TM[xn]|(?:float|int)\d*|double|integer|numeric|string")
_PLAINLY_A_UNIT = re.compile(r"[(\[/%°º²³µμ]")


def is_units(row: Row) -> bool:
    cells = [cell for cell in row[:200] if cell.strip("-–")]
    units = [cell for cell in cells if _UNIT.fullmatch(cell) or _CODE.fullmatch(cell)]
    if 2 * len(units) == len(cells):
        return any(map(_PLAINLY_A_UNIT.search, units))
    return 2 * len(units) > len(cells)


def _is_import_ids(row: Row) -> bool:
    """The third header row of a survey export, under the wording of the questions."""
    return any(row) and all(cell.startswith("{") and cell.endswith("}") for cell in row if cell)


def _names_each(row: Row, used: list[int]) -> bool:
    names = [row[i] for i in used if i < len(row)]
    return all(names) and len(set(names)) == len(names)


def annotates(row: Row, above: Row, used: list[int]) -> bool:
    """Whether `row` only says more about the columns that `above` names."""
    own = ["" if cell == name else cell for cell, name in zip(row, above, strict=False)]  # merged downwards
    cells = [cell for cell in own if cell]
    if is_units(own) or _is_import_ids(own):
        return is_units(above) or sum(map(bool, above)) >= len(cells)
    if not _names_each(above, used):
        return False
    wordy = sum(cell.endswith("?") or cell.count(" ") >= 2 for cell in cells)
    described = len(used) > 2 and 2 * wordy > len(cells) and not any(" " in name for name in above)
    return described or (len(used) > 2 and not _names_each(own, used))


def names_row(stack: list[Row], used: list[int]) -> int:
    """Which of these adjacent rows of words holds the names."""
    index = len(stack) - 1
    if index >= 2 and _is_import_ids(stack[index]):
        return index - 2
    while index and annotates(stack[index], stack[index - 1], used):
        index -= 1
    return index


def with_groups(names: Row, above: Row, used: list[int]) -> Row | None:
    """The names joined to the groups above them, or None if that row is a title."""
    if len(above) != len(names) or not any(above):
        return None
    if len({cell for cell in above if cell}) == 1 and above[min(used[0], len(above) - 1)]:
        return None
    merged = any(left and left == right for left, right in itertools.pairwise(above))
    if not merged and _names_each(names, used[1:]):
        return None
    joined = []
    group = ""
    for upper, lower in zip(above, names, strict=True):
        group = upper or (group if lower and not merged else "")  # saved as text, a group stands over its first column
        joined.append(lower if group == lower else f"{group} {lower}".strip())
    return joined
