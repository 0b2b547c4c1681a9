"""The summary of an opened table: how it was read, what is predicted, and everything that is left out."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from krr_gui.study.columns.roles import why_not_input
from krr_gui.study.columns.structure import has_one_row_each, spectrum_among
from krr_gui.study.selection import Selection, Study, without_target
from krr_gui.tables.notes import Kind, Note
from krr_gui.tables.table import MOST_LEVELS, NUMERIC, Table
from krr_gui.wording import counted, listed, shortened

MOST_OTHER_RESULTS = 8
_BY_CHOICE = "not chosen as an input"
_ENCODINGS = {"ascii": "UTF-8", "utf_8": "UTF-8", "utf_16": "UTF-16", "utf_32": "UTF-32"}
_SEPARATORS = {"spaces": "spaces", "bar": "bars", "comma": "commas", "semicolon": "semicolons", "tab": "tabs"}


@dataclass(frozen=True)
class Line:
    """One sentence of the summary. It is undone by reading the file again with changes, or by using other inputs."""

    kind: Kind
    text: str
    reread: Mapping[str, Any] = field(default_factory=dict)
    inputs: tuple[int, ...] = ()
    subject: str = ""  # This names those inputs in a word or two.
    undo_role: str = ""  # Those inputs have this role now.
    doubtful: tuple[int, ...] = ()  # Undoing the line leaves these inputs out.

    @property
    def is_notable(self) -> bool:
        return self.kind not in ("source", "target")

    @property
    def undo_title(self) -> str:
        if self.kind == "excluded":
            return "Bring them back"
        if self.undo_role:
            return f"Not a {self.undo_role}"
        if self.inputs or self.doubtful:
            return f"Use {self.subject}"
        if "keep" in self.reread:
            return f"Keep {shortened(self.reread['keep'][-1], 16)}"
        titles = {"keep_rows": "Keep those rows", "missing": "Treat as missing"}
        return next((titles.get(name, "Undo") for name in self.reread), "")


def left_out(selection: Selection) -> dict[str, str]:
    """Return each column that is neither the target nor an input, with the reason."""
    table = selection.table
    unused = sorted(selection.columns("label") + selection.columns("ignored"))
    unread = {note.column: note.text for note in table.notes if note.kind == "column left out" and note.column}
    reasons = {table.names[column]: why_not_input(table, column) or _BY_CHOICE for column in unused}
    reasons |= {table.names[column]: "the group" for column in selection.columns("group")}
    return reasons | {name: text for name, text in unread.items() if name not in table.names}


def account_for(selection: Selection, study: Study | None = None) -> list[Line]:
    table = selection.table
    targets = selection.columns("target")
    unused = left_out(selection)
    lines = _how_it_was_read(table)
    lines += [Line("target", f"The target is “{shortened(table.names[target])}”.") for target in targets]
    lines += [
        *_structure(selection),
        *_doubtful_inputs(selection),
        *_columns_left_out(selection, unused),
        *_excluded(selection, study),
    ]
    # What happened to the cells of an unused column matters only if it is why the column is unused.
    notes = [note for note in table.notes if note.kind == "column left out" or note.column not in unused]
    notes += [note for target in targets for note in without_target(table, target)]
    notes += [note for note in study.notes if note.kind != "count"] if study else []
    lines += [_from_note(note, table) for note in notes]
    return sorted(lines, key=lambda line: line.kind != "source")


def _structure(selection: Selection) -> list[Line]:
    meanings = {
        "group": "is the group: its rows stay together, so errors are those for a new one",
        "time": "is the time: rows are predicted only from earlier ones",
    }
    return [
        Line("structure", f"“{shortened(selection.table.names[column])}” {meaning}.", inputs=(column,), undo_role=role)
        for role, meaning in meanings.items()
        for column in selection.columns(role)
    ]


def _doubtful_inputs(selection: Selection) -> list[Line]:
    """Warn of inputs that may be unknown when predicting, as they would make every error look too small."""
    table = selection.table
    inputs = selection.columns("input")
    time = selection.column("time")
    if time is not None and inputs and has_one_row_each(table.numbers(time), []):
        text = "A forecast needs the other inputs to be known ahead."
        return [Line("structure", text, subject="the time alone", doubtful=tuple(inputs))]
    numbers = [column for column in inputs if table.kinds[column] == "number"]
    spectrum = spectrum_among(table, numbers)
    others = tuple(sorted({*numbers} - {*spectrum}))
    if not (spectrum and 0 < len(others) <= MOST_OTHER_RESULTS):
        return []
    text = f"It also learns from {listed([table.names[column] for column in others])}, which a new sample may lack."
    return [Line("suspicious", text, subject="the spectrum alone", doubtful=others)]


def _excluded(selection: Selection, study: Study | None) -> list[Line]:
    own, of_test_file = selection.excluded
    names = [*(str(row + 1) for row in own), *(f"test row {row + 1}" for row in of_test_file)]
    if not names:
        return []
    tested = f", {study.excluded_tests:,} of them from the test rows" if study and study.excluded_tests else ""
    text = f"Excluded {counted(len(names), 'row')} by hand{tested}: {shortened(', '.join(names), 400)}."
    return [Line("excluded", text)]


def _from_note(note: Note, table: Table) -> Line:
    return Line(note.kind, note.text, note.undo if table.source else {})


def _how_it_was_read(table: Table) -> list[Line]:
    reading = table.reading
    if reading.encoding and reading.separator:
        encoding = _ENCODINGS.get(reading.encoding, reading.encoding)
        return [Line("source", f"Read as {encoding} text, with {_SEPARATORS[reading.separator]} between cells.")]
    if len(table.sheets) == 1 and reading.sheet:
        return [Line("source", f"The table is “{shortened(reading.sheet)}”.")]
    return []


def _columns_left_out(selection: Selection, unused: dict[str, str]) -> list[Line]:
    table = selection.table
    by_reason = defaultdict(list)
    lines = []
    for column, name in enumerate(table.names):
        if name in unused and selection.roles[column] != "group":
            by_reason[unused[name]].append(column)
    for reason, columns in by_reason.items():
        usable = [
            each for each in columns if table.kinds[each] in NUMERIC or table.texts(each).n_unique() <= MOST_LEVELS
        ]
        names = listed([table.names[column] for column in columns], most=8)
        lines.append(
            Line(
                "column left out",
                f"Left out {names}: {reason}.",
                inputs=() if reason == "empty" else tuple(usable),
                subject=shortened(table.names[columns[0]], 16) if len(columns) == 1 else f"those {len(columns):,}",
            )
        )
    return lines
