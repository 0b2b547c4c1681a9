"""What was learned or chosen for one question never answers another."""

import numpy as np
import pandas as pd
import pytest
from driver import copied_python, run_python, save_as
from numpy.testing import assert_allclose, assert_array_equal

import krr_gui
from krr_gui.core.settings import RULES, Settings
from krr_gui.study.choices import MEASURED
from krr_gui.study.display import Bound
from krr_gui.study.selection import Excluded


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(3, 200))
    plain = a + np.sin(b) + 9 + 0.2 * random.normal(size=200)
    skewed = np.exp(1.2 * a + np.sin(2 * b) + 0.3 * random.normal(size=200))
    return pd.DataFrame({"a": a, "b": b, "c": c, "plain": plain, "skewed": skewed}).round(4)


@pytest.fixture
def path(frame, tmp_path):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


@pytest.fixture
def tuned(user, path):
    user.open(path)
    user.press("tune")
    run = user.session.runs.current
    assert run.model.settings.power != 1
    assert run.model.settings.optimism > 1
    return run


def test_another_target_starts_from_what_was_asked_and_the_first_gets_its_tuning_back(user, tuned):
    user.choose(user.window.data_panel.target, "plain")
    assert user.session.setup.settings == Settings()
    assert not user.window.attempts.isVisible()
    dataset = user.train().study.dataset
    assert_allclose(user.session.runs.current.model.weights, krr_gui.fit(dataset.X, dataset.y).weights)
    user.session.workspace.select(roles=tuned.study.selection.roles)
    user.wait()
    assert user.session.setup.settings == tuned.requested


def test_other_test_rows_end_the_tuning_but_fewer_rows_do_not(user, tuned):
    user.session.workspace.select(excluded=Excluded((3,)))
    assert user.session.setup.settings == tuned.requested
    user.wait()
    user.click("Shuffle")
    assert user.session.setup.settings == Settings()


@pytest.mark.parametrize(("name", "away"), [("kernel", "poly"), ("power", 1.0)])
def test_a_setting_that_is_changed_and_changed_back_gives_the_same_model(user, tuned, name, away):
    user.session.setup.change(**{name: away})
    user.session.setup.change(**{name: getattr(tuned.requested, name)})
    again = user.train()
    X = tuned.study.dataset.X_test
    assert again.validation == tuned.validation
    assert_array_equal(again.model.forecast(X).high, tuned.model.forecast(X).high)


def test_a_rename_keeps_the_parts(user, tmp_path):
    months = np.arange(96)
    sales = 50 + months / 2 + 20 * np.sin(months * np.pi / 6) + np.random.default_rng(0).normal(size=96)
    record = pd.DataFrame({"date": pd.date_range("2015-01-01", periods=96, freq="MS"), "sales": sales})
    record.to_csv(tmp_path / "record.csv", index=False)
    user.open(tmp_path / "record.csv")
    user.press("tune")
    tuned = user.session.runs.current
    user.session.workspace.rename(0, "month")
    user.wait()
    assert not user.session.stage.staleness()
    assert user.window.attempts.isVisible()
    assert user.train().validation.rmse == tuned.validation.rmse < 3
    assert ("month",) in [part.inputs for part in user.session.setup.settings.parts]


def test_the_window_shows_every_setting_that_it_holds(user, tuned):
    panel = user.window.settings_panel
    user.click(panel.more)
    assert {*panel.controls, *MEASURED} == set(RULES)
    settings = tuned.requested
    for value in (settings.optimism, *(settings.scales or ())):
        assert f"{value:g}" in panel.measured.text()
    user.click("Reset")
    with pytest.raises(krr_gui.KrrError, match="cannot be set by hand"):
        user.session.setup.change(gain=2)
    assert user.session.setup.settings == Settings()
    assert not panel.measured.isVisible()


@pytest.mark.parametrize(
    ("edit", "excluded"),
    [
        (lambda frame: frame.assign(later=np.arange(200) % 7 / 3), (4, 60)),
        (lambda frame: frame[:-1], (4, 60)),
        (lambda frame: frame.drop(index=[0, 1, 30]), (2, 57)),
        (lambda frame: frame.drop(index=4), (59,)),
        (lambda frame: frame[::-1], (139, 195)),
        (lambda frame: frame[frame.columns[::-1]], (4, 60)),
        (lambda frame: frame.assign(plain=frame.plain.mask(frame.index == 60, 0)).drop(index=0), (3, 59)),
    ],
)
def test_a_reload_keeps_roles_names_and_exclusions(user, frame, path, edit, excluded):
    workspace = user.session.workspace
    user.open(path)
    user.choose(user.window.data_panel.target, "plain")
    workspace.rename(0, "dose")
    workspace.select(excluded=Excluded((4, 60)))
    user.wait()
    edit(frame).to_csv(path, index=False)
    user.press("reload")
    assert workspace.study.dataset.target.name == "plain"
    assert set(workspace.study.dataset.names) == {"dose", "b", "c"}
    assert workspace.selection.excluded.rows == excluded
    assert ("no longer has 1 row" in user.message) == (len(excluded) == 1)


def test_copy_as_python_from_a_reopened_project_keeps_the_sheet_and_the_codes(user, frame, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        frame.to_excel(book, sheet_name="first", index=False)
        frame[:60].assign(b=frame.b.mask(frame.index % 9 == 0, 2.5)).to_excel(book, sheet_name="second", index=False)
    user.open(tmp_path / "book.xlsx")
    for change in ({"sheet": "second"}, {"missing": ("2.5",)}):
        user.session.workspace.reread(**change)
        user.wait()
    run = user.train()
    save_as(user, "save_project", tmp_path / "p.krrproj")
    user.open(tmp_path / "p.krrproj")
    assert_array_equal(run_python(copied_python(user)).weights, run.model.weights)


def test_copy_as_python_is_not_misled_by_the_names_of_columns(user, tmp_path):
    random = np.random.default_rng(0)
    names = [*(f"v{place}" for place in range(40)), "1-40", "none", "subject", "y"]
    table = pd.DataFrame(random.normal(size=(60, 44)), columns=names).assign(subject=np.arange(60) // 4)
    table.to_csv(tmp_path / "wide.csv", index=False)
    user.open(tmp_path / "wide.csv")
    user.session.workspace.select(roles=("input",) * 40 + ("ignored",) * 3 + ("target",))
    user.wait()
    run = user.train()
    model = run_python(copied_python(user))
    assert model.inputs == names[:40]
    assert_array_equal(model.weights, run.model.weights)


def test_the_goal_and_the_notes_belong_to_their_table(user, frame, path, tmp_path):
    session = user.session
    user.open(path)
    first = user.train()
    session.views.change(goal="min", bounds=(Bound("a", "0", "1"),))
    assert "Mind the gap" in user.report(tmp_path / "first.html", "Mind the gap")
    session.workspace.rename(0, "dose")
    user.wait()
    user.train()
    assert user.tab("Predict").best.bounds.model().index(0, 2).data() == "1"
    frame.to_csv(tmp_path / "other.csv", index=False)
    user.open(tmp_path / "other.csv")
    assert (session.views.state.goal, session.views.state.bounds) == ("max", ())
    assert session.notebook.on(session.workspace.selection.table) == ""
    assert session.notebook.on(first.study.selection.table) == "Mind the gap"


def test_the_verdict_does_not_offer_to_tune_what_was_just_tuned(user, tmp_path):
    pd.DataFrame(np.random.default_rng(2).normal(size=(400, 3))).add_prefix("v").to_csv(tmp_path / "n.csv", index=False)
    user.open(tmp_path / "n.csv")
    user.train()
    page = user.tab("Diagnose")
    assert "tune" in [finding.remedy for finding in page.verdict.findings]
    user.press("tune")
    assert [finding.remedy for finding in page.verdict.findings if finding.kind == "mean"] == ["data"]
