"""Cells as people write them: times, units, codes and categories."""

import datetime

import numpy as np
import pytest
from cases import matrix, read
from numpy.testing import assert_allclose

from krr_gui.study.columns.roles import default_roles, with_role
from krr_gui.tables.table import Ambiguous

NAN = np.nan


def column(cells, name="a", **reading):
    return read(f"{name}\tb\n" + "".join(f"{cell}\t{row % 7}\n" for row, cell in enumerate(cells)), **reading)


def day(text):
    return (np.datetime64(text, "s") - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Jan-19", "Feb-19"], ["2019-01", "2019-02"]),
        (["January 2019", "Sept. 2020"], ["2019-01", "2020-09"]),
        (["2019 Jan", "2019M02"], ["2019-01", "2019-02"]),
        (["Mär 2019", "Mai 2019", "Okt. 2019", "Jan 2020"], ["2019-03", "2019-05", "2019-10", "2020-01"]),
        (["3 févr. 2019", "14 juillet 2019", "1 août 2019"], ["2019-02-03", "2019-07-14", "2019-08-01"]),
        (["Wed Jan  1 07:00:00 2020", "Fri Jan 10 11:30:00 2020"], ["2020-01-01T07:00", "2020-01-10T11:30"]),
        (["03/2019", "2019/04"], ["2019-03", "2019-04"]),
        (["2010 Q1", "2010Q2", "Q3 2010", "Q4-10", "1Q2011"], ["2010-01", "2010-04", "2010-07", "2010-10", "2011-01"]),
        (["2020-W05", "2021W01"], ["2020-01-27", "2021-01-04"]),
        (["19580329", "20231015"], ["1958-03-29", "2023-10-15"]),
        (["20231015T123000", "20231016 0600"], ["2023-10-15T12:30", "2023-10-16T06:00"]),
        (["2024/03/01 01:05:10 PM GMT+1", "2024/03/02 1:00:00 AM EST"], ["2024-03-01T12:05:10", "2024-03-02T06:00"]),
        (["2024-03-01T10:00:00+05:30", "2024-03-01 10:00-0800"], ["2024-03-01T04:30", "2024-03-01T18:00"]),
        (["2024-03-01T10:00:00.5Z", "2024-07-01 10:00:00 CEST"], ["2024-03-01T10:00", "2024-07-01T08:00"]),
        (["Mon, 4 Mar 2024", "Tuesday, March 5th, 2024"], ["2024-03-04", "2024-03-05"]),
        (["13/01/50", "07/10/88", "01/01/05"], ["1950-01-13", "1988-10-07", "2005-01-01"]),
    ],
)
def test_dates(cells, expected):
    table = column(cells)
    assert table.kinds[0] == "date"
    assert_allclose(matrix(table)[:, 0], [day(each) for each in expected], atol=1e-5, rtol=0)


def test_a_record_may_run_on_past_today():
    years = datetime.date.today().year + np.arange(-3, 4)
    assert_allclose(
        column([f"13/06/{year % 100}" for year in years]).columns[0], [day(f"{year}-06-13") for year in years]
    )


def test_what_only_looks_like_a_date():
    assert column(["20230001", "20230002", "20231399"]).kinds[0] == "number"
    assert column(["201901", "201902"]).kinds[0] == "number"
    assert column(["201901", "201902"], "period").kinds[0] == "date"
    assert column([f"{month}-{number:02}" for month in ("Jan", "Feb") for number in range(1, 29)]).kinds[0] == "text"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["13:48", "7:30"], [13.8, 7.5]),
        (["1:30 PM", "12:15 am", "9 pm"], [13.5, 0.25, 21]),
        (["2:55:12", "26:00:00", "-0:30:00"], [2.92, 26, -0.5]),
        (["18.00.00", "07.30.00", "10.00.00"], [18, 7.5, 10]),
        (["59:30", "1:02:30"], [59.5, 62.5]),
        (["1:30.6", "2:00.0"], [1.51, 2]),
        (["1 day, 2:00:00", "0 days 00:30:00"], [26, 0.5]),
        (["1h 30m", "2h 15min", "PT45M"], [1.5, 2.25, 0.75]),
        (["10.7 kg/m3", "2 kg/m3", "NA"], [10.7, 2, NAN]),
        (["1.5 kg", "2 kg", "900 g"], [1.5, 2, 0.9]),
        (["21,5°C", "-3,25 °C"], [21.5, -3.25]),
        (["1 day", "2 days", "3 weeks", "4 days"], [1, 2, 21, 4]),
        (["27.4 ± 0.3", "5+/-1", "1.25(5)"], [27.4, 5, 1.25]),
        (["27.4 ± 0.3 mm", "3.5 mm ± 0.1 mm"], [27.4, 3.5]),
        ([" $ -   ", " $ 567.00 ", " $ (12.50)"], [0, 567, -12.5]),
        (["<0.25", "0.5", "0.75", "1.5", "< 0.5", ">9"], [0.125, 0.5, 0.75, 1.5, 0.25, 9]),
        (["900", "800", "700", "10k", "600"], [900, 800, 700, NAN, 600]),
    ],
)
def test_numbers_with_more_in_their_cell(cells, expected):
    assert_allclose(matrix(column(cells))[:, 0], expected)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["8h30", "14h15", "9 h 45"], [8.5, 14.25, 9.75]),
        (["3'00\"", "1′30″", "12'00''"], [0.05, 0.025, 0.2]),
        (["USD 1,200.50", "USD 3.25", "USD -4"], [1200.5, 3.25, -4]),
        (["1.5×10^-3", "2 x 10^2", "3.25·10^(−1)"], [1.5e-3, 200, 0.325]),
    ],
)
def test_other_ways_of_writing_amounts(cells, expected):
    assert_allclose(matrix(column(cells))[:, 0], expected)


def test_a_detection_limit_is_reported_and_can_be_undone():
    cells = ["<0.25", "0.5", "0.75", "1.5"]
    (note,) = column(cells).notes
    assert "half the limit" in note.text
    assert note.column == "a"
    assert_allclose(column(cells, **note.undo).columns[0], [NAN, 0.5, 0.75, 1.5])


@pytest.mark.parametrize(
    "levels", [["<50", ">50"], ["1st", "2nd", "3rd"], ["2", "3", "5 or more"], ["18-25", "26-40"], ["50-", "55-"]]
)
def test_classes_with_digits_stay_categories(levels):
    table = column(levels * 6)
    assert table.kinds[0] == "category"
    assert set(table.columns[0]) == set(levels)


MEASURED = np.random.default_rng(0).uniform(5, 40, 40).round(1).tolist()


@pytest.mark.parametrize("code", [-9999, -999.9, -99, 9999, 999.9])
def test_an_unmistakable_code_is_missing_until_it_is_kept(code):
    table = column([code, *MEASURED, code])
    assert_allclose(matrix(table)[:, 0], [NAN, *MEASURED, NAN])
    assert str(code) in table.notes[0].text
    assert table.spelling.codes == {"a": (code,)}
    assert matrix(column([code, *MEASURED, code], **table.notes[0].undo))[0, 0] == code


def test_a_doubtful_code_is_asked_about_unless_several_columns_share_it():
    cells = [-200] * 3 + MEASURED
    with pytest.raises(Ambiguous) as asked:
        matrix(column(cells))
    answers = [matrix(column(cells, **changes))[0, 0] for changes in asked.value.question.answers.values()]
    assert_allclose(answers, [NAN, -200])
    assert np.isnan(matrix(read("a,b\n" + "".join(f"{cell},{cell}\n" for cell in cells)))[:3]).all()


@pytest.mark.parametrize(
    "values", [range(-1, 30), [*range(60, 100), 99, 99], [199, 499, 799, 999, 999], range(-99, 99)]
)
def test_ordinary_values_are_no_codes(values):
    table = column(values)
    assert_allclose(matrix(table)[:, 0], values)
    assert not table.notes


def test_a_huge_value_is_no_code_unless_it_is_a_usual_one():
    assert np.isnan(matrix(column([1e30, *MEASURED]))[0, 0])
    assert matrix(column([1.6e27, *MEASURED]))[0, 0] == 1.6e27


@pytest.mark.parametrize("slip", [23400, 0.0234])
def test_a_slip_is_pointed_out_with_its_row(slip):
    table = column([*MEASURED[:9], slip, *MEASURED[9:]])
    assert table.columns[0][9] == slip
    assert f"“{slip}” in row 10" in table.notes[0].text


def test_whole_numbers_beside_three_decimals_are_asked_about():
    with pytest.raises(Ambiguous):
        matrix(column(["7.715", "507"]))
    assert list(matrix(column(["7.715", "507"], decimal="comma"))[:, 0]) == [7715, 507]
    assert list(matrix(column(["7.715", "507", "2.5"]))[:, 0]) == [7.715, 507, 2.5]
    assert list(matrix(read("a,b\n7.715,1\n507,2\n"))[:, 0]) == [7.715, 507]


def test_text_that_repeats_is_an_input_up_to_the_limit():
    def role(levels, rows):
        return default_roles(column([f"town {row % levels}x" for row in range(rows)]))[0]

    assert [role(51, 102), role(60, 100), role(2000, 4000), role(2001, 4002), role(90, 100)] == [
        *["input"] * 3,
        *["label"] * 2,
    ]


def test_a_category_named_na_can_be_kept_apart_from_blanks():
    cells = ["EU", "NA", "", "EU", "NA", "APAC"]
    table = column(cells)
    assert table.missing_count(0) == 3
    assert list(column(cells, **table.notes[0].undo).columns[0]) == ["EU", "NA", None, "EU", "NA", "APAC"]


@pytest.mark.parametrize(
    ("header", "row", "target"),
    [
        ("y,x", "{a},{b}", "y"),
        ("Response,y,b", "{a},{b},{a}", "Response"),
        ("a,b,c", "{a},{b},1", "b"),
        ("x,y,z,t", "{a},{b},{a},{b}", "t"),
    ],
)
def test_the_default_target(header, row, target):
    table = read("\n".join([header, *(row.format(a=i * 0.37 % 1, b=i * 0.61 % 1) for i in range(1, 13))]))
    assert table.names[default_roles(table).index("target")] == target


def test_an_old_target_does_not_become_an_input():
    assert with_role(("input", "input", "target"), [1], "target") == ("input", "target", "ignored")
