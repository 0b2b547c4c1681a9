import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from driver import User
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtWidgets import QMessageBox
from reference import DATA, ROOT, sample

import krr_gui
from krr_gui import KrrError
from krr_gui.core.monitor import UNWATCHED
from krr_gui.places import MANIFEST
from krr_gui.storage.project_file import load_project
from krr_gui.tables import limits

SAMPLES = ROOT / "tests" / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text("utf-8"))
BUTTONS = QMessageBox.StandardButton


def answer(user, button):
    question = next(box for box in user.window.findChildren(QMessageBox) if box.isVisible())
    question.button(button).click()
    user.wait()


@pytest.mark.parametrize("name", ["model-1", "model-2"])
def test_every_model_format_still_opens(name):
    model = krr_gui.load_model(SAMPLES / f"{name}.krr")
    assert_allclose([model.predict(EXPECTED["rows"]), *model.interval(EXPECTED["rows"])], EXPECTED[name], rtol=1e-9)


def test_the_second_project_format_still_opens():
    project = load_project(SAMPLES / "project-2.krrproj")
    (run,) = project.runs
    assert_allclose([run.result.test.mse, run.result.checks.known_validation.rmse], EXPECTED["project-2"])
    assert project.selection.roles == ("group", "input", "input", "target")
    assert project.selection.excluded.rows == (3,)
    assert project.selection.table.spelling.units == {"depth": "cm"}


def test_the_first_project_format_still_opens():
    project = load_project(SAMPLES / "project-1.krrproj")
    assert [[run.title, run.result and pytest.approx(run.result.test.mse)] for run in project.runs] == EXPECTED[
        "project-1"
    ]
    assert project.selection.roles == ("label", "input", "input", "target")
    assert project.runs[1].result.history.marks
    for run in project.runs[:-1]:
        assert_allclose(run.model.predict(run.study.dataset.X_test), run.result.predicted)
    assert all(run.model.calibration(UNWATCHED).validation.rmse > 0 for run in project.runs)


def test_a_project_opens_the_same_without_its_data_file(user, qtbot, tmp_path):
    (table := tmp_path / "birds.csv").write_bytes((DATA / "penguins.csv").read_bytes())
    user.train()
    user.open(table)
    user.choose(user.window.data_panel.target, "body_mass_g")
    for solver in ("Nystrom", "SGD"):
        user.click(solver)
        user.train()
    user.tab("Explore")
    before = user.session.document.snapshot()
    listed = user.window.runs_panel.text("tsv")
    assert user.window.isWindowModified()
    user.press("save_project")
    user.give_file(tmp_path / "lesson")
    assert not user.window.isWindowModified()
    user.leave()
    table.unlink()

    other = User(qtbot)
    assert not other.window.recovery.isVisible()
    other.open((tmp_path / "lesson.krrproj").rename(tmp_path / "renamed.dat"))
    after = other.session.document.snapshot()
    assert other.window.runs_panel.text("tsv") == listed
    assert not other.session.staleness()
    assert (after.settings, after.selected, after.view, after.study.fingerprint) == (
        before.settings,
        (3,),
        "Explore",
        before.study.fingerprint,
    )
    for old, new in zip(before.runs, after.runs, strict=True):
        assert_array_equal(new.result.history.points, old.result.history.points)
        assert_allclose(
            new.model.forecast(old.study.dataset.X_test).high, old.model.forecast(old.study.dataset.X_test).high
        )
    other.full_speed()
    other.press("continue")
    assert other.session.selected.model.settings.epochs == 4000
    other.leave()


def test_nothing_unsaved_is_discarded_without_asking(user, tmp_path):
    run = user.train()
    user.open(SAMPLES / "project-1.krrproj")
    answer(user, BUTTONS.Cancel)
    user.press("quit")
    answer(user, BUTTONS.Cancel)
    assert user.window.isVisible()
    assert user.session.runs.all == [run]
    user.open(SAMPLES / "project-1.krrproj")
    answer(user, BUTTONS.Save)
    user.give_file(tmp_path / "mine")
    assert len(load_project(tmp_path / "mine.krrproj").runs) == 1
    assert len(user.session.runs.all) == 4
    user.press("delete")
    user.press("quit", wait=False)
    next(box for box in user.window.findChildren(QMessageBox) if box.isVisible()).button(BUTTONS.Discard).click()
    assert not user.window.isVisible()
    assert not list((tmp_path / "state").glob("autosave/*"))


def test_runs_are_recovered_after_a_kill_in_mid_run(qtbot, tmp_path):
    script = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from krr_gui.places import state_folder
from krr_gui.storage.project_file import load_project
from krr_gui.ui import MainWindow

application, window = QApplication([]), MainWindow()
trainer = window.session.trainer

def act():
    if trainer.can_train:
        trainer.train_each([trainer.settings.but(epochs=epochs) for epochs in (10, 20, 1_000_000)])
    if trainer.preview and any(len(load_project(path).runs) == 2 for path in state_folder().glob("autosave/*.krrproj")):
        print("in mid-run", flush=True)

timer = QTimer(interval=50, timeout=act)
timer.start()
QTimer.singleShot(100_000, application.quit)
application.exec()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "in mid-run\n"
        bystander = User(qtbot)
        assert not bystander.window.recovery.isVisible()  # that work still has its owner
        bystander.leave()
        process.kill()
    user = User(qtbot)
    user.click("Restore it")
    assert [run.model.settings.epochs for run in user.session.runs.all] == [10, 20]
    assert len(list((tmp_path / "state").glob("autosave/*.krrproj"))) == 1
    user.leave()


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    model = krr_gui.fit(*sample(20))
    monkeypatch.setattr(os, "fsync", full_disk)
    for kind in ("krr", "py", "onnx"):
        (path := tmp_path / f"m.{kind}").write_text("old")
        with pytest.raises(KrrError, match="No space left"):
            model.save(path)
        assert path.read_text("utf-8") == "old"
    assert len(list(tmp_path.glob("*m.*"))) == 3


def rewritten(source, target, change=None, **members):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        manifest = json.loads(old.read(MANIFEST)) | (change or {})
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == MANIFEST else members.get("every", old.read(name)))
    return target


@pytest.mark.parametrize(("name", "load"), [("model-1.krr", krr_gui.load_model), ("project-1.krrproj", load_project)])
def test_bad_files_are_refused_with_their_cause(name, load, write, tmp_path, monkeypatch):
    good = SAMPLES / name
    np.save(tmp_path / "pickled.npy", np.array([{}], object))
    cases = {
        "cut short": write(good.read_bytes()[:-30], "a"),
        "not a krr-gui": write("a,b\n1,2\n", "b"),
        "newer krr-gui": rewritten(good, tmp_path / "c", {"version": 99}),
        "plain numbers": rewritten(good, tmp_path / "d", every=(tmp_path / "pickled.npy").read_bytes()),
        "It is a (model|project), not": next(other for other in SAMPLES.glob("*-1.*") if other != good),
        "No such file|File not found": tmp_path / "absent",
    }
    for cause, path in cases.items():
        with pytest.raises(KrrError, match=cause):
            load(path)
    monkeypatch.setattr(limits, "MOST_BYTES", 100)
    with pytest.raises(KrrError, match="the limit"):
        load(good)
