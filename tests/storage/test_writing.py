"""Nothing that the user made or gave is overwritten or dropped unasked."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from cases import SAMPLES
from reference import sample, save_csv

import krr_gui
from krr_gui.storage.atomic import atomic_write, write_text

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and limits on file size")


@pytest.fixture
def table(tmp_path):
    return save_csv(tmp_path / "rows.csv", *sample(400, 2))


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


def test_a_read_only_file_is_not_replaced(table):
    before = table.read_bytes()
    table.chmod(0o444)
    with pytest.raises(krr_gui.KrrError, match="read-only"):
        write_text(table, "new")
    assert table.read_bytes() == before


@pytest.mark.parametrize("name", ["work.krrproj", "other.krr", "model.py", "a project by another name"])
def test_predictions_never_replace_a_model_or_a_project(command, table, tmp_path, name):
    command("train", table, "--out", tmp_path / "m.krr")
    (tmp_path / name).write_bytes(before := (SAMPLES / "project-2.krrproj").read_bytes())
    code, _, err = command("predict", tmp_path / "m.krr", table, "--out", tmp_path / name)
    assert code == 2
    assert "Use .csv or .xlsx" in err
    assert (tmp_path / name).read_bytes() == before
