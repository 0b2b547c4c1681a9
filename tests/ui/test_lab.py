import csv
import gc
import io
import tracemalloc

import numpy as np
import pytest
from cases import printed_errors
from driver import LEFT, layers, pixel
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit
from reference import DATA, sample, save_csv

from krr_gui import Settings
from krr_gui.ui.plotting.figure import Line, Points
from krr_gui.ui.shell.maths_dialog import MathsDialog

LAB_TABLE = [
    ("Ridge", 0.2189693219, 0.8007252022),
    ("Ridge", 0.04292744288, 0.8260103374),
    ("Ridge with bias", 0.2178230046, 0.8017588803),
    ("Ridge with bias", 0.04388256231, 0.8101815834),
    ("Dual ridge with bias", 0.2178230046, 0.8017588803),
    ("Polynomial kernel ridge with bias", 0.002586285608, 0.861663212),
    ("Polynomial kernel ridge with bias", 0.02711673501, 0.8692723625),
    ("Polynomial kernel ridge with bias", 0.0001189348755, 0.9147513061),
]


EXPECTED = [(name, pytest.approx(train, rel=1e-6), pytest.approx(test, rel=1e-6)) for name, train, test in LAB_TABLE]


def copied(user):
    user.press("copy_tsv")
    return list(csv.DictReader(io.StringIO(QApplication.clipboard().text()), delimiter="\t"))


def errors(user):
    return [(row["Method"], float(row["Train MSE"]), float(row["Test MSE"])) for row in copied(user)]


def pick(user, place, modifier=Qt.KeyboardModifier.NoModifier):
    table = user.window.runs_panel.table
    table.scrollTo(index := table.model().index(place, 2))
    QTest.mouseClick(table.viewport(), LEFT, modifier, table.visualRect(index).center())
    user.wait()


@pytest.fixture
def lab(user):
    user.press("example_ridge_lab")
    assert "stands in" in user.message
    user.click("Fill the eight rows")
    return user


def test_the_example_fills_the_eight_rows(lab):
    assert errors(lab) == EXPECTED


def test_selecting_sorting_renaming_and_deleting(lab):
    panel = lab.window.runs_panel
    page = lab.tab("Training")
    pick(lab, 1)
    assert lab.controls["kernel"].currentText() == "Linear"
    assert lab.controls["ridge"].box.text() == "1"
    assert page.scores.rows["test"]["MSE"] == "0.826"
    pick(lab, 5, Qt.KeyboardModifier.ControlModifier)
    assert {round(line.y[-1], 4) for line in layers(page.plots[0], Line, colour="test")} == {0.826, 0.8617}
    lab.press("delete")
    assert [run.number for run in panel.runs] == [1, 3, 4, 5, 7, 8]
    lab.press("undo")
    header = panel.table.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(4) + 20, 8))
    assert [train for _, train, _ in errors(lab)] == pytest.approx(sorted(train for _, train, _ in LAB_TABLE))
    pick(lab, 0)
    lab.press("rename")
    lab.type(panel.table.findChild(QLineEdit), "=cubic_1 | <b>")
    assert copied(lab)[0]["Method"] == "'=cubic_1 | <b>"
    assert r"| 8 | =cubic\_1 \| \<b\> |" in panel.text("md")
    assert r"8 & =cubic\_1 \textbar{} \textless{}b" in panel.text("tex")


def test_runs_on_other_data_are_kept_apart(lab, tmp_path):
    lab.choose(lab.window.data_panel.split, "Random share")
    lab.train()
    assert [row["Data"][0] for row in copied(lab)] == ["B"]
    assert len(lab.window.runs_panel.runs) == 9
    pick(lab, 0, Qt.KeyboardModifier.ControlModifier)
    page = lab.tab("Training")
    assert len(layers(page.plots[0], Line, colour="test")) == 1
    assert "not overlaid" in page.remark.text()
    assert lab.window.data_panel.split.currentText() == "After the first rows"
    pick(lab, 0)
    lab.press("save_runs")
    lab.give_file(tmp_path / "runs.csv")
    assert len(list(csv.reader((tmp_path / "runs.csv").read_text("utf-8-sig").splitlines()))) == 9


def test_primal_and_dual_are_compared_and_weights_are_named(lab):
    pick(lab, 2)
    lab.click("Compare primal and dual")
    found = lab.session.analyses.duality.value
    assert found.sizes == (525, 100)
    assert 0 < found.weight_gap < 1e-10
    assert "525 × 525" in lab.window.settings_panel.duality.text.text()
    weights = lab.tab("Training").plots[2]
    assert layers(weights, Points)[0].describe(6).startswith("descriptor 7\n")
    lab.click("Per row")
    assert len(layers(weights, Points)[0].y) == 100


def test_show_the_maths(lab, tmp_path, capsys):
    pick(lab, 4)
    lab.press("maths")
    dialog = lab.window.findChild(MathsDialog)
    assert "100 × 100" in dialog.explanation.text()
    assert "+ 10 I" in dialog.explanation.text()
    lab.click(dialog.save)
    lab.give_file(tmp_path / "run.py")
    assert printed_errors(tmp_path / "run.py", capsys) == pytest.approx(LAB_TABLE[4][1:])


def test_the_action_works_on_a_users_own_file(user, write):
    lines = (DATA / "solubility_lab.txt").read_text("utf-8").splitlines()
    user.open(write("".join(f"{9000 - 7 * i} {line.split(maxsplit=1)[1]}\n" for i, line in enumerate(lines))))
    user.press("lab")
    assert errors(user) == EXPECTED


def test_the_eight_rows_by_clicking(user):
    user.open(DATA / "solubility_lab.txt")
    panel = user.window.data_panel
    controls = user.controls
    user.choose(panel.target, "Column 2")
    user.click("Use Column 527")
    user.choose(panel.split, "After the first rows")
    user.choose(controls["kernel"], "Linear")
    user.click("Primal")
    user.click("More")
    user.choose(controls["preprocess"], "None")
    user.click(controls["intercept"])

    def train_with(**typed):
        for name, value in typed.items():
            user.set(name, value)
        user.press("train")

    train_with(ridge=10)
    train_with(ridge=1)
    user.choose(controls["preprocess"], "Centre")
    user.click(controls["intercept"])
    train_with(ridge=10)
    train_with(ridge=1)
    user.click("Dual")
    train_with(ridge=10)
    user.choose(controls["kernel"], "Polynomial")
    train_with(degree=2, gamma=1)
    train_with(ridge=50)
    train_with(degree=3)
    assert errors(user) == EXPECTED


def test_a_point_is_named_and_highlighted_everywhere(user):
    user.open(DATA / "solubility.csv")
    run = user.train()
    page = user.tab("Training")
    index = int(np.abs(run.model.weights).argmax())
    row = int(run.study.train_rows[index])
    position = pixel(page.plots[2], index + 1, run.model.weights[index])
    assert run.study.selection.table.cell(row, 0)[:20] in page.plots[2].description_at(QPointF(position))
    QTest.mouseClick(page.plots[2].viewport(), LEFT, pos=position)
    user.wait()
    assert layers(page.plots[3], Points, style="ring")[0].y == run.result.fitted[index]
    assert user.tab("Data").rows.currentIndex().row() == row


def test_a_hundred_runs_keep_no_kernel_matrix(user, tmp_path):
    user.open(save_csv(tmp_path / "t.csv", *sample(400)))
    user.train()
    tracemalloc.start()
    user.session.trainer.train_each([Settings(ridge=1 + number) for number in range(100)])
    user.wait()
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(user.session.runs.all) == 101
    assert kept < 100 * 320 * 320 * 8 / 10


def test_the_lab_is_offered_for_its_file_and_gives_the_room_back(user):
    user.open(DATA / "solubility_lab.txt")
    user.click("Fill the ridge lab table")
    assert len(user.session.runs.all) == 8
    assert user.window.runs_panel.isVisible()
    user.press("example_spectrum")
    assert not user.window.runs_panel.isVisible()
