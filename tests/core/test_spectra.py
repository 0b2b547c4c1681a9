import runpy

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter
from scipy.stats import zscore

import krr_gui
from krr_gui import KrrError
from krr_gui.core.scaling.spectra import Pretreatment

TREATMENTS = [(0, True), (1, False), (1, True), (2, False), (2, True)]


def absorbances(rows, seed=0):
    """A narrow band beside a broad one, under a sloping baseline and a factor for scattering."""
    random = np.random.default_rng(seed)
    channels = np.linspace(0, 1, 60)
    amount = random.uniform(0.1, 0.4, rows)
    bands = amount[:, None] * np.exp(-(((channels - 0.6) / 0.06) ** 2)) + np.exp(-(((channels - 0.3) / 0.15) ** 2))
    baselines = random.normal(2, 1, (rows, 1)) + random.normal(0, 0.3, (rows, 1)) * channels
    spectra = random.lognormal(0, 0.4, (rows, 1)) * bands + baselines + random.normal(0, 1e-4, bands.shape)
    return pd.DataFrame(spectra, columns=[f"{1100 + 2 * place} nm" for place in range(60)]), 100 * amount


@pytest.mark.parametrize(("derivative", "snv"), TREATMENTS)
def test_pretreatments_match_scipy_and_can_be_undone(derivative, snv):
    spectra = absorbances(5)[0].to_numpy()
    treatment = Pretreatment(tuple(range(60)), derivative, snv)
    expected = spectra
    if derivative:
        expected = np.pad(savgol_filter(spectra, 7, 2, derivative)[:, 3:-3], [(0, 0), (3, 3)], "edge")
    treated = treatment.apply(spectra)
    assert_allclose(treated, zscore(expected, axis=1) if snv else expected, atol=1e-9)
    assert_allclose(treatment.apply(treatment.spectra_giving(treated, spectra.mean(axis=0))), treated, atol=1e-5)


def test_auto_tune_finds_a_pretreatment_that_halves_the_error():
    X, y = absorbances(80)
    Z, z = absorbances(300, seed=1)
    tuned = krr_gui.tune(X, y)
    raw = krr_gui.tune(X, y, derivative=0, snv=False)
    assert tuned.settings.snv
    assert np.std(tuned.predict(Z) - z) < np.std(raw.predict(Z) - z) / 2


@pytest.mark.parametrize(("derivative", "snv"), TREATMENTS)
def test_every_export_carries_the_pretreatment(derivative, snv, tmp_path):
    X, y = absorbances(40)
    X.insert(0, "batch colour", ["red", "blue"] * 20)
    X.insert(1, "age", np.where(np.arange(40) % 5, np.exp(np.arange(40) / 8), np.nan))
    X.iloc[:4, 9] = np.nan
    model = krr_gui.fit(X, y, derivative=derivative, snv=snv, reshape=True, mark_gaps=True)
    for kind in ("krr", "py", "onnx"):
        model.save(tmp_path / f"m.{kind}")
    cells = {"numbers": X.iloc[:, 1:].to_numpy(), "categories": X.iloc[:, :1].to_numpy(object)}
    exported = [
        krr_gui.load_model(tmp_path / "m.krr").predict(X),
        runpy.run_path(tmp_path / "m.py")["predict"](X),
        onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, cells)[0].ravel(),
    ]
    assert_allclose(exported, [model.predict(X)] * 3, rtol=1e-6)


def test_explanations_of_a_pretreated_model_start_from_its_average():
    X, y = absorbances(40)
    model = krr_gui.fit(X, y, derivative=2, snv=True)
    parts, baseline = model.explain(X[:2])
    assert_allclose(parts.sum(axis=1) + baseline, model.predict(X[:2]))
    assert baseline == pytest.approx(model.predict(X).mean(), rel=1e-4)


def test_inputs_that_are_only_numbered_are_no_spectrum():
    X = np.random.default_rng(0).normal(size=(60, 25))
    settings = krr_gui.tune(X, X[:, 0] - X.mean(axis=1)).settings
    assert (settings.derivative, settings.snv) == (0, False)
    with pytest.raises(KrrError, match="No spectrum was found"):
        krr_gui.fit(X[:, :5], X[:, 0], snv=True)
