"""Delimited text. We choose the layout that gives a consistent numeric table, and polars does the parsing."""

import csv
import io
import itertools
import re
from contextlib import suppress
from dataclasses import replace

import charset_normalizer
import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.types import KrrError
from krr_gui.tables import limits
from krr_gui.tables.layout.body import Found, rows_left_out, table_body
from krr_gui.tables.layout.finder import Layout, find_layout, usual_width
from krr_gui.tables.layout.values import Row, filled, is_value, is_word, row_cells
from krr_gui.tables.readers.text import comments
from krr_gui.tables.readers.text.delimited_body import Body, blank_lines, parse_body, row_reader
from krr_gui.tables.table import ENCODINGS, SEPARATORS, Cells, Question, Reading, unique_names
from krr_gui.wording import counted

HEAD_LINES = 400
HEAD_BYTES = 30_000
LEAST_LINES = 12
# Spaces and commas also occur inside cells, so they need more evidence.
_PRIOR = {"tab": 1.06, "semicolon": 1.04, "bar": 1.02, "comma": 1.0, "spaces": 0.7}
_GLUED = re.compile(r"[-+\d.,eE]*\d[.]?(?:[;|\t ]+[-+\d.,eE?]+)+")
_PADDING = re.compile(
    r'(?<!\0)\0++(?:(?=[\r\n\t,;|"])|\Z)|(?<=\n)\0+'
)  # instruments fill fields of fixed length with it
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f]")


def read_delimited(data: bytes, reading: Reading, monitor: Monitor, keep_text: bool, lines_skipped: int) -> Cells:
    monitor.progress(0.2, "Finding the layout")
    lines = _head(data, reading.skip or 0)
    if declared := re.fullmatch(r'"?sep=(.)"?', lines[0]):  # Excel's own hint
        lines[0] = ""
        reading = replace(
            reading, separator=reading.separator or {v: k for k, v in SEPARATORS.items()}.get(declared[1])
        )
    name = reading.separator or _choose_separator(
        [line for line in lines[reading.skip or 0 :] if not re.match(comments.SPACED_COMMENT, line)]
    )
    separator = SEPARATORS[name]
    reading = replace(reading, separator=name)
    limits.check_shape(
        1,
        max(line.count(separator) for line in lines) if name != "spaces" else max(len(line.split()) for line in lines),
    )
    comment, layout = _find_table(lines, separator, reading)

    width = max(layout.width, len(layout.header or ()), layout.reach)
    if len(data) * width > limits.MOST_CELLS / 10:
        codes = np.frombuffer(data, np.uint8)
        limits.check_shape(sum(int(np.count_nonzero(codes[part] == 10)) for part in spans(len(codes), 250_000)), width)
    start = 0
    for _ in range(layout.start):
        start = data.find(b"\n", start) + 1 or len(data)
    # Cutting off the top copies the whole file, so the parser skips it instead, unless it could be misread.
    above, start, data = (0, 0, data[start:]) if re.search(rb'["#%/]', data[:start]) else (layout.start, start, data)
    data, commented = comments.without_comments(data, comment, separator, layout, reading.keep_rows)
    if not re.compile(rb"\S").search(data, start):
        raise KrrError("It holds no rows of data.")
    monitor.progress(0.3, "Reading the rows")
    plain, mark = _plain_columns(lines[layout.start :], data, separator, layout, reading, keep_text)
    first_line = layout.start - above + 1 + lines_skipped
    body = parse_body(data, separator, width + 1, first_line, above, plain, mark == "comma", monitor)
    blank = blank_lines(body) if reading.keep_rows else None
    found = table_body(body.columns[:-1], body.lines, layout, reading, filled(body.columns[-1]), blank)
    _check_row_lengths(body, found)
    notes = found.cells.notes
    if commented:
        notes.append(rows_left_out(len(commented), "marked as comments", first_line + commented[0][0], commented[0][1]))
    return replace(found.cells, decimal_seen=mark, rows_skipped=lines_skipped)


def _plain_columns(
    lines: list[str], data: bytes, separator: str, layout: Layout, reading: Reading, keep_text: bool
) -> tuple[list[int], str | None]:
    """The columns that begin with nothing but bare numbers, and their decimal mark, if nothing about it is in doubt."""
    rows = [row for row in _split(lines[:50], separator) if len(row) == layout.width]
    names = unique_names([*(layout.header or reading.names), *[""] * layout.width])
    kinds = {column: reading.kinds.get(names[column]) for column in layout.numeric}
    for mark, sign in (("comma", ","), ("point", r"\.")):
        if reading.decimal not in (None, mark):
            continue
        bare = re.compile(rf"(?:-?\d*{sign}?\d+(?:[eE][-+]?\d+)?)?")
        decimals = re.compile(rf"-?(?:0{sign}\d+|\d+{sign}(?:\d\d?|\d{{4,}}))")
        plain = []
        settled = reading.decimal is not None
        for column, kind in kinds.items():
            cells = [row[column] for row in rows if row[column]]
            if kind not in (None, "number") or not all(map(bare.fullmatch, cells)):
                continue
            marked = sum(sign[-1] in cell for cell in cells)
            decisive = any(map(decimals.fullmatch, cells))
            if 0 < marked < len(cells) and not decisive and not reading.decimal:
                continue  # 7.715 beside 507 may be thousands
            if keep_text and mark == "comma":
                continue  # it is written out again, and must look the same in every piece of the file
            if kind is None and (keep_text or reading.kinds) and (not marked or mark == "comma"):
                continue  # it may hold codes such as 007, which must stay as they are written
            plain.append(column)
            settled = settled or decisive
        if plain and settled:
            grouped = mark == "comma" and (separator == "," or (b"." in data and re.search(rb"\.\d{3}(?!\d)", data)))
            return ([], None) if grouped else (plain, mark)
    return [], None


def as_utf8(data: bytes, reading: Reading) -> tuple[bytes, Reading]:
    if not data:
        raise KrrError("It is empty.")
    candidates = [reading.encoding] if reading.encoding else list(ENCODINGS)
    matches = charset_normalizer.from_bytes(data, cp_isolation=candidates, threshold=10, preemptive_behaviour=False)
    # Its own ranking is made for prose, and takes a table's − or µ for cp1252.
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    text = "" if match is None else str(match)
    padded = "\0" in text
    if padded:
        text = _PADDING.sub("", text)
    if match is None or (padded and _CONTROL.search(text)):
        raise KrrError(f"It is not a table that krr-gui can read, nor text in {', '.join(candidates)}.")
    if padded or match.encoding != "utf_8":
        data = text.encode()
    data = data.removeprefix(b"\xef\xbb\xbf").rstrip(b"\x1a")
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data, replace(reading, encoding=match.encoding)


def _head(data: bytes, skip: int) -> list[str]:
    lines: list[str] = []
    counted_lines = size = 0
    for line in itertools.islice(io.BytesIO(data), skip + 100_000):
        lines.append(line.decode().rstrip("\n"))
        if len(lines) > skip and line.strip(b" \t\n,;") and not line.startswith(b"# "):
            mostly_digits = 3 * len(line.translate(None, b"0123456789")) < 2 * len(line)
            counted_lines = counted_lines + 1
            size = size + len(line) // (1 if mostly_digits else 5)
        if counted_lines >= HEAD_LINES or (size > HEAD_BYTES and counted_lines >= LEAST_LINES):
            break
    if not counted_lines:
        raise KrrError("It holds no rows of data.")
    return lines


def _split(lines: list[str], separator: str) -> list[Row]:
    """One row for each line. A quoted cell that runs over several lines leaves empty rows after its own."""
    rows: list[Row] = []
    while len(rows) < len(lines):
        start = len(rows)
        reader = row_reader(
            [line + "\n" for line in lines[start : start + (8 if lines[start].count('"') % 2 else 1)]], separator
        )
        try:
            row: Row = next(reader, [])
        except csv.Error as error:
            raise KrrError(f"Line {start + 1} cannot be split into cells: {error}.") from None
        if reader.line_num > 1 and row[-1].endswith("\n"):  # the quote never closes
            rows.append(lines[start].split(separator))
        else:
            rows += [[cell.strip() for cell in row], *[[]] * (reader.line_num - 1)]
    return rows


def _choose_separator(lines: list[str]) -> str:
    lines = lines[:40] + lines[40:][-60:]

    def merit(name: str) -> float:
        try:
            rows = [row for row in _split(lines, SEPARATORS[name]) if any(row)]
        except KrrError:
            return 0
        width = usual_width(rows)
        total = 0.0
        first = None
        for index, row in enumerate(rows):
            if len(row) == width:
                digits = [sum(map(str.isdigit, cell)) for cell in row[:40]]
                read = sum(count for count, cell in zip(digits, row, strict=False) if is_value(cell))
                glued = any(_GLUED.fullmatch(cell[:60]) and not is_value(cell) for cell in row[:40])
                total += max(0.05, (read / max(sum(digits), 1)) ** 0.5) * (0.3 if glued else 1)
                first = index if first is None and read else first
        if first:
            total *= {0: 1.3, 1: 0.9 if width > 2 else 0.6}.get(abs(len(rows[first - 1]) - width), 0.8)
        return total * (_PRIOR[name] if width > 1 else 0.5)

    present = [name for name, separator in SEPARATORS.items() if any(separator in line for line in lines)]
    if "tab" in present and "spaces" not in present:  # tabs may be there only to align
        present.append("spaces")
    absent = [name for name in ("tab", "bar") if name not in present]  # stands for a single column
    return max(present + absent[:1], key=merit)


def _find_table(lines: list[str], separator: str, reading: Reading) -> tuple[str, Layout]:
    """The pattern that starts a comment, and the layout."""
    if reading.header and reading.skip is not None and re.match(comments.ANY_COMMENT, lines[reading.skip]):
        with suppress(KrrError):  # the header that was asked for may be in that comment
            comment, layout = _find_table(lines, separator, replace(reading, header=None))
            if layout.header and layout.top == reading.skip:
                return comment, layout
    for comment in (comments.ANY_COMMENT, comments.SPACED_COMMENT):
        rows = _split(comments.blanked(lines, comment, separator), separator)
        if not any(map(any, rows)):
            continue
        layout = find_layout(rows, reading)
        if 0 in layout.numeric:
            break
    if not any(map(any, rows)):
        raise KrrError("It holds no rows of data.")
    for index in range(max(reading.skip or 0, layout.start - 4), layout.start):
        if separator != " " and re.match(comment, lines[index]):
            (names,) = _split([lines[index]], separator)
            if len(names) == layout.width > 1 and comments.starts_with_a_name(names, lines[index - 1] if index else ""):
                rows[index] = names
                layout = find_layout(rows, reading)
                break
    if layout.header:  # rows that look like comments may come first
        for index in range(layout.start - 1, layout.top, -1):
            if any(rows[index]):
                break
            if re.match(comment, lines[index]) and comments.is_row(lines[index], separator, layout):
                layout = replace(layout, start=index)
    header = layout.header
    if header is None:
        above = lines[layout.start - 1] if layout.start else ""
        if reading.header is not False and re.match(comments.ANY_COMMENT, above):  # as numpy.savetxt writes it
            (names,) = _split([above.lstrip(" #%/").rstrip(" ")], separator)
            if len(names) == layout.width > 1 and not any(map(is_value, names)):
                return comment, replace(layout, header=names, top=layout.start - 1)
        return comment, layout
    if separator == " " and len(header) > layout.width:
        header = header[1:] if header[0].endswith(":") else re.split(r"\s{2,}|\t", lines[layout.top].strip())
    body = [row for row in rows[layout.start :] if len(row) == layout.width]
    if len(header) == layout.width - 1 and any(row[-1] for row in body):  # R leaves out the name of its row names
        first_cells = [row[0] for row in body]
        if len(set(first_cells)) == len(body) and all(cell.isdigit() or is_word(cell) for cell in first_cells):
            header = ["", *header]
    if separator == " " and len(header) != layout.width:
        return comment, replace(layout, header=None, top=layout.start)
    if len(header) < layout.width and any(any(row[len(header) :]) for row in body) and reading.header is None:
        raise KrrError(
            f"The header in line {layout.top + 1} has {counted(len(header), 'name')}, "
            f"but the rows have {layout.width} cells. Is the separator also used inside numbers or names?"
        )
    return comment, replace(layout, header=header)


def _check_row_lengths(body: Body, found: Found) -> None:
    """A row with a cell too many or too few may have its values under the wrong columns."""
    columns = body.columns
    numbers = body.lines
    cells = found.cells
    in_body = found.records
    for row in np.flatnonzero(filled(columns[-1]) & in_body)[:1000].tolist():
        if row_cells(columns[-1:], row)[0]:
            raise KrrError(
                f"Line {numbers[row]} has more cells than the table's {counted(len(columns) - 1, 'column')}."
            )
    last = max((index for index in found.columns if columns[index].null_count() < len(numbers)), default=0)
    suspects = np.flatnonzero(columns[last].is_null().to_numpy() & in_body)
    if cells.reading.short_rows or not len(suspects):
        return
    lines = body.written(suspects)
    counts = lines.str.replace_all('"[^"]*"', "").str.count_matches(body.separator, literal=True).to_numpy() + 1
    short = (counts <= last) & (lines.str.count_matches('"', literal=True).to_numpy() % 2 == 0)
    if short.any():
        text = (
            f"Line {numbers[suspects][short][0]} has {counted(counts[short][0], 'cell')} where the table has "
            f"{last + 1} columns, so its values may be in the wrong ones."
        )
        cells.questions.append(Question(text, {"Only the last cells are missing": {"short_rows": True}}))
