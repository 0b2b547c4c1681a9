"""Comments in delimited text, and the rows and headers that only look like them."""

import re

from krr_gui.tables.layout.finder import Layout
from krr_gui.tables.layout.values import Row, is_value, is_word
from krr_gui.tables.readers.text.delimited_body import row_reader
from krr_gui.tables.table import SPREADSHEET_ERRORS

_OTHER = r"%(?![^\s%])|//"  # as MATLAB and C write them
_ERRORS = "|".join(re.escape(error[1:]) for error in SPREADSHEET_ERRORS)
ANY_COMMENT = rf"[ \t]*(?:{_OTHER}|#(?!(?i:{_ERRORS})(?![a-z])))"
SPACED_COMMENT = rf"[ \t]*(?:{_OTHER}|#(?![^\s#]))"  # leaves labels such as #12 alone
TRAILING_COMMENT = re.compile(r'(?m)(?<=\d)[ \t]+# (?![^\n]*[,;|\t] ?[-\d])[^"\n]*$')  # with no more values after it
_COUNT = re.compile(r"#$|# ?(?:of .*|.*[^sui\W]s)$", re.IGNORECASE)  # "#", "# of rooms", "# rooms"


def starts_with_a_name(names: Row, line_above: str) -> bool:
    """Whether the sign that starts this header is part of a name, as in "% fat", and marks no comment."""
    sign = names[0][:1]
    if any(map(is_value, names)) or sign not in ("%", "#"):
        return False
    if any(name.startswith(sign) for name in names[1:]):
        return True
    return not line_above.startswith(sign) and (sign == "%" or _COUNT.match(names[0]) is not None)


def is_row(line: str, separator: str, layout: Layout) -> bool:
    """Whether a line that starts like a comment has the shape of the table's rows."""
    if layout.width < 2 or line.count('"') % 2 or len(line) > 100_000:
        return False
    cells = [cell.strip() for cell in next(row_reader([line], separator), [])]
    return len(cells) == layout.width and not any(is_word(cells[i]) for i in layout.numeric if i)


def _pattern(comment: str, separator: str, has_quotes: bool) -> str:
    """A comment line, or a quoted cell of several lines, since a line within one of those is no comment."""
    edge = f"[\n{separator}]"
    cell = f'|"(?<={edge}")(?:[^"\n]++|"")*+\n(?:[^"]++|"")*+"(?={edge}|$)'
    return f"\n{comment}.*{cell if has_quotes else ''}"


def blanked(lines: list[str], comment: str, separator: str) -> list[str]:
    text = "\n" + "\n".join(lines)
    text = re.sub(
        _pattern(comment, separator, '"' in text), lambda found: found[0] if found[0][0] == '"' else "\n", text
    )
    return [TRAILING_COMMENT.sub("", line) for line in text[1:].split("\n")]


def without_comments(
    data: bytes, comment: str, separator: str, layout: Layout, keep_rows: bool
) -> tuple[bytes, list[tuple[int, str]]]:
    """Comment lines become empty, so that line numbers hold. Also gives the rows among them, by line from 0."""
    if not (b"#" in data or b"%" in data or (b"/" in data and b"//" in data)):  # single bytes are found fastest
        return data, []
    data = b"\n" + data
    rows: list[tuple[int, str]] = []
    line = position = 0

    def replacement(match: re.Match[bytes]) -> bytes:
        nonlocal line, position
        if match[0].startswith(b'"'):
            return match[0]
        text = match[0][1:].decode()
        if not is_row(text, separator, layout):
            return b"\n"
        if keep_rows:
            return match[0]
        line = line + match.string.count(b"\n", position, match.start())
        position = match.start()
        rows.append((line, text))
        return b"\n"

    data = re.sub(_pattern(comment, separator, b'"' in data).encode(), replacement, data)[1:]
    if b" # " in data or b"\t# " in data:
        data = re.sub(TRAILING_COMMENT.pattern.encode(), b"", data)
    return data, rows
