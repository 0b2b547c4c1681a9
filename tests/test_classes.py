import csv
import runpy

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from driver import layers
from numpy.testing import assert_allclose, assert_array_equal
from reference import DATA
from sklearn.metrics import confusion_matrix, roc_auc_score

import krr_gui
from krr_gui import KrrError
from krr_gui.ui.plotting.figure import Line, Note


def patients(rows, seed=0, shift=0.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 2))
    chance = 1 / (1 + np.exp(shift - 2 * X[:, 0] - X[:, 1] ** 2 + 1))
    return X, np.where(random.random(rows) < chance, "yes", "no"), chance


@pytest.mark.parametrize("shift", [0, 4])
def test_probabilities_are_calibrated_even_for_a_rare_class(shift):
    X, labels, _ = patients(1500, shift=shift)
    Z, _, truth = patients(3000, 1, shift)
    model = krr_gui.fit(X, labels)
    chances = model.probability(Z)
    assert model.classes == ["no", "yes"]
    assert_array_equal(model.predict(Z) == "yes", chances > 0.5)
    for rows in np.array_split(np.argsort(chances), 6):
        assert chances[rows].mean() == pytest.approx(truth[rows].mean(), abs=0.04)
    parts, baseline = model.explain(Z[:2])
    assert_allclose(parts.sum(axis=1) + baseline, chances[:2])


@pytest.mark.parametrize("solver", ["closed-form", "sgd", "nystrom"])
@pytest.mark.parametrize("named", [True, False])
def test_every_solver_and_export_gives_classes(solver, named, tmp_path):
    X, labels, _ = patients(120)
    model = krr_gui.fit(X, labels if named else labels == "yes", solver=solver, epochs=20, centers=30)
    for kind in ("krr", "py", "onnx"):
        model.save(tmp_path / f"m.{kind}")
    again = krr_gui.load_model(tmp_path / "m.krr")
    script = runpy.run_path(tmp_path / "m.py")
    _, chances, said = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"numbers": X})
    assert_allclose([again.probability(X), script["probability"](X), chances.ravel()], [model.probability(X)] * 3)
    if named:
        assert_array_equal([again.predict(X), script["predict"](X), said.ravel()], [model.predict(X)] * 3)
    else:
        assert again.classes == [0, 1]
        assert len(np.unique(model.predict(X))) > 100
        assert_allclose(script["predict"](X), model.predict(X))


def test_more_than_two_classes_get_a_clear_message(command):
    with pytest.raises(KrrError, match=r"has 3 classes \(a, b, c\)"):
        krr_gui.fit(np.arange(6), pd.Series(list("abcabc")))
    code, _, error = command("train", DATA / "penguins.csv", "--target", "species")
    assert code == 2
    assert "“species” has 3 classes (Adelie, Chinstrap, Gentoo)" in error


def test_the_command_line_scores_and_predicts_classes(report, command, tmp_path):
    told = report(DATA / "penguins.csv", "--target", "sex", "--split", "none", "--out", tmp_path / "m.krr")
    _, out, notes = command("predict", tmp_path / "m.krr", DATA / "penguins.csv")
    rows = [row for row in csv.DictReader(out.lstrip("\ufeff").splitlines()) if row["sex"] in ("male", "female")]
    is_male = [row["sex"] == "male" for row in rows]
    chances = [float(row["probability"]) for row in rows]
    assert told["train"]["accuracy"] == pytest.approx(np.mean([row["prediction"] == row["sex"] for row in rows]))
    assert told["train"]["auc"] == pytest.approx(roc_auc_score(is_male, chances))
    assert "Right class" in notes


def test_two_classes_in_the_window(user, tmp_path):
    X, labels, _ = patients(200)
    frame = pd.DataFrame({"a": X[:, 0], "ill": labels, "b": X[:, 1], "total": X.sum(axis=1)})
    frame.to_csv(tmp_path / "t.csv", index=False)
    user.open(tmp_path / "t.csv")
    user.choose(user.window.data_panel.target, "ill")
    result = user.train().result
    page = user.tab("Training")
    expected = confusion_matrix(result.dataset.y_test, result.predicted > 0.5)
    assert [int(note.text.split()[0]) for note in layers(page.plots[4], Note)] == expected.ravel().tolist()
    assert page.scores.rows["test"]["Right class"].startswith(f"{expected.trace() / expected.sum():.1%}")
    (roc,) = layers(page.plots[3], Line, legend="test")
    assert np.trapezoid(roc.y, roc.x) / 1e4 == pytest.approx(roc_auc_score(result.dataset.y_test, result.predicted))
    (boundary,) = layers(user.tab("Explore").view, Line, legend="boundary")
    points = np.column_stack([boundary.x, boundary.y])[~np.isnan(boundary.x)]
    assert len(points) > 50
    assert result.model.predict(points) == pytest.approx(0.5, abs=0.01)
    assert "Chance of yes" in user.tab("Predict").one_row.interval.text()
    page = user.tab("Diagnose")
    (fair,) = layers(page.plots[0], Line, legend="validation")
    assert np.mean(fair.y) == pytest.approx(100 * result.dataset.y.mean())
    assert np.abs(fair.y - fair.x).mean() < 15
    assert not page.coverage.isVisible()
    assert page.worst.model().index(0, 3).data().endswith("%")
    assert "Confusion table" in user.report(tmp_path / "report.html")
