"""The same values give the same predictions, however they arrive."""

import io
import pickle
import runpy

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from reference import sample

import krr_gui
from krr_gui.storage.model_file import load_model
from krr_gui.study.predicting.predictions import cells_of, typed_row, typical_row

A, B = np.random.default_rng(0).normal(size=(2, 120))


@pytest.fixture
def trained(command, write, tmp_path):
    """Trains a straight line on a table, and returns a function from another table to its predictions."""

    def trained(table, *options):
        line = ["--kernel", "linear", "--ridge", 1e-9, "--split", "none", "--out", tmp_path / "m.krr"]
        code, _, err = command("train", write(table), *line, *options)
        assert code == 0, err

        def predict(rows):
            code, out, err = command("predict", tmp_path / "m.krr", write(rows, "new.txt"))
            assert code == 0, err
            return pd.read_csv(io.StringIO(out))["prediction"].to_numpy()

        return predict

    return trained


def test_a_model_reads_numbers_as_its_table_spelled_them(trained, tmp_path):
    predict = trained("km;y\n" + "".join(f"{k}.250;{k},25\n" for k in range(1, 200)))
    assert_allclose(predict("km\n120.000\n"), [120])
    assert_allclose(predict("km\n120.000\n2500.5\n"), [0.12, 2.5005], atol=1e-6)  # the file's own evidence comes first
    model = load_model(tmp_path / "m.krr")
    assert_allclose(model.predict(typed_row(model, ["120.000"])[None]), [120])
    assert_allclose(model.predict(typed_row(model, cells_of(model, typical_row(model)))[None]), [100.25], rtol=1e-3)


def test_a_model_reads_dates_as_its_table_spelled_them(trained):
    days = pd.date_range("2025-01-01", periods=60)
    predict = trained("when,y\n" + "".join(f"{day:%m/%d/%y},{place}\n" for place, day in enumerate(days)))
    assert_allclose(predict("when\n02/03/25\n01/01/45\n"), [33, 7305])
    assert_allclose(predict("WHEN\n20250203\n"), [33])


def test_a_model_keeps_its_units_and_codes(trained):
    rows = [f"{k} kg,{-9999 if k % 9 == 0 else k % 5},{k}\n" for k in range(1, 40)]
    predict = trained("mass,b,y\n" + "".join(rows))
    assert_allclose(predict("mass,b\n500 g,1\n700 g,1\n2,1\n"), [0.5, 0.7, 2], atol=1e-6)
    predict = trained("b,y\n" + "".join(f"{-9999 if k % 9 == 0 else k % 5},{k % 5}\n" for k in range(1, 40)))
    assert predict("b\n-9999\n")[0] == pytest.approx(predict("b,c\n,1\n")[0])


def test_a_sparse_file_need_not_mention_every_input(trained):
    predict = trained(
        "".join(f"{a + b:.2f} 1:{a:.2f} 2:{b:.2f}\n" for a, b in zip(A.round(2), B.round(2), strict=True))
    )
    assert_allclose(predict("0 1:1.5\n0 1:2.25\n"), [1.5, 2.25])


def test_every_row_gives_one_prediction(trained):
    predict = trained("name,a,y\n" + "".join(f"n{k},{a:.2f},{a:.2f}\n" for k, a in enumerate(A)))
    assert_allclose(predict("name,a\nu,1.5\nv,\n,\n# 1,0.5\nTotal,2\n")[[0, 3, 4]], [1.5, 0.5, 2])


def test_pieces_use_evidence_that_comes_late(trained, monkeypatch):
    predict = trained("a,when,y\n" + "".join(f"{2 * k},2025-0{1 + k % 9}-01,{2 * k + k % 9}\n" for k in range(50)))
    rows = "a\twhen\n" + "1.250\t03/04/2025\n" * 3000 + "2,5\t04/13/2025\n"
    whole = predict(rows)
    monkeypatch.setattr("krr_gui.tables.pieces.PIECE_BYTES", 3001)
    assert_allclose(predict(rows), whole)
    assert whole[0] == pytest.approx(1252, abs=0.5)


def test_dataframes_go_by_their_dtypes():
    days = pd.date_range("2024-01-01", periods=120, tz="Europe/Oslo")
    took = pd.to_timedelta(B + 9, unit="h")
    frame = pd.DataFrame({"on": A > 0, "day": days, "took": took, "size": pd.Categorical(np.arange(120) % 3)})
    frame["gaps"] = pd.array([None, *range(119)], "Int64")
    y = 3 * (A > 0) + B + np.array([0, 5, 1])[np.arange(120) % 3]
    model = krr_gui.fit(frame, y, kernel="linear", ridge=1e-9)
    assert_allclose(model.predict(frame), y, atol=1e-5)
    in_polars = pl.DataFrame({name: [None if cell is pd.NA else cell for cell in frame[name]] for name in frame})
    assert_allclose(model.predict(in_polars), y, atol=1e-5)
    assert_allclose(model.predict(frame.astype({"on": float, "size": int}).assign(unused=[[1]] * 120)), y, atol=1e-5)
    assert_allclose(model.predict(frame.iloc[7].iloc[::-1]), y[[7]], atol=1e-5)


def test_a_row_does_not_depend_on_its_neighbours():
    frame = pd.DataFrame({"a": A, "code": np.resize(["01", "1", "NA", "B", None], 120)})
    y = A + np.resize([0, 10, 20, 30, 40], 120)
    model = krr_gui.fit(frame, y, kernel="linear", ridge=1e-9)
    assert_allclose([model.predict(frame[row : row + 1])[0] for row in range(5)], y[:5], atol=1e-5)


def test_masked_sparse_and_numbered():
    X, y = sample(60)
    gappy = np.where(X > 1, np.nan, X)
    expected = krr_gui.fit(gappy, np.where(y > 5, np.nan, y)).predict(gappy)
    masked = np.ma.masked_greater(X, 1)
    assert_allclose(krr_gui.fit(masked, np.ma.masked_greater(y, 5)).predict(masked), expected)
    expected = krr_gui.fit(X, y).predict(X)
    assert_allclose(krr_gui.fit(scipy.sparse.csr_array(X), y).predict(scipy.sparse.csr_matrix(X)), expected)
    for names in ([0, 1, 2], [450, 500, 550]):
        frame = pd.DataFrame(X, columns=names)
        assert_allclose(krr_gui.fit(frame, y).predict(frame[names[::-1]]), expected)


def test_the_script_matches_as_the_app_does_and_a_loaded_model_pickles(tmp_path):
    model = krr_gui.fit(pd.DataFrame({"a_b": A, "city": np.where(B > 0, "New York", "Oslo")}), A + 5 * (B > 0))
    rows = pd.DataFrame({"CITY": ["new  york ", "Oslo"], "A b": [0.0, 1.0]})
    model.save(tmp_path / "m.py")
    model.save(tmp_path / "m.krr")
    predict = runpy.run_path(str(tmp_path / "m.py"))["predict"]
    assert_allclose(predict(rows), model.predict(rows))
    with pytest.raises(ValueError, match="city"):
        predict(rows.rename(columns={"CITY": "town"}))
    assert_allclose(
        pickle.loads(pickle.dumps(krr_gui.load_model(tmp_path / "m.krr"))).interval(rows), model.interval(rows)
    )
