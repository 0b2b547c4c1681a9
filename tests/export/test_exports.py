import csv
import io
import runpy
import subprocess
import sys
from datetime import datetime

import numpy as np
import onnx
import onnxruntime
import openpyxl
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import DATA, KERNEL_CASES

import krr_gui
from krr_gui.core.monitor import UNWATCHED
from krr_gui.export.spreadsheets import save_table
from krr_gui.tables.pieces import read_pieces
from krr_gui.tables.table import Reading

PENGUINS = DATA / "penguins.csv"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def run_onnx(path, **inputs):
    onnx.checker.check_model(path, full_check=True)
    (predicted,) = onnxruntime.InferenceSession(path).run(None, inputs)
    assert predicted.dtype == np.float64
    return predicted.ravel()


@pytest.fixture(scope="module")
def penguins():
    frame = pd.read_csv(PENGUINS)
    return frame, frame.pop("body_mass_g")


@pytest.mark.parametrize("solver", ["closed-form", "sgd", "nystrom"])
@pytest.mark.parametrize("kernel", KERNEL_CASES)
def test_every_export_predicts_as_the_model_does(kernel, solver, penguins, tmp_path):
    frame, y = penguins
    scales = None if solver == "sgd" else (1, 0.5, 2, 1, 0.3, 1, 0.1)
    model = krr_gui.fit(
        frame[::2], y[::2], solver=solver, ridge=0.1, epochs=5, centers=40, scales=scales, **KERNEL_CASES[kernel]
    )
    new = frame.replace("Dream", "Atlantis")  # it has gaps, and now an unseen category
    expected = model.predict(new)
    for kind in ("krr", "py", "onnx"):
        model.save(tmp_path / f"m.{kind}")
    again = krr_gui.load_model(tmp_path / "m.krr")
    assert again.settings == model.settings
    assert_array_equal(again.interval(new), model.interval(new))
    assert_allclose(runpy.run_path(str(tmp_path / "m.py"))["predict"](new.to_numpy()), expected, rtol=1e-9)
    numbers = new.select_dtypes("number").to_numpy(float)
    words = new.select_dtypes(exclude="number").fillna("").to_numpy(object)
    assert_allclose(run_onnx(tmp_path / "m.onnx", numbers=numbers, categories=words), expected, rtol=1e-9)


def script_output(model, table):
    done = subprocess.run([sys.executable, "-I", model, table], capture_output=True, text=True, check=False)
    return [float(line) for line in done.stdout.split()[1:]] or done.stderr


def test_the_script_runs_on_a_csv_with_dates_and_missing_codes(command, write, tmp_path):
    lines = [f"2026-01-{day:02},{-200 if day == 3 else day % 5},{day**0.5}" for day in range(1, 25)]
    table = write("when,x,y\n" + "\n".join(lines))
    for kind in ("py", "krr", "onnx"):
        assert "training inputs" in command("train", table, "--missing", "-200", "--out", tmp_path / f"m.{kind}")[2]
    expected = [float(row["prediction"]) for row in rows_of(command("predict", tmp_path / "m.krr", table)[1])]
    assert abs(expected[2] - 3**0.5) < 0.3
    assert_allclose(script_output(tmp_path / "m.py", table), expected)
    assert_allclose(script_output(tmp_path / "m.py", write("\n".join(lines), "bare.csv")), expected)
    assert "needs these columns" in script_output(tmp_path / "m.py", write("when,z\n2026-01-01,1\n", "wrong.csv"))
    assert_allclose(run_onnx(tmp_path / "m.onnx", numbers=np.array([[20456.0, -200]])), expected[2])
    assert_allclose(krr_gui.load_model(tmp_path / "m.krr").predict([[20456, -200]]), expected[2])


def test_predict_matches_columns_and_passes_the_rest_through(command, write, tmp_path):
    command("train", PENGUINS, "--target", "body_mass_g", "--out", model := tmp_path / "m.krr")
    _, out, err = command("predict", model, PENGUINS)
    whole = rows_of(out)
    assert len(whole) == 344
    assert "RMSE" in err
    assert whole[3]["error"] == ""
    assert all(float(row["low"]) < float(row["prediction"]) < float(row["high"]) for row in whole)
    header = "zip;YEAR;sex;flipper_length_mm;bill_depth_mm;bill_length_mm;island;species;prediction\n"
    rows = "007;2007;male;181;18,7;39,1;Torgersen;Adelie;=A1\n"
    rows += "008;2007;male;981;18,7;39,1;Torgersen;Adelie;x\n"
    rows += "009;2007;male;181;18,7;39,1;Torgersen;Emperor;-3\n"
    first, far, unseen = rows_of(command("predict", model, write(header + rows))[1])
    assert float(first["prediction"]) == pytest.approx(float(whole[0]["prediction"]))
    assert (first["zip"], first["prediction (2)"], unseen["prediction (2)"]) == ("007", "'=A1", "-3")
    assert [(row["outside_data"], row["unseen_category"]) for row in (first, far, unseen)] == [
        ("false", "false"),
        ("true", "false"),
        ("true", "true"),
    ]
    (bare,) = rows_of(command("predict", model, write("Adelie,Torgersen,39.1,18.7,181,male,2007\n"))[1])
    assert float(bare["prediction"]) == pytest.approx(float(first["prediction"]))
    code, out, err = command("predict", model, write(header.replace("island", "isle") + rows))
    assert (code, out) == (2, "")
    assert "lacks 1 column that the model needs: island" in err


def test_a_large_file_is_predicted_in_pieces_with_the_same_result(command, write, tmp_path, monkeypatch):
    rows = [
        f'"n\n{i}";{i % 13},5;{"pq"[i % 2]};{i % 7}\r\n' if i % 50 == 9 else f"n{i};{i % 13},25;p;{i % 7}\r\n"
        for i in range(3000)
    ]
    rows[2500] = "late;oops;q;1\r\n"
    table = write("A title\r\n\r\nname;x;c;y\r\n" + "".join(rows))
    command("train", table, "--ridge", 1, "--split", "first:200", "--out", model := tmp_path / "m.krr")
    _, whole, notes = command("predict", model, table)
    monkeypatch.setattr("krr_gui.tables.pieces.PIECE_BYTES", 3001)
    assert len(list(read_pieces(table, Reading(), UNWATCHED))) > 8
    code, pieced, pieced_notes = command("predict", model, table)
    pd.testing.assert_frame_equal(*(pd.read_csv(io.StringIO(text)) for text in (pieced, whole)))
    assert code == 0
    assert pieced_notes.splitlines()[0] == notes.splitlines()[0]
    assert "(line 2554)" in pieced_notes


def test_a_saved_sheet_shows_times_in_columns_that_are_wide_enough(tmp_path):
    moments = [datetime(2026, 3, 1, 14, 30), datetime(2026, 3, 2)]
    save_table(tmp_path / "t.xlsx", ["when", "a rather long heading"], [[pl.Series(moments), pl.Series([1.5, 2])]])
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert [cell.value for cell in sheet["A"][1:]] == moments
    assert "hh:mm" in sheet["A2"].number_format
    assert sheet.column_dimensions["A"].width > len(str(moments[0]))
    assert sheet.column_dimensions["B"].width > 21
