"""Nothing that the user made or gave is overwritten or dropped unasked."""

import threading
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from driver import User, save_as
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog
from reference import sample, save_csv

from krr_gui.session.lessons.examples import LESSONS
from krr_gui.session.saving import document
from krr_gui.storage.project_file import load_project
from krr_gui.study.generators import Recipe

CELLS = "a\tb\n" + "".join(f"{row / 7:.2f}\t{row % 5 + row / 9:.2f}\n" for row in range(30))


SKETCH = next(example for example in LESSONS.values() if isinstance(example.rows, Recipe))


@pytest.fixture
def table(tmp_path):
    return save_csv(tmp_path / "rows.csv", *sample(400, 2))


def paste(user):
    QApplication.clipboard().setText(CELLS)
    user.press("paste")


def open_table(user):
    return user.session.workspace.selection.table.name


def autosaves(tmp_path):
    return list((tmp_path / "state").glob("autosave/*.krrproj"))


def start_long_run(user):
    user.session.setup.change(epochs=1_000_000)
    user.press("train", wait=False)
    user.until(lambda: user.session.preview.run)


def test_two_windows_keep_each_others_runs(user, qtbot, tmp_path):
    user.train()
    save_as(user, "save_project", path := tmp_path / "shared.krrproj")
    other = User(qtbot)
    other.open(path)
    other.train()
    other.press("save_project", wait=False)
    other.press("save_project")
    assert not other.question
    other.leave()
    theirs = path.read_bytes()
    user.press("delete")
    user.press("save_project")
    QTest.keyClick(user.question, Qt.Key.Key_Return)
    user.give_file(tmp_path / "mine")
    assert path.read_bytes() == theirs
    assert not load_project(tmp_path / "mine.krrproj").runs
    save_as(user, "save_project_as", path)
    user.answer("Replace it")
    assert not load_project(path).runs


def test_quitting_during_a_run_asks_and_saves_the_model_so_far(user, tmp_path):
    start_long_run(user)
    user.press("quit", wait=False)
    user.answer("Cancel", wait=False)
    assert user.session.trainer.busy
    user.press("quit", wait=False)
    user.answer("Save")
    user.until(lambda: user.window.findChildren(QFileDialog))
    user.give_file(tmp_path / "so far")
    assert not user.window.isVisible()
    assert len(load_project(tmp_path / "so far.krrproj").runs) == 1


def test_opening_or_a_scripted_close_keeps_the_run_under_way(user, table, tmp_path):
    start_long_run(user)
    user.open(table)
    user.session.setup.change(solver="closed-form")
    user.press("train", wait=False)
    user.session.opener.open_example(SKETCH)
    user.wait()
    stopped, exact, *_ = runs = user.session.runs.all
    assert not stopped.result.complete
    assert exact.result.complete
    assert exact.study.selection.table.name == table.name
    user.session.setup.change(solver="sgd")
    start_long_run(user)
    user.leave()
    assert len(load_project(*autosaves(tmp_path)).runs) == len(runs) + 1


def test_undo_never_replaces_other_data(user):
    user.train()
    user.press("delete")
    user.session.opener.open_example(SKETCH)
    user.wait()
    for point in (1, 2):
        user.session.sketch.remove(point)
        user.wait()
    user.press("undo")
    paste(user)
    assert not user.action("redo").isEnabled()
    user.press("undo")
    assert user.session.runs.all[0].number == 1
    assert not user.action("undo").isEnabled()
    assert open_table(user) == "Pasted cells"


def test_pasted_cells_go_only_with_consent_or_once_a_run_holds_them(user, table):
    user.train()
    paste(user)
    for replace in (
        lambda: user.open(table),
        lambda: user.session.opener.open_example(SKETCH),
        lambda: user.session.opener.select_runs([1]),
        lambda: paste(user),
    ):
        replace()
        user.answer("Cancel")
        assert open_table(user) == "Pasted cells"
    user.open(table)
    user.answer("Discard")
    assert open_table(user) == table.name
    assert user.window.isWindowModified()
    paste(user)
    user.train()
    user.open(table)
    assert open_table(user) == table.name


def test_every_kind_of_edit_is_unsaved_and_autosaved(user, table, tmp_path):
    session = user.session
    assert not user.window.isWindowModified()
    session.setup.set_pace("Full speed")
    session.opener.open_example(SKETCH)
    user.wait()
    for edit in (
        lambda: session.setup.change(kernel="matern"),
        lambda: session.workspace.reread(missing=("-1",)),
        lambda: session.workspace.open_test_file(table),
        lambda: paste(user),
    ):
        user.open(table)
        if user.question:
            user.answer("Discard")
        assert not user.window.isWindowModified()
        user.until(lambda: not autosaves(tmp_path))
        edit()
        user.wait()
        assert user.window.isWindowModified()
        user.until(lambda: autosaves(tmp_path))
    assert load_project(*autosaves(tmp_path)).selection.table.name == "Pasted cells"


def test_no_export_overwrites_an_input_or_the_project(user, table, tmp_path):
    user.open(table)
    user.train()
    save_as(user, "save_project", project := tmp_path / "p.krrproj")
    save_as(user, "save_model", model := tmp_path / "m.krr")
    user.open(model)
    user.session.opener.select_runs([1])
    for action, path in (
        ("save_weights", table),
        ("save_project_as", table),
        ("save_report", project),
        ("save_model", model),
    ):
        before = path.read_bytes()
        user.session.notices.show(None)
        save_as(user, action, path)
        user.until(lambda: user.message)
        assert "would overwrite" in user.message, action
        assert path.read_bytes() == before, action


def test_the_window_works_without_a_home(qtbot, table, monkeypatch, tmp_path):
    monkeypatch.setenv("KRR_GUI_HOME", str(table / "home"))
    user = User(qtbot)
    assert "Autosave is off" in user.window.recovery.text.text()
    user.click("", within=user.window.recovery)
    user.train()
    save_as(user, "save_project", tmp_path / "p.krrproj")
    assert not user.window.recovery.isVisible()
    assert not user.window.isWindowModified()
    user.leave()


def test_save_never_replaces_a_project_that_alone_holds_pasted_cells(user, table, tmp_path):
    paste(user)
    save_as(user, "save_project", project := tmp_path / "pasted.krrproj")
    user.open(table)
    user.press("save_project")
    user.give_file(tmp_path / "other")
    assert load_project(project).selection.table.name == "Pasted cells"
    assert load_project(tmp_path / "other.krrproj").selection.table.name == table.name


def test_a_project_whose_runs_hold_its_data_goes_on_with_another_file(user, table, tmp_path):
    paste(user)
    user.train()
    save_as(user, "save_project", project := tmp_path / "both.krrproj")
    user.open(table)
    user.train()
    user.press("save_project")
    assert [run.study.selection.table.name for run in load_project(project).runs] == ["Pasted cells", table.name]


@pytest.mark.parametrize("exists", [True, False])
def test_of_two_saves_at_one_moment_only_one_succeeds(user, qtbot, tmp_path, monkeypatch, exists):
    path = tmp_path / "shared.krrproj"
    other = User(qtbot)
    if exists:
        save_as(user, "save_project", path)
        other.open(path)
    user.train()
    both_checked = threading.Barrier(2)
    save_project = document.save_project

    def save_once_the_other_has_had_its_chance(*arguments):
        with suppress(threading.BrokenBarrierError):
            both_checked.wait(0.3)
        save_project(*arguments)

    monkeypatch.setattr(document, "save_project", save_once_the_other_has_had_its_chance)
    for each in (user, other):
        each.session.document.save(path)
    for each in (user, other):
        each.wait()
    (saved,) = [each for each in (user, other) if not each.question]
    assert len(load_project(path).runs) == len(saved.session.runs.all)
    other.leave()


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_reopened_project_protects_and_reloads_its_file(user, qtbot, tmp_path, is_moved):
    (folder := tmp_path / "work").mkdir()
    user.open(save_csv(folder / "rows.csv", *sample(50, 2)))
    user.train()
    save_as(user, "save_project", folder / "p.krrproj")
    folder = folder.rename(tmp_path / "moved") if is_moved else folder
    before = (folder / "rows.csv").read_bytes()
    later = User(qtbot)
    later.open(folder / "p.krrproj")
    save_as(later, "save_weights", folder / "rows.csv")
    assert "would overwrite" in later.message
    assert (folder / "rows.csv").read_bytes() == before
    save_csv(folder / "rows.csv", *sample(60, 2))
    later.press("reload")
    assert len(later.session.runs.current.study.selection.table) == 60
    later.leave()


@pytest.mark.parametrize(
    "edit", [lambda session: session.workspace.rename(0, "dose"), lambda session: session.setup.change(kernel="poly")]
)
def test_open_asks_before_it_drops_what_was_not_trained(user, table, edit):
    user.open(table)
    edit(user.session)
    user.wait()
    before = user.session.workspace.selection, user.session.setup.settings
    user.open(table)
    user.answer("Cancel")
    assert (user.session.workspace.selection, user.session.setup.settings) == before
    user.train()
    user.open(table)
    assert not user.question


def test_undo_brings_back_the_settings_that_a_run_replaced(user):
    user.train()
    user.session.runs.select([])
    user.session.setup.change(kernel="poly")
    user.session.opener.select_runs([1])
    assert user.session.setup.settings.kernel is None
    user.press("undo")
    assert user.session.setup.settings.kernel == "poly"


def test_a_project_keeps_pasted_rows_proposals_and_what_auto_tune_tried(user, qtbot, tmp_path):
    user.open(save_csv(tmp_path / "rows.csv", *sample(50, 2)))
    user.press("tune")
    save_as(user, "save_project", project := tmp_path / "p.krrproj")
    page = user.tab("Predict")
    QApplication.clipboard().setText("x0\tx1\n0.5\t1\n-1\t0.25\n")
    for edit in (
        lambda: user.press("paste"),
        lambda: [user.click(each) for each in ("Best inputs", page.best.suggest)],
    ):
        edit()
        assert user.window.isWindowModified()
        user.press("save_project")
        assert not user.window.isWindowModified()

    later = User(qtbot)
    later.open(project)
    assert not later.window.isWindowModified()
    assert later.session.tuner.standing == user.session.tuner.standing
    assert later.window.attempts.isVisible()
    assert later.window.tabs.current.best.rows.model().rowCount() == 5
    np.testing.assert_array_equal(later.session.questions.proposals.rows, user.session.questions.proposals.rows)
    np.testing.assert_allclose(later.session.batch.found.forecast.low, user.session.batch.found.forecast.low)
    later.leave()


def test_another_sheet_asks_only_if_the_open_one_was_edited(user, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name in ("first", "second"):
            pd.DataFrame(sample(30)[0]).add_prefix(name).to_excel(book, sheet_name=name, index=False)
    user.open(tmp_path / "book.xlsx")
    sheet = user.tab("Data").reading.choices["sheet"]
    for name in ("second", "first"):
        user.choose(sheet, name)
        assert not user.question
    user.session.workspace.rename(0, "dose")
    user.wait()
    user.choose(sheet, "second")
    user.answer("Cancel")
    assert (sheet.currentText(), user.session.workspace.selection.table.names[0]) == ("first", "dose")


def test_a_save_that_ends_after_other_data_was_opened_does_not_claim_it(user, tmp_path):
    paste(user)
    user.session.writer.hold(True)
    user.session.document.save(tmp_path / "slow.krrproj")
    user.session.opener.open_example(SKETCH)
    user.answer("Discard", wait=False)
    user.session.writer.hold(False)
    user.wait()
    assert user.session.document.path is None
