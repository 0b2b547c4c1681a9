import json
import os
import zipfile

import numpy as np
import pytest
from cases import SAMPLES
from numpy.testing import assert_allclose
from reference import sample

import krr_gui
from krr_gui import KrrError
from krr_gui.core.monitor import UNWATCHED
from krr_gui.places import MANIFEST
from krr_gui.storage.project_file import load_project
from krr_gui.tables import limits

EXPECTED = json.loads((SAMPLES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ["model-1", "model-2"])
def test_every_model_format_still_opens(name):
    model = krr_gui.load_model(SAMPLES / f"{name}.krr")
    assert_allclose([model.predict(EXPECTED["rows"]), *model.interval(EXPECTED["rows"])], EXPECTED[name], rtol=1e-9)


def test_two_classes_of_the_second_format_keep_their_chances_and_labels():
    model = krr_gui.load_model(SAMPLES / "model-2-classes.krr")
    rows, chances, labels = EXPECTED["model-2-classes"]
    assert_allclose(model.probability(rows), chances, rtol=1e-9)
    assert list(model.predict(rows)) == labels


def test_the_third_model_format_opens_with_its_pretreatment_and_threshold():
    model = krr_gui.load_model(SAMPLES / "model-3.krr")
    rows = np.sin(np.outer([1, 2, 3], np.linspace(0, 2, 20)))
    chances, labels = EXPECTED["model-3"]
    assert_allclose(model.probability(rows), chances, rtol=1e-9)
    assert list(model.predict(rows)) == labels


def test_the_third_project_format_opens_with_its_search():
    project = load_project(SAMPLES / "project-3.krrproj")
    (run,) = project.runs
    assert run.model.predict(run.study.dataset.X[:2]) == pytest.approx(EXPECTED["project-3"])
    assert project.search.standing.best.settings == project.settings
    assert project.settings.is_quadratic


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


def test_a_tuned_project_of_the_second_format_keeps_what_was_learned_apart():
    project = load_project(SAMPLES / "project-2-tuned.krrproj")
    (run,) = project.runs
    forecast = run.model.forecast(run.study.dataset.X_test[:2])
    assert_allclose([forecast.prediction, forecast.high], EXPECTED["project-2-tuned"], rtol=1e-6)
    assert run.is_tuned
    assert project.choices.asked == krr_gui.Settings()
    assert project.settings == run.requested
    assert project.settings.parts == run.model.settings.parts
    assert project.notes == {project.selection.table.identity: "For Monday"}
    assert project.display.bounds[0][:3] == ("price", "1.2", "1.5")
