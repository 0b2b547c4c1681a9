import subprocess
import sys

from cases import SAMPLES
from driver import User
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtWidgets import QMessageBox
from reference import DATA

from krr_gui.storage.project_file import load_project

BUTTONS = QMessageBox.StandardButton


def answer(user, button):
    question = next(box for box in user.window.findChildren(QMessageBox) if box.isVisible())
    question.button(button).click()
    user.wait()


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
    assert not other.session.stage.staleness()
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
    assert other.session.runs.current.result.epochs == 2 * user.session.runs.current.result.epochs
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
        trainer.train_each([window.session.setup.settings.but(epochs=epochs) for epochs in (10, 20, 1_000_000)])
    autosaves = state_folder().glob("autosave/*.krrproj")
    if window.session.preview.run and any(len(load_project(path).runs) == 2 for path in autosaves):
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
