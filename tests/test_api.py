import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import DATA, demo, sample, save_csv

import krr_gui
from krr_gui import KrrError
from krr_gui.ui import system_libraries


def test_importing_is_light():
    code = "import sys, krr_gui; sys.exit(bool({'PySide6', 'numba', 'polars', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_command_line_and_python_give_the_same_model(report, tmp_path):
    X, y, Z, z = demo()
    files = DATA / "synthetic_train_200.txt", "--test", DATA / "synthetic_test_40.txt"
    told = report(
        *files, "--solver", "sgd", "--learning-rate", 0.1, "--no-intercept", "--seed", 4, "--out", tmp_path / "m.krr"
    )
    model = krr_gui.fit(X, y, solver="sgd", learning_rate=0.1, intercept=False, seed=4)
    assert_array_equal(krr_gui.load_model(tmp_path / "m.krr").weights, model.weights)
    assert told["rows"] == {"train": 200, "test": 40}
    assert told["settings"]["gamma"] == model.settings.gamma
    assert told["test"]["mse"] == pytest.approx(np.mean((model.predict(Z) - z) ** 2))


def test_dataframes_match_by_name_with_categories_and_gaps():
    frame = pd.read_csv(DATA / "penguins.csv")
    y = frame.pop("body_mass_g")
    model = krr_gui.fit(frame, y)
    assert len(model.weights) == 342
    assert model.inputs[0] == "species"
    assert_allclose(model.predict(frame[frame.columns[::-1]]), model.predict(frame.to_numpy()))
    assert np.nanstd(model.predict(frame) - y) < 300
    with pytest.raises(KrrError, match="island"):
        model.predict(frame.drop(columns="island"))


def test_a_missing_number_is_the_training_mean_and_flat_inputs_work():
    X, y = sample(40)
    model = krr_gui.fit(X, y)
    assert_allclose(model.predict([np.nan, 1, 1]), model.predict([[X[:, 0].mean(), 1, 1]]))
    assert krr_gui.fit([1, 2, 3, 4], [2, 4, 6, 8], kernel="linear").predict([5, 6]) == pytest.approx([10, 12], rel=1e-3)


def test_changing_the_arrays_afterwards_does_not_change_the_model():
    X, y = sample(40)
    untouched = krr_gui.fit(X.copy(), y.copy())
    model = krr_gui.fit(X, y)
    X[:] = 0
    y[:] = 0
    assert_array_equal(model.interval([[1, 1, 1]]), untouched.interval([[1, 1, 1]]))


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[1], [2]], [1], "2 rows"),
        ([[1], [np.inf]], [1, 2], "infinite"),
        ([[1]], [1], "at least 2"),
        ([[1], [2, 3]], [1, 2], "differ"),
        ([[1], [2]], ["a", "a"], "1 class"),
    ],
)
def test_bad_arrays_are_named(X, y, cause):
    with pytest.raises(KrrError, match=cause):
        krr_gui.fit(X, y)


def not_found():
    """In this system's own words."""
    try:
        (DATA / "absent").stat()
    except FileNotFoundError as error:
        return error.strerror.rstrip(".")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--target nope", "no column “nope”"),
        ("--inputs 1-9", "no column “1-9”"),
        ("--inputs y", "is the target"),
        ("--split half", "split must be"),
        ("--split first:99", "has 30"),
        ("--gamma -1", "gamma must be"),
        ("--gamma x", "--gamma"),
        ("--solver sgd --learning-rate 9", "diverged"),
        ("--test absent.csv", f"absent.csv: {not_found()}"),
        ("--out model.pkl", "must end in"),
    ],
)
def test_bad_commands_exit_with_one_line(command, tmp_path, arguments, cause):
    code, out, err = command("train", save_csv(tmp_path / "t.csv", *sample(30)), *arguments.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_constant_target_gives_valid_json(report, write):
    told = report(write("a,y\n1.5,3\n2.5,3\n4,3\n"), "--split", "none")
    assert told["train"]["mse"] == 0
    assert told["train"]["r2"] is None
    assert told["test"] is None


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ship Qt's libraries")
def test_missing_system_libraries_give_the_install_line(command, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(system_libraries, "_loads", lambda library: "cursor" not in library)
    monkeypatch.setattr("shutil.which", lambda tool: tool == "dnf")
    code, _, err = command()
    assert code == 2
    assert "sudo dnf install -y xcb-util-cursor\n" in err
