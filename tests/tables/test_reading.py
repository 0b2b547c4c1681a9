import csv
import datetime
import gzip
import io
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import scipy.io
import xlwt
from cases import matrix, read
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from krr_gui import KrrError
from krr_gui.tables import limits
from krr_gui.tables.read import read_table
from krr_gui.tables.table import Ambiguous, Source

NAN = np.nan
VALUES = [[1.5, 20, -3.25], [2.5, 31, 0.5], [0.75, 12, 8], [4.5, 45, 1.25]]


def body(separator=",", before="", after=""):
    return "".join(before + separator.join(map(str, row)) + after + "\n" for row in VALUES)


@settings(max_examples=250)
@given(
    seed=st.integers(0, 10_000),
    separator=st.sampled_from([",", ";", "\t", "|", " ", "   "]),
    decimal_comma=st.booleans(),
    thousands=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    header=st.booleans(),
    above=st.sampled_from(
        ["", "# made on 3 May\n#\n", "Results of run 7\n\n", "A study, by the lab.\nIt took 3 weeks.\n\n"]
    ),
    gap=st.sampled_from(["NA", "n/a", "NaN", "?", "#N/A", "NULL"]),
    blank_rows=st.booleans(),
    words=st.booleans(),
    gzipped=st.booleans(),
)
def test_a_table_in_any_ordinary_form_reads_back_unchanged(
    seed,
    separator,
    decimal_comma,
    thousands,
    quoting,
    line_end,
    encoding,
    header,
    above,
    gap,
    blank_rows,
    words,
    gzipped,
):
    random = np.random.default_rng(seed)
    rows = random.integers(8, 40)
    width = random.integers(2, 7)
    values = (random.normal(size=(rows, width)) * 10.0 ** random.integers(0, 6, width)).round(2)
    values[random.integers(rows), random.integers(width)] = NAN
    names = ["T °C", "größe", "a,b", "x;y", "p_H", "€ spent"][:width]
    kinds = random.choice(["red fox", "Ölbaum", 'the "best"', "a,b"], rows)

    def spelled(value):
        text = f"{value:,.2f}" if thousands else f"{value:.2f}"
        return gap if np.isnan(value) else text.translate(str.maketrans(".,", ",.")) if decimal_comma else text

    cells = [[*map(spelled, row), *[kind] * words] for row, kind in zip(values, kinds, strict=True)]
    lines = []
    for row in [[*names, *["kind"] * words]] * header + cells:
        csv.writer(out := io.StringIO(), delimiter=separator[0], quoting=quoting, lineterminator="").writerow(row)
        lines.append(out.getvalue() if words or not lines else out.getvalue().replace(separator[0], separator))
        lines += [""] * (blank_rows and random.random() < 0.2)
    content = (above + "\n".join(lines) + "\n").replace("\n", line_end).encode(encoding)
    table = read(gzip.compress(content, mtime=0) if gzipped else content)
    assert_array_equal(matrix(table), values)
    assert not header or list(table.names[:width]) == names
    assert not words or list(table.columns[-1]) == list(kinds)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("a, b, c\n" + body(", "), "abc"),
        ("sep=;\na;b;c\n" + body(";"), "abc"),
        ("# a b c\n" + body(" "), "abc"),
        ("Data:  a  b  c\n" + body("  ", "    "), "abc"),
        ("a,b,c\n(kg),m/s,°C\n" + body(), "abc"),
        ("a b c\n--- --- ---\n" + body(" "), "abc"),
        (",Title,,,\n,,,,\n,a,b,c,\n" + body(",", ",", ",") + ",,,,\n", "abc"),
        ("a,b,c\n" + body(",", "", ","), "abc"),
        ("a,b,c\n" + body() + "Source: the lab's notebook\n", "abc"),
        ("a,b,c\n" + body() + "Total,108,6.5\n", "abc"),
        ("a,b,c\n" + body().replace("\n0.75", "\na,b,c\n#9,9,9\n0.75"), "abc"),
        ("a b c\n" + body(" ", "", "  # checked"), "abc"),
        ("Operator,Kim,\nRuns,4,2\n\na,b,c\n" + body(), "abc"),
        ("a,a,\n" + body(), ["a", "a (2)", "Column 3"]),
        ('"two\nlines",b,c\n' + body(), ["two\nlines", "b", "c"]),
        ("400,410,420\n" + body(), ["400", "410", "420"]),
        ("0,1,2\n" + body(), ["0", "1", "2"]),
        (body(), ["Column 1", "Column 2", "Column 3"]),
        ("% made in MATLAB\n% a b c\n" + body(" ").replace("\n0.75", "\n% run 2 of 3\n0.75"), "abc"),
        ("a\tb\tc\n" + body("\t").replace("1.5\t", "1.5\t\t").replace("2.5\t", "2.5\t\t"), "abc"),
        ("2020-01-01,2020-02-01,2020-03-01\n" + body(), ["2020-01-01", "2020-02-01", "2020-03-01"]),
        ("10%,20%,y\n" + body(), ["10%", "20%", "y"]),
        ("Some results\n" + body(" "), ["Column 1", "Column 2", "Column 3"]),
    ],
)
def test_layouts(content, names):
    table = read(content)
    assert table.names == tuple(names)
    assert_array_equal(matrix(table), VALUES)


def test_row_names_from_r():
    table = read('"a" "b"\n"x 1" 1.5 2\n"x 2" 2.5 3\n"x 3" 4 1\n')
    assert table.names == ("Column 1", "a", "b")
    assert list(table.columns[0]) == ["x 1", "x 2", "x 3"]


def test_text_that_looks_like_syntax():
    table = read('name,x\n#1,1.5\n5" pipe,2.5\n"a, b" ,3.5\n#2,#N/A\n')
    assert list(table.columns[0]) == ["#1", '5" pipe', "a, b", "#2"]
    assert_array_equal(table.columns[1], [1.5, 2.5, 3.5, NAN])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1 234,5", "1\u00a0000"], [1234.5, 1000]),
        (["1'234.5", "−2"], [1234.5, -2]),
        (["$1,200.50", "(3.5)"], [1200.5, -3.5]),
        (["12%", "2,5 %"], [0.12, 0.025]),
        (["1.5D+02", "1,5E-1"], [150, 0.15]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["'1.5", "'2'"], [1.5, 2]),
        (["-", "7"], [NAN, 7]),
        (["2.5-", "１２"], [-2.5, 12]),
    ],
)
def test_number_spellings(cells, expected):
    assert_allclose(matrix(read("a\tb\n" + "".join(f"{cell}\t7\n" for cell in cells)))[:, 0], expected)


@pytest.mark.parametrize(
    ("usual", "late", "value"),
    [("2,5", "1.234", 1234), ("2.5", "1,234", 1234), ("2,5", "1,234", 1.234), ("2.5", "NA", NAN)],
)
def test_a_new_spelling_far_down_the_file(usual, late, value):
    assert_array_equal(matrix(read("a;b\n" + f"{usual};1\n" * 900 + f"{late};1\n"))[-2:, 0], [2.5, value])


def test_a_single_column_with_decimal_commas():
    assert_array_equal(matrix(read("x\n1,5\n2,25\n3,5\n")), [[1.5], [2.25], [3.5]])


@pytest.mark.parametrize(
    ("content", "answer", "first"),
    [
        ("a\tb\n1,234\t1\n5,678\t2\n", {"decimal": "point"}, 1234),
        ("a;b\n1.234;1\n567;2\n", {"decimal": "comma"}, 1234),
        ("a,b\n03/04/2026,1\n05/06/2026,2\n", {"dates": "month-first"}, 20516),
        ("0,1\n0.5,0.25\n0.75,1.5\n0.1,0.9\n0.3,0.3\n", {"header": False}, 0),
        ("3,1,2\n0.5,2.25,1.5\n4.75,1.5,2.5\n0.1,0.9,0.2\n", {"header": True}, 0.5),
        ("a,b,c\n1,2,3\n4,5\n7,8,9\n", {"short_rows": True}, 1),
    ],
)
def test_what_is_ambiguous_is_asked(content, answer, first, command, write):
    with pytest.raises(Ambiguous):
        matrix(read(content))
    assert matrix(read(content, **answer))[0, 0] == first
    code, _, err = command("train", write(content))
    assert code == 2
    assert "--" + next(iter(answer)).replace("_", "-") in err


def test_other_columns_settle_an_ambiguity_and_unused_ones_raise_none(report, write):
    assert matrix(read("a;b\n1,234;0,5\n5,678;2\n"))[0, 0] == 1.234
    assert matrix(read("a,b\n03/04/2026,13/04/2026\n"))[0, 0] == 20546
    assert report(write("d,x,y\n03/04/2026,1,2\n05/06/2026,5,3\n"), "--inputs", "x", "--split", "none")["inputs"] == [
        "x"
    ]


@pytest.mark.parametrize(
    "pattern",
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%y", "%m/%d/%Y", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y",
     "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S+00:00", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M"],
)  # fmt: skip
def test_dates_become_days(pattern):
    moments = [datetime.datetime(2026, 4, 3, 18), datetime.datetime(2025, 12, 25, 18)]
    table = read("when;y\n" + "".join(f"{moment.strftime(pattern)};1\n" for moment in moments))
    assert table.kinds == ("date", "number")
    assert_allclose(matrix(table)[:, 0], np.array([20546, 20447]) + 0.75 * ("%M" in pattern))


@pytest.mark.parametrize("header", ["", "a,b\n"])
@pytest.mark.parametrize("row", [0, 4, 2999])
def test_one_stray_word_is_reported_with_its_row(header, row):
    cells = [f"{i % 7}.5,{i % 5}" for i in range(3000)]
    cells[row] = "oops,3"
    table = read(header + "\n".join(cells))
    assert table.kinds == ("number", "number")
    assert len(table) == 3000
    assert np.isnan(table.columns[0][row])
    assert f"“oops” in row {row + 1} (line {row + 1 + bool(header)})" in table.notes[0].text


def test_missing_codes_and_overrides():
    assert_array_equal(
        matrix(read("a;b\n-200,0;1,5\n3;-200\n4;x\n", missing=("-200", "x"))), [[NAN, 1.5], [3, NAN], [4, NAN]]
    )
    assert read("a,b\n1,2\n1,3\n", kinds={"a": "category"}).kinds == ("category", "number")
    assert read("1,2\n3,4\n5,6\n", header=True).names == ("1", "2")
    assert read("9,9\na,b\n1,2\n", skip=1).names == ("a", "b")
    assert read("цена,b\n1,2\n".encode("cp1251"), encoding="cp1251").names == ("цена", "b")


def test_letter_case_does_not_split_a_category():
    table = read("sex,gene,y\n" + "male,Aa,1\nmale,aa,2\nMale,AA,3\nfemale,aa,4\n" * 3)
    assert set(table.columns[0]) == {"male", "female"}
    assert len(set(table.columns[1])) == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("# nothing\n\n", "no rows"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has more cells"),
        ("1,2\n3,4,5\n6,7\n8,9\n", "Line 2 has more cells"),
        ("1 2 3\n4 5\n7 8 9\n1 5 2\n", "Line 2 has 2 cells"),
        ('a,b\n1,"x\n2,y\n3,z\n', "Line 2 has a quotation mark"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "2 names"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a table"),
        (b"PK\x03\x04 not really", "damaged"),
        (gzip.compress(b"1,2\n" * 9999, mtime=0)[:40], "damaged"),
    ],
)
def test_malformed_files_name_the_cause(content, cause):
    with pytest.raises(KrrError, match=cause):
        matrix(read(content))


def saved(save):
    save(out := io.BytesIO())
    return out.getvalue()


def as_xls(out):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for i, row in enumerate([list("abc"), *VALUES]):
        for j, value in enumerate(row):
            sheet.write(i, j, value)
    book.save(out)


def as_mat_73(out):
    with h5py.File(out, "w", userblock_size=512) as file:
        file["D"] = np.transpose(VALUES)
    out.seek(0)
    out.write(b"MATLAB 7.3 MAT-file")


FRAME = pd.DataFrame(VALUES, columns=list("abc"))
WRITERS = {
    "xlsx": lambda out: FRAME.to_excel(out, index=False, startrow=2, startcol=1, engine="openpyxl"),
    "ods": lambda out: FRAME.to_excel(out, index=False, engine="odf"),
    "xls": as_xls,
    "npy": lambda out: np.save(out, np.array(VALUES)),
    "records": lambda out: np.save(out, FRAME.to_records(index=False)),
    "mat": lambda out: scipy.io.savemat(out, {"note": "hello", "D": VALUES}, do_compression=True),
    "mat X and y": lambda out: scipy.io.savemat(out, {"y": np.array(VALUES)[:, 2], "X": np.array(VALUES)[:, :2]}),
    "mat 7.3": as_mat_73,
    "parquet": lambda out: pl.DataFrame(VALUES, orient="row").write_parquet(out),
    "arff": lambda out: out.write(
        ("% c\n@relation r\n" + "".join(f"@attribute {n} real\n" for n in "abc") + "@data\n" + body()).encode()
    ),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_formats(kind):
    assert_array_equal(matrix(read(saved(WRITERS[kind]))), VALUES)


def test_sheets_keep_every_digit_and_can_be_chosen():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name, factor in (("First", 1), ("Second", 2)):
        sheet = book.create_sheet(name)
        sheet.append(["when", "x", "typed"])
        for day in (1, 2, 3):
            sheet.append([datetime.datetime(2026, 4, day), (1.234, 1e-12, 0.123456789012345)[day - 1] * factor, "2,5"])
    content = saved(book.save)
    table = read(content)
    assert (table.reading.sheet, table.kinds[0]) == ("First", "date")
    assert_array_equal(matrix(table), [[20544, 1.234, 2.5], [20545, 1e-12, 2.5], [20546, 0.123456789012345, 2.5]])
    assert matrix(read(content, sheet="second"))[0, 1] == 2.468
    with pytest.raises(KrrError, match="First, Second"):
        read(content, sheet="Third")


def test_arff_kinds():
    table = read(
        "@relation r\n@attribute c {1,2}\n@attribute 'd t' date yyyy-MM-dd\n@attribute "
        "y numeric\n@data\n1,2026-04-03,?\n2,2026-04-04,3\n"
    )
    assert table.kinds == ("category", "date", "number")
    assert table.missing_count(2) == 1


def test_pickles_are_never_opened():
    with pytest.raises(KrrError, match="pickled"):
        read(saved(lambda out: np.save(out, np.array([{}], object))))


def test_input_past_the_limits_is_refused(monkeypatch):
    with pytest.raises(KrrError, match="columns; the limit"):
        read("1," * 100_001)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    with pytest.raises(KrrError, match="cells; the limit"):
        read(saved(book.save))
    monkeypatch.setattr(limits, "MOST_BYTES", 100_000)
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", "0" * 200_000)
    for content in (gzip.compress(b"1,2\n" * 50_000, mtime=0), gzip.compress(b"1,2\n" * 20_000) * 2, bomb.getvalue()):
        with pytest.raises(KrrError, match="once unpacked"):
            read(content)


def test_odd_file_names(write):
    assert read_table(Source.file(write("^a$,b\n1,2\n", "d[1].anything"))).names == ("^a$", "b")


@pytest.mark.parametrize("fault", [IndexError, MemoryError])
def test_our_own_faults_are_not_blamed_on_the_file(fault, monkeypatch):
    def fail(*_):
        raise fault

    monkeypatch.setattr("krr_gui.tables.readers.workbook.find_layout", fail)
    with pytest.raises(fault):
        read(saved(WRITERS["xlsx"]))
