"""Nothing that the user made or gave is overwritten or dropped unasked."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from driver import User
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog
from reference import sample, save_csv

import krr_gui
from krr_gui.session.lessons.examples import LESSONS
from krr_gui.storage.atomic import atomic_write, write_text
from krr_gui.storage.project_file import load_project
from krr_gui.study.generators import Recipe

CELLS = "a\tb\n" + "".join(f"{row / 7:.2f}\t{row % 5 + row / 9:.2f}\n" for row in range(30))
SKETCH = next(example for example in LESSONS.values() if isinstance(example.rows, Recipe))
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and limits on file size")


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
    user.session.trainer.change(epochs=1_000_000)
    user.press("train", wait=False)
    user.until(lambda: user.session.trainer.preview)


def save_as(user, action, path):
    user.press(action)
    if action == "save_report":
        user.click("Save report…")
    next(each for each in user.window.findChildren(QFileDialog) if each.isVisible()).setOption(
        QFileDialog.Option.DontConfirmOverwrite
    )
    user.give_file(path)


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
    user.session.trainer.change(solver="closed-form")
    user.press("train", wait=False)
    user.session.open_example(SKETCH)
    user.wait()
    stopped, exact, *_ = runs = user.session.runs.all
    assert not stopped.result.complete
    assert exact.result.complete
    assert exact.study.selection.table.name == table.name
    user.session.trainer.change(solver="sgd")
    start_long_run(user)
    user.leave()
    assert len(load_project(*autosaves(tmp_path)).runs) == len(runs) + 1


def test_undo_never_replaces_other_data(user):
    user.train()
    user.press("delete")
    user.session.open_example(SKETCH)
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
        lambda: user.session.open_example(SKETCH),
        lambda: user.session.select_runs([1]),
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
    session.trainer.set_pace("Full speed")
    session.open_example(SKETCH)
    user.wait()
    for edit in (
        lambda: session.trainer.change(kernel="matern"),
        lambda: session.workspace.reread(missing=("-1",)),
        lambda: session.workspace.open_test_file(table),
        lambda: paste(user),
    ):
        user.open(table)
        assert not user.window.isWindowModified()
        user.until(lambda: not autosaves(tmp_path))
        edit()
        user.wait()
        assert user.window.isWindowModified()
        user.until(lambda: autosaves(tmp_path))
    assert load_project(*autosaves(tmp_path)).selection.table.name == "Pasted cells"


def test_no_command_overwrites_its_input(command, table, tmp_path):
    krr_gui.fit(*sample(20, 2)).save(model := tmp_path / "m.krr")
    (hard := tmp_path / "hard.krr").hardlink_to(table)
    soft = tmp_path / "soft.csv"
    (soft.hardlink_to if sys.platform == "win32" else soft.symlink_to)(model)  # Windows needs a privilege for symlinks
    before = model.read_bytes(), table.read_bytes()
    for arguments in (
        ("predict", model, table, "--out", tmp_path / "absent" / ".." / table.name),
        ("predict", model, table, "--out", soft),
        ("train", table, "--out", hard),
        ("train", "absent.csv", "--test", table, "--out", hard),
        ("export", model, model),
    ):
        code, out, err = command(*arguments)
        assert (code, out, err.count("\n")) == (2, "", 1)
        assert "would overwrite" in err
    assert (model.read_bytes(), table.read_bytes()) == before


def test_no_export_overwrites_an_input_or_the_project(user, table, tmp_path):
    user.open(table)
    user.train()
    save_as(user, "save_project", project := tmp_path / "p.krrproj")
    save_as(user, "save_model", model := tmp_path / "m.krr")
    user.open(model)
    user.session.select_runs([1])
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


def run(*arguments, prelude="", **options):
    script = f"import sys\n{prelude}\nfrom krr_gui.cli import main\nsys.exit(main())"
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, encoding="utf-8", check=False, **options)


def test_training_needs_no_folder_for_compiled_code(table):
    prelude = "import numba.core.caching as caching; caching.CacheImpl._locator_classes = []"
    done = run("train", table, "--solver", "sgd", "--epochs", "2", prelude=prelude)
    assert done.returncode == 0, done.stderr


@on_linux
def test_a_full_disk_gives_one_line(table, tmp_path):
    model = tmp_path / "m.krr"
    assert run("train", table, "--out", model).returncode == 0
    (scratch := tmp_path / "scratch").mkdir()
    small = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))"
    book = ("predict", model, table, "--out", tmp_path / "p.xlsx")
    with Path("/dev/full").open("w") as full:
        failures = [run("train", table, stdout=full), run("predict", model, table, stdout=full)]
    failures.append(run(*book, prelude=small, env=os.environ | {"TMPDIR": str(scratch)}))
    for done in failures:
        assert done.returncode == 2
        assert done.stderr.startswith("krr-gui: Cannot")
        assert done.stderr.count("\n") == 1
    assert not list(scratch.iterdir())
    assert not list(tmp_path.glob("*xlsx*"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("solver", ["closed-form", "sgd", "nystrom"])
def test_extreme_settings_give_a_model_or_one_line(command, solver, tmp_path):
    table = save_csv(tmp_path / "small.csv", *sample(40, 2))
    for kernel in ("rbf", "laplacian", "matern", "poly", "linear"):
        for extreme in ("--ridge=1e300", "--ridge=1.7e308", "--gamma=1e300", "--gamma=1e-300"):
            code, out, err = command("train", table, "--solver", solver, "--kernel", kernel, "--epochs=3", extreme)
            assert (code == 0 and "nan" not in out) or (code == 2 and err.count("\n") == 1 and "singular" not in err)


def test_only_abandoned_drafts_are_cleared(tmp_path):
    stale = tmp_path / ".old.csv.0123abcd.part"
    foreign = tmp_path / "film.part"
    with atomic_write(tmp_path / "slow.csv") as file:
        for path in (stale, foreign, Path(file.name)):
            path.touch()
            os.utime(path, (0, 0))
        write_text(tmp_path / "quick.csv", "a")
    assert {path.name for path in tmp_path.iterdir()} == {"slow.csv", "quick.csv", foreign.name}


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks a file that is open")
def test_a_file_that_is_open_elsewhere_says_to_close_it(table):
    before = table.read_bytes()
    with table.open("rb"), pytest.raises(krr_gui.KrrError, match="open in Excel or elsewhere, close it"):
        write_text(table, "new")
    assert table.read_bytes() == before
    assert not list(table.parent.glob("*.part"))
