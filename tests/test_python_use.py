"""The estimator, the window from a script, and runs as lines of Python."""

import gc
import pickle
import re
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from reference import DATA, ROOT, sample
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import krr_gui
from krr_gui.estimator import KernelRidgeRegressor
from krr_gui.session.chosen_rows import RowChoice
from krr_gui.ui import MainWindow


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_estimator_passes_the_checks():
    assert "failed" not in {each["status"] for each in check_estimator(KernelRidgeRegressor())}


def test_the_estimator_in_a_pipeline_and_a_search_scores_as_kernel_ridge_does():
    X, y = sample(120)
    ours = make_pipeline(StandardScaler(), KernelRidgeRegressor(ridge=0.1, intercept=False))
    search = GridSearchCV(ours, {"kernelridgeregressor__gamma": [0.01, 0.3]}).fit(X, y)
    peer = make_pipeline(StandardScaler(), KernelRidge(kernel="rbf", alpha=0.1, gamma=0.3))
    assert search.best_score_ == pytest.approx(cross_val_score(peer, X, y).mean())


def test_the_estimator_tunes_on_a_dataframe_with_text_and_gaps():
    frame = pd.read_csv(DATA / "penguins.csv").dropna(subset="body_mass_g")
    y = frame.pop("body_mass_g")
    fitted = pickle.loads(pickle.dumps(KernelRidgeRegressor(tune=True, kernel="rbf").fit(frame, y)))
    assert_array_equal(fitted.predict(frame), krr_gui.tune(frame, y, kernel="rbf").predict(frame))


def test_the_package_imports_neither_qt_nor_scikit_learn():
    code = "import sys, krr_gui; krr_gui.train(sys.argv[1]); assert not {'sklearn', 'PySide6'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, DATA / "penguins.csv"], check=False).returncode == 0


@pytest.mark.parametrize("gives", ["dataframe", "model"])
def test_show_opens_the_window_and_gives_back_the_selected_model(gives, qapp):
    frame = pd.read_csv(DATA / "penguins.csv").drop(columns="year")
    inputs = frame.drop(columns="body_mass_g")
    seen = []
    model = krr_gui.fit(inputs, frame.body_mass_g)

    def use():
        (window,) = (each for each in qapp.topLevelWidgets() if isinstance(each, MainWindow))
        if window.session.idle:
            seen.append(window.session.workspace.selection)
            window.close() if window.session.runs.current else window.session.trainer.train()

    timer = QTimer(interval=20, timeout=use)
    timer.start()
    gc.enable()
    shown = krr_gui.show(frame if gives == "dataframe" else model)
    timer.stop()
    assert gc.isenabled()
    assert shown.inputs == model.inputs
    assert_allclose(shown.predict(inputs), model.predict(inputs), rtol=0.1 if gives == "dataframe" else 0)
    assert gives == "model" or seen[0].table.names == tuple(frame.columns)


def repeated(user):
    user.press("copy_python")
    exec(QApplication.clipboard().text(), names := {})
    run = user.session.runs.current
    model = names["model"]
    assert_array_equal(model.weights, run.model.weights)
    assert model.test.rmse == pytest.approx(run.result.test.rmse)


def test_copy_as_python_repeats_roles_exclusions_reading_and_split(user, tmp_path):
    frame = pd.read_csv(DATA / "penguins.csv").rename(columns={"island": 'it\'s "here"'})
    frame.assign(nest=np.arange(344) // 4).to_csv(path := tmp_path / "José.csv", index=False)
    user.open(path)
    user.session.workspace.reread(missing=("181",))
    user.wait()
    user.session.workspace.rename(2, "bill")
    user.session.workspace.select(
        roles=("input", "input", "input", "ignored", "input", "target", "label", "input", "group")
    )
    user.wait()
    user.click("Shuffle")
    user.session.chosen.choose([RowChoice(3, False), RowChoice(1, True)])
    user.press("exclude")
    user.press("tune")
    repeated(user)


def test_copy_as_python_on_the_examples(user):
    user.train()
    repeated(user)
    user.press("example_ridge_lab")
    user.train()
    repeated(user)
    user.press("example_sketch")
    user.press("copy_python")
    assert "come from no file" in user.message


def test_the_version_is_that_of_the_changelog():
    assert re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1] == krr_gui.__version__


def test_the_set_up_finds_a_checkout_with_an_accent_in_any_code_page(tmp_path):
    (site := tmp_path / "José/.venv/Lib/site-packages").mkdir(parents=True)
    (pointer := site / "_editable_impl_krr_gui.pth").write_text(str(tmp_path / "José"), "utf-8")
    point = runpy.run_path(str(ROOT / "resources/start.py"))["point_at_checkout"]
    point.__globals__.update(ROOT=tmp_path / "José", ENVIRONMENT=tmp_path / "José/.venv")
    point()
    code = "import site, sys; site.addsitedir(sys.argv[1]); assert sys.argv[2] in sys.path"
    assert subprocess.run([sys.executable, "-c", code, site, tmp_path / "José"], check=False).returncode == 0
    assert pointer.read_bytes().isascii()
