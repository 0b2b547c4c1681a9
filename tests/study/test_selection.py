import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import DATA, sample, save_csv

from krr_gui.core.scaling.preparation import Preparing
from krr_gui.study.columns.roles import default_roles
from krr_gui.study.selection import Selection, Split, build_study
from krr_gui.tables.read import read_table
from krr_gui.tables.table import Source, Table


def data_of(source, split=None):
    table = read_table(Source("t", source.encode()) if isinstance(source, str) else Source.file(source))
    return build_study(Selection(table, default_roles(table), split or Split()))


@pytest.mark.parametrize(
    ("header", "row", "roles"),
    [
        (",x,y", "{i},{a},{b}", "label input target"),
        ("sample_id,x,y", "{i}7,{a},{b}", "label input target"),
        ("name,kind,x,y,note", "n{i},k{k},{a},{b},t{i}", "label input input target label"),
        ("day,x,y", "{i},{a},{b}", "input input target"),
        ("a,y", "{i},{b}", "input target"),
        ("x,y,ID", "{a},{b},{i}", "input target label"),
        ("id,kind,passed", "{i},k{k},{yes}", "label input target"),
        ("date,x,y", "442{i:02}.5,{a},{b}", "time input target"),
        ("year,x,y", "16{i:02},{a},{b}", "time input target"),
        ("date of birth,x,y", "1990-{i:02}-15,{a},{b}", "input input target"),
        ("acid,empty,y", "{k},,{b}", "input ignored target"),
    ],
)
def test_default_roles(header, row, roles):
    rows = [row.format(i=i, k=i % 3, yes=("no", "yes")[i % 2], a=i * 0.37 % 1, b=i * 0.61 % 1) for i in range(1, 13)]
    assert data_of("\n".join([header, *rows])).selection.roles == tuple(roles.split())


@given(st.integers(0, 1000), st.floats(0.1, 0.6))
def test_identical_rows_stay_on_one_side(seed, share):
    values = np.random.default_rng(seed).integers(0, 5, (300, 3)).astype(float)
    values[values == 4] = np.nan
    table = Table("t", ("a", "b", "y"), ("number",) * 3, tuple(values.T))
    data = build_study(Selection(table, ("input", "input", "target"), Split("random", share, seed=seed)))
    train, test = ({str(row) for row in values[rows]} for rows in (data.train_rows, data.test_rows))
    usable = np.count_nonzero(~np.isnan(values[:, 2]))
    assert train.isdisjoint(test)
    assert len(data.train_rows) + len(data.test_rows) == usable
    assert len(data.test_rows) / usable == pytest.approx(share, abs=0.03)


def test_preparation_comes_from_the_training_rows():
    data = data_of("x,c,y\n1,p,1\n3,q,2\n,,3\n2,p,\n1,p,5\n100,new,4\n,q,4\n8,q,1\n", Split("first", count=5))
    preparation, _ = data.dataset.prepared(Preparing("none"))
    assert data.dataset.inputs[1].levels == ("", "p", "q")
    assert_allclose(preparation.apply(data.dataset.X_test[:2]), [[100, 0, 0, 0], [5 / 3, 0, 0, 1]])
    assert [note.split(" ", 3)[:3] for note in data.counts] == [
        ["2", "missing", "numbers"],
        ["1", "text", "column"],
        ["1", "missing", "text"],
        ["1", "test", "cell"],
    ]


def test_an_input_that_equals_the_target_is_pointed_out(tmp_path):
    X, y = sample(60)
    assert not data_of(save_csv(tmp_path / "fair.csv", X, y)).notes
    X[:, 1] = y * 1.8 + 32 + X[:, 1] / 100
    assert "“x1” all but equals the target" in data_of(save_csv(tmp_path / "leak.csv", X, y)).notes[0].text
    X[:, 1] = np.exp(y)
    assert "“x1” may be the target on another" in data_of(save_csv(tmp_path / "log.csv", X, y)).notes[0].text


def test_penguins_match_least_squares(report):
    told = report(
        DATA / "penguins.csv", "--target", "BODY mass g", "--split", "none", "--kernel", "linear", "--ridge", 1e-9
    )
    assert told["rows"]["train"] == 342
    assert told["train"]["rmse"] == pytest.approx(284.3935649)
