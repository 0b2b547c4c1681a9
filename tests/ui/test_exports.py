import csv
import io
import runpy

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PySide6.QtGui import QImage
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication
from reference import DATA, demo, kernel_matrix, sample, save_csv

from krr_gui.ui.shell import picture_commands

HOSTILE = ['a"""\nimport os', "<b>it's</b>", "=1+1", "$kernel\\"]


def test_the_predict_tab(user, tmp_path):
    X, y, Z, z = demo()
    model = user.train().model
    page = user.tab("Predict").many
    user.click("Many rows")
    user.click(page.open)
    user.give_file(DATA / "synthetic_test_40.txt")
    assert "40 rows" in page.summary.text()
    assert "RMSE 0.014" in page.summary.text()
    user.click(page.save)
    user.give_file(tmp_path / "out.xlsx")
    saved = pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl")
    assert_allclose(saved["prediction"], model.predict(Z))
    assert_allclose(saved["error"], z - model.predict(Z))
    QApplication.clipboard().setText("x5\tx4\tx3\tx2\tx1\n" + "\t".join(map(str, X[0, ::-1])) + "\n9\t0\t0\t0\t0\n")
    user.press("paste")
    grid = page.rows.model()
    assert float(grid.index(0, 0).data()) == pytest.approx(0.495, abs=0.002)
    assert grid.index(1, 3).data() == "beyond the training range: x5"
    QApplication.clipboard().setText("x1\tx2\n1\t2\n")
    user.click(page.paste)
    assert "x3, x4, x5" in page.problem.text()
    assert len(user.session.workspace.study.dataset.y) == len(y)


def test_a_long_prediction_can_be_stopped(user, tmp_path):
    user.train()
    tab = user.tab("Predict")
    user.click("Many rows")
    user.click((page := tab.many).open)
    user.give_file(save_csv(tmp_path / "t.csv", sample(150_000, 5)[0], names=["x1", "x2", "x3", "x4", "x5"]))
    tab.level.chosen.emit(0.5)
    tab.refresh()
    user.press("stop")
    assert "Stopped" in page.problem.text()
    assert not page.save.isEnabled()


@pytest.mark.parametrize("solver", ["SGD", "Closed form", "Nystrom"])
def test_weights_and_history_as_csv(user, solver, tmp_path):
    Z = demo()[2]
    user.click(solver)
    run = user.train()
    for what in ("weights", "history"):
        user.press(f"save_{what}")
        user.give_file(tmp_path / what)
    terms = pd.read_csv(tmp_path / "weights.csv")
    rebuilt = kernel_matrix(Z, terms.iloc[:-1, 2:], gamma=0.3) @ terms.weight[:-1] + terms.weight.iloc[-1]
    assert_allclose(rebuilt, run.model.predict(Z), atol=1e-8)
    assert_allclose(pd.read_csv(tmp_path / "history.csv"), run.result.history.points)
    user.session.setup.change(kernel="linear", preprocess="standardize", intercept=True)
    run = user.train()
    user.press("save_weights")
    user.give_file(tmp_path / "slopes")
    slopes = pd.read_csv(tmp_path / "slopes.csv").weight.to_numpy()
    assert_allclose(Z @ slopes[:-1] + slopes[-1], run.model.predict(Z))


def test_plots_are_saved_on_white_whatever_the_theme(user, tmp_path):
    user.press("appearance_dark")
    user.train()
    plot = user.tab("Training").plots[3]
    for kind in ("png", "svg", "pdf"):
        picture_commands.save_plot(user.session.notices, user.session.writer, plot)
        user.give_file(tmp_path / f"plot.{kind}")
    image = QImage(str(tmp_path / "plot.png"))
    colours = {image.pixelColor(x, y).name() for x in range(0, image.width(), 9) for y in range(0, image.height(), 9)}
    assert image.width() >= 2400
    assert image.pixelColor(2, 2).name() == "#ffffff"
    assert len(colours) > 30
    drawing = (tmp_path / "plot.svg").read_text("utf-8")
    assert QSvgRenderer(str(tmp_path / "plot.svg")).isValid()
    assert "Actual y" in drawing
    assert "<image" not in drawing
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")
    picture_commands.copy_plot(user.session.notices, plot)
    assert QApplication.clipboard().image().size() == image.size()
    QApplication.clipboard().clear()


def test_hostile_names_stay_text_everywhere(user, tmp_path, command):
    X, y = sample(40, 2)
    frame = pd.DataFrame(dict(zip(HOSTILE, [X[:, 0], ["=cmd()", "<i>x</i>"] * 20, X[:, 1], y], strict=True)))
    frame.to_csv(table := tmp_path / "t.csv", index=False)
    user.open(table)
    run = user.train()
    assert [item.name for item in run.model.inputs] == HOSTILE[:3]
    user.session.runs.rename(run.number, "<script>alert(1)</script>")
    for name, file in (
        ("model", "m.krr"),
        ("script", "m.py"),
        ("onnx", "m.onnx"),
        ("weights", "w.csv"),
    ):
        user.press(f"save_{name}")
        user.give_file(tmp_path / file)
        user.until((tmp_path / file).exists)
    user.report(tmp_path / "r.html")
    script = runpy.run_path(str(tmp_path / "m.py"))
    assert [name for name, _, _ in script["INPUTS"]] == HOSTILE[:3]
    assert script["TARGET"] == HOSTILE[3]
    assert "os" not in script
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script" not in page
    assert "<b>" not in page
    assert "&lt;b&gt;it" in page
    assert page.count("data:image/png") == 11
    assert f"{run.result.train.mse:.4g}" in page
    command("predict", tmp_path / "m.krr", table, "--out", tmp_path / "p.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "p.xlsx").active for cell in row]
    assert {"=1+1", "=cmd()"} <= {cell.value for cell in cells}
    assert all(cell.data_type != "f" for cell in cells)
    for text in (command("predict", tmp_path / "m.krr", table)[1], (tmp_path / "w.csv").read_text("utf-8")):
        assert not [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell.startswith("=")]
