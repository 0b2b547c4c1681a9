import datetime
import io
import struct
import zipfile

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from openpyxl.chart import BarChart, Reference

from krr_gui import KrrError
from krr_gui.core.monitor import UNWATCHED
from krr_gui.tables.read import read_table
from krr_gui.tables.readers.text.delimited import read_delimited
from krr_gui.tables.readers.workbook import read_workbook
from krr_gui.tables.table import Reading, Source

VALUES = np.random.default_rng(0).uniform(1, 60, (12, 3)).round(2)
ROWS = VALUES.tolist()
NAMED = [[f"S{i}", *row] for i, row in enumerate(ROWS)]
HEADER = ["a", "b", "y"]


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def workbook(rows, merged=(), change=lambda book: None):
    book = openpyxl.Workbook()
    book.active.title = "Trial"
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    for cells in merged:
        book.active.merge_cells(cells)
    change(book)
    book.save(out := io.BytesIO())
    return out.getvalue()


def read(content, **reading):
    return read_table(Source("t", content.encode() if isinstance(content, str) else content), Reading(**reading))


def matrix(table):
    table.require_settled(list(range(len(table.names))))
    return np.column_stack([values for values in table.columns if isinstance(values, np.ndarray)])


def notes(table, kind):
    return [note for note in table.notes if note.kind == kind]


@settings(max_examples=250, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 10_000),
    form=st.sampled_from([",", ";", "\t", "|", "xlsx"]),
    named=st.booleans(),
    title=st.sampled_from([[], [["Run 7"]], [["Drying trial"], []], [["Operator", "Kim"], []]]),
    units=st.booleans(),
    totals=st.sampled_from(["", "labelled", "sums", "means"]),
    gap=st.booleans(),
    below=st.sampled_from(
        [
            [],
            [[], ["Source: the lab"]],
            [[], ["Results"], ["", 1, 2, 3, 4, 5, 6], ["A", 0.1, 0.2, 0.3, 0.4, 0.5, 0.6]],
            [[], ["term", "estimate", "error"], ["slope", 1.5, 0.25], ["offset", 2.5, 0.75]],
            [[], ["slope", 1.5], ["offset", 2.5]],
        ]
    ),
    side=st.sampled_from([None, 0, 1, 4]),
    padded=st.booleans(),
)
def test_untidy_forms_in_any_combination(seed, form, named, title, units, totals, gap, below, side, padded):
    random = np.random.default_rng(seed)
    values = random.uniform(1, 90, (random.integers(12, 40), random.integers(3, 6))).round(2)
    names = ["sample"] * named + ["load", "heat", "flow", "size", "gain"][: values.shape[1]]
    head = [names] + [[""] * named + ["bar", "°C", "m/s", "mm", "%"][: values.shape[1]]] * units
    body = [[f"S{i}"] * named + row for i, row in enumerate(values.tolist())]
    summary = {
        "": [],
        "labelled": [
            [label, *how(values, axis=0).round(3).tolist()[1 - named :]]
            for label, how in (("Min", np.min), ("Mean", np.mean), ("Std. dev.", np.std))
        ],
        "sums": [[""] * named + values.sum(axis=0).round(2).tolist()],
        "means": [[""] * named + values.mean(axis=0).round(3).tolist()],
    }[totals]
    rows = head + body + [[]] * gap + summary
    if side is not None:
        for offset, cells in enumerate([["statistic", "value"], ["mean", 30.5], ["sd", 5.25]], side):
            rows[offset] = [*rows[offset], "", *cells]
    rows = title + rows + below
    if padded:
        rows = [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]
    content = workbook(rows) if form == "xlsx" else text(rows, form)
    table = read(content)
    assert table.names == tuple(names)
    assert_array_equal(matrix(table), values)
    assert bool(notes(table, "rows left out")) == bool(summary or below)
    assert bool(notes(table, "column left out")) == (side is not None)
    assert bool(notes(table, "source")) == bool(title or units)
    kept = read(content, keep_rows=True)
    assert kept.names == table.names
    assert len(kept) >= len(body + summary) + sum(map(any, below))


@pytest.mark.parametrize("label", ["Total", "Avg.", "Std. dev.", "Mittelwert", "Écart-type", "合计", "Grand Total:"])
def test_labelled_summaries(label):
    table = read(text([["id", *HEADER], *NAMED, [label, 1, 2, 3], ["n", 12, 12, 12]]))
    assert_array_equal(matrix(table), VALUES)
    (note,) = notes(table, "rows left out")
    assert "2 lines" in note.text
    assert "line 14" in note.text
    assert note.undo == {"keep_rows": True}


@pytest.mark.parametrize("label", ["Subtotal", "North total", "Summe"])
def test_subtotals(label):
    first, second, both = (part.sum(axis=0).round(2) for part in (VALUES[:5], VALUES[5:], VALUES))
    rows = [["id", *HEADER], *NAMED[:5], [label, *first], *NAMED[5:], [label, *second], ["All", *both]]
    assert_array_equal(matrix(read(text(rows))), VALUES)


@pytest.mark.parametrize("name", ["Max", "SD", "N", "Total Recall", "Mean Girls"])
def test_a_name_that_sounds_like_a_summary_is_a_row(name):
    rows = [["id", *HEADER], *NAMED, [name, 4.5, 6.5, 7.5]]
    assert len(read(text(rows))) == len(read(text([*rows, ["Total", 1, 2, 3]]))) == 13


def test_other_real_rows_stay():
    corners = [[a, b, 10 + a + 2 * b] for a in (-1, 1) for b in (-1, 1)] * 2
    assert len(read(text([HEADER, *corners, [0, 0, 10]]))) == 9
    grades = [[grade, *row] for grade, row in zip(["good", "poor", "average"] * 4, ROWS, strict=True)]
    assert len(read(text([["grade", *HEADER], *grades]))) == 12
    assert len(read(text([HEADER, *ROWS[:6], [], ["oops", 1, 2], *ROWS[6:]]))) == 13
    assert len(read(text([HEADER, ["Run 1"], *ROWS[:6], [], ["Run 2"], *ROWS[6:], [], HEADER, *ROWS]))) == 24
    assert read(text([["a", "", "b", "y"], *([a, "", b, y] for a, b, y in ROWS)])).names == tuple(HEADER)


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("a,b,y\nbar,°C,%\n", HEADER),
        ("a,b,y\n,kg,\n", HEADER),
        ("a,b,y\nmg/L,mol m-3,widgets\n", HEADER),
        ('"TOA5","mast","CR1000","1"\na,b,y\n"m/s","%","Deg C"\n"Avg","Smp","Avg"\n', HEADER),
        ('a,b,y\nAge,How long?,Pay\n"{""ImportId"":""1""}","{""ImportId"":""2""}","{""ImportId"":""3""}"\n', HEADER),
        ("Lamp 2\0\0\0\na,b,y\n", HEADER),
        ("Operator,Kim,Lab\na,b,y\n", HEADER),
        ("# a,b,y\n", HEADER),
        ("% fat,b,y\n", ["% fat", "b", "y"]),
        ("Trial\n# of eggs,b,y\n-,kg,m\n", ["# of eggs", "b", "y"]),
        ("#,b,y\n", ["#", "b", "y"]),
        ("Inlet,,Yield\nTemp,Flow,\n", ["Inlet Temp", "Inlet Flow", "Yield"]),
    ],
)
def test_headers(head, names):
    table = read(head + text(ROWS))
    assert table.names == tuple(names)
    assert_array_equal(matrix(table), VALUES)
    assert read(head + text(ROWS), skip=table.reading.skip, header=True).names == table.names


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ("u,1.5,1\nv,,\n# 1,0.5,1\nw,0.1,2\n", 4),
        ("v,NA,NA\nw,x,z\nu,1.5,1\n", 3),
        ("# 1,0.5,1\n,,\nu,1.5,1\n\n,,\n# a remark\nname,a,b\nTotal,2,2\n,,\n\n", 6),
        ("u,,\nv,,\n", 2),
    ],
)
def test_every_line_can_be_kept(lines, count):
    table = read("name,a,b\n" + lines, keep_rows=True, kinds={"a": "number", "b": "number"})
    assert (table.names, len(table)) == (("name", "a", "b"), count)


def test_years_name_columns_whose_values_are_as_large():
    table = read("country,2000,2001,2002,2003,2004\nA,0,0,5,0,9\nB,4100,1200,2300,90,3000\nC,7,2500,0,4000,1\n")
    assert table.names == ("country", "2000", "2001", "2002", "2003", "2004")
    assert len(table) == 3


def test_a_line_within_a_quoted_cell_is_no_comment():
    table = read('note,a,y\n"x\n# one ""b""",1,2\n# a real comment\n"y\n% two",3,4\nz,5,7\n')
    assert list(table.columns[0]) == ['x\n# one "b"', "y\n% two", "z"]
    assert list(table.columns[2]) == [2, 4, 7]


def test_a_row_in_a_comment_is_accounted_for():
    (note,) = notes(read(text([HEADER, *ROWS[:3], ["# 1", 2, 3], *ROWS[3:]])), "rows left out")
    assert "line 5" in note.text


@pytest.mark.parametrize(
    ("reading", "early"),
    [(Reading(), [False, True, True]), (Reading(kinds=dict.fromkeys(HEADER, "number"), decimal="point"), [True] * 3)],
)
def test_which_columns_are_parsed_early(reading, early):
    cells = read_delimited(b"a\tb\ty\n7.715\t0.5\t1\n507\t2.25\t2\n", reading, UNWATCHED, False, 0)
    assert [column.dtype.is_float() for column in cells.columns] == early


def test_merged_cells():
    head = [["", "Trial"], ["", "Oven", "Inlet", "", "Yield"], ["", "", "Temp", "Flow"]]
    body = [["", {0: 150, 6: 180}.get(i, ""), *row] for i, row in enumerate(ROWS)]
    table = read(workbook(head + body, ["B1:E1", "B2:B3", "C2:D2", "E2:E3", "B4:B9", "B10:B15"]))
    assert table.names == ("Oven", "Inlet Temp", "Inlet Flow", "Yield")
    assert_array_equal(matrix(table), np.c_[np.repeat([150, 180], 6), VALUES])


@pytest.mark.parametrize(
    ("name", "state", "count"), [("Rates", "hidden", 90), ("Contents", "visible", 90), ("A", "visible", 4)]
)
def test_the_sheet_with_the_data_is_chosen(name, state, count):
    def add_sheets(book):
        other = book.create_sheet(name, 0)
        other.sheet_state = state
        for number in range(count):
            other.append([f"Table {number}", number, 2 * number])
        chart = BarChart()
        chart.add_data(Reference(book["Trial"], 1, 1, 1, 5))
        book.create_chartsheet("Chart", 0).add_chart(chart)

    table = read(workbook([HEADER, *ROWS], change=add_sheets))
    assert_array_equal(matrix(table), VALUES)
    assert "“Trial”" in notes(table, "source")[0].text


def test_formulas_without_values_are_named():
    table = read(workbook([HEADER, *([a, b, "=1+2"] for a, b, _ in ROWS)]))
    assert "12 cells whose formula" in notes(table, "unreadable")[0].text
    with pytest.raises(KrrError, match="formula"):
        read(workbook([HEADER, *[["=1+2"] * 3] * 5]))
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, (a, b, _) in enumerate(ROWS):
            sheet.write_row(number, 0, [a, b, "=1+2"])
    assert any("formula" in note.text for note in read(out.getvalue()).notes)


def test_times_and_durations_arrive_as_text():
    rows = [[datetime.time(9, 5), datetime.timedelta(hours=hours, seconds=7), 1.5] for hours in (1, 30)]
    cells = read_workbook(workbook([HEADER, *rows]), Reading(), UNWATCHED)
    assert [column.to_list() for column in cells.columns[:2]] == [["09:05:00"] * 2, ["1:00:07", "30:00:07"]]


def test_size_records_that_lie():
    with zipfile.ZipFile(out := io.BytesIO(workbook([HEADER, *ROWS])), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet9.xml", " " * 9_000_000)
    content = out.getvalue().replace(struct.pack("<I", 9_000_000), struct.pack("<I", 100))
    with pytest.raises(KrrError, match="once unpacked"):
        read(content)
