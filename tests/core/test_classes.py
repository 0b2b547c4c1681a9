import csv
import runpy

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from cases import patients
from numpy.testing import assert_allclose, assert_array_equal
from reference import DATA
from sklearn.metrics import roc_auc_score

import krr_gui
from krr_gui import KrrError


@pytest.mark.parametrize("shift", [0, 4])
def test_probabilities_are_calibrated_even_for_a_rare_class(shift):
    X, labels, _ = patients(1500, shift=shift)
    Z, _, truth = patients(3000, 1, shift)
    model = krr_gui.fit(X, labels)
    chances = model.probability(Z)
    assert model.classes == ["no", "yes"]
    assert_array_equal(model.predict(Z) == "yes", chances > 0.5)
    for rows in np.array_split(np.argsort(chances), 6):
        assert chances[rows].mean() == pytest.approx(truth[rows].mean(), abs=0.05)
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
