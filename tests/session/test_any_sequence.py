"""After any sequence of actions, what is on show decides the model, and no work has gone without a question.

KRR_SEQUENCES sets how many seeded sequences are tried, for a longer run than CI's.
"""

import os
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from driver import User, copied_python, run_python, save_as
from numpy.testing import assert_allclose

from krr_gui.core.kernels.parts import Part
from krr_gui.core.settings import Settings
from krr_gui.session.chosen_rows import RowChoice
from krr_gui.storage.project_file import load_project
from krr_gui.study.choices import MEASURED, Choices
from krr_gui.study.columns.roles import with_role
from krr_gui.study.selection import build_study

STEPS = 30
NAMES = ("dose", "heat", "1-2", "none", "flow rate", "a", "b")


def work_on_show(selection, settings):
    """The user's edits, in a form that can be compared across windows and files."""
    return selection.table.identity, selection.table.names, selection.roles, selection.excluded, settings


class Scientist:
    def __init__(self, user, folder, seed):
        self.user = user
        self.session = user.session
        self.folder = folder
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.frames = {folder / name: self.rows(48) for name in ("first.csv", "second.csv")}
        for path, frame in self.frames.items():
            frame.to_csv(path, index=False)
        self.projects = {}  # Each holds the work that was on show when it was last saved.
        self.session.setup.set_pace("Full speed")
        user.open(folder / "first.csv")
        self.fresh = self.on_show

    def rows(self, count):
        a, b, c, noise = self.numbers.normal(size=(4, count))
        columns = {
            "a": a,
            "b": b,
            "c": c,
            "plain": 9 + a * b / 2 + noise / 5,
            "skewed": np.exp(a + np.sin(b) + noise / 4),
        }
        return pd.DataFrame(columns).round(4)

    @property
    def selection(self):
        return self.session.workspace.selection

    @property
    def on_show(self):
        return work_on_show(self.selection, self.session.setup.settings)

    def kept_work(self):
        runs = [*self.session.runs.all, *(run for path in self.projects for run in load_project(path).runs)]
        saved = [load_project(path) for path in self.projects]
        return [
            self.fresh,
            *(work_on_show(run.study.selection, run.requested) for run in runs),
            *(work_on_show(project.selection, project.settings) for project in saved),
        ]

    def replacing(self, act):
        """Whatever is not asked about must still be somewhere afterwards."""
        before = self.on_show
        runs = [run.model.weights.tobytes() for run in self.session.runs.all]
        choices = [Choices(), *(run.choices for run in self.session.runs.all)]
        trained_settings = [each.on(self.selection) for each in choices]
        act()
        if self.user.question:
            answer = self.random.choice(["Discard", "Cancel"])
            self.user.answer(answer)
            assert answer == "Discard" or self.on_show == before
            return answer == "Discard"
        kept = self.kept_work()
        assert before[:-1] in [work[:-1] for work in kept]
        assert before[-1] in [*(work[-1] for work in kept), *trained_settings]
        saved = [run for path in self.projects for run in load_project(path).runs]
        assert set(runs) <= {run.model.weights.tobytes() for run in (*self.session.runs.all, *saved)}
        return True

    # The actions

    def tune(self):
        self.user.press("tune")

    def rename(self):
        if (name := self.random.choice(NAMES)) not in self.selection.table.names:
            self.session.workspace.rename(self.random.randrange(len(self.selection.roles)), name)

    def change_target(self):
        self.session.summary.choose_target(self.selection.table.keys.index(self.random.choice(["plain", "skewed"])))

    def change_role(self):
        column = self.selection.table.keys.index(self.random.choice("bc"))
        role = self.random.choice(["input", "input", "ignored", "time"])
        self.session.workspace.select(roles=with_role(self.selection.roles, [column], role))

    def change_setting(self):
        name = self.selection.table.names[self.random.choice(self.selection.inputs)]
        options = {
            "kernel": ["rbf", "matern", "linear", "laplacian"],
            "solver": ["closed-form", "closed-form", "sgd", "nystrom"],
            "power": [1.0, 0.0],
            "gamma": [None, 0.2],
            "parts": [(*self.session.setup.settings.parts[-2:], Part("additive", (name,)))],
        }
        setting = self.random.choice(list(options))
        self.session.setup.change(**{setting: self.random.choice(options[setting])})

    def exclude(self):
        self.session.chosen.choose([RowChoice(self.random.randrange(20), False)])
        self.user.press("exclude")

    def undo(self):
        if (action := self.user.action(self.random.choice(["undo", "undo", "redo"]))).isEnabled():
            action.trigger()

    def reload(self):
        path = self.selection.table.file
        frame = self.frames[path]
        self.frames[path] = self.random.choice(
            [frame[:-1], pd.concat([frame, self.rows(3)]), frame.assign(extra=self.numbers.normal(size=len(frame)))]
        )
        self.frames[path].to_csv(path, index=False)
        roles = dict(zip(self.selection.table.names, self.selection.roles, strict=True))
        self.user.press("reload")
        assert roles.items() <= dict(zip(self.selection.table.names, self.selection.roles, strict=True)).items()

    def save(self):
        if self.session.document.path:
            path = self.session.document.path
            assert self.projects[path][0] == self.on_show[0] or self.projects[path] in self.runs_work()
            self.user.press("save_project")
        else:
            save_as(self.user, "save_project", path := self.folder / f"{len(self.projects)}.krrproj")
        self.projects[path] = self.on_show

    def runs_work(self):
        return [work_on_show(run.study.selection, run.requested) for run in self.session.runs.all]

    def reopen(self):
        if self.projects:
            path = self.random.choice(list(self.projects))
            if self.replacing(lambda: self.user.open(path)):
                assert self.on_show == self.projects[path]

    def open_file(self):
        if self.replacing(lambda: self.user.open(self.random.choice(list(self.frames)))):
            self.fresh = self.on_show
            assert self.session.setup.settings == Settings()

    def select_run(self):
        if runs := self.session.runs.all:
            self.session.opener.select_runs([(run := self.random.choice(runs)).number])
            if self.user.question:
                self.user.answer("Discard")
            assert self.on_show == work_on_show(run.study.selection, run.requested)

    # The check

    def train_and_compare(self, qtbot):
        run = self.user.train()
        assert self.session.notices.current is None or self.session.notices.current.kind != "error"
        X = run.study.dataset.X_test
        want = run.model.forecast(X)

        fresh = User(qtbot)
        fresh.session.workspace.restore(build_study(self.selection))
        fresh.session.setup.use(choices_for(fresh.session.workspace.study, self.session.setup.settings))
        assert fresh.session.setup.settings == self.session.setup.settings
        assert_allclose(fresh.train().model.forecast(X).high, want.high)
        fresh.leave()

        if self.is_read_from(self.frames[self.selection.table.file]):  # An older project may be behind its file.
            repeated = run_python(copied_python(self.user))
            assert_allclose(repeated.predict(X), want.prediction)
            assert_allclose(repeated.interval(X)[1], want.high)

    def is_read_from(self, frame):
        return np.array_equal(np.column_stack(self.selection.table.columns), frame.to_numpy(), equal_nan=True)


def choices_for(study, settings):
    """Nothing but these values, as though they had all been entered in a new window."""
    if settings == settings.with_defaults(MEASURED) and not settings.parts:
        return Choices(settings)
    return Choices(replace(settings.with_defaults(MEASURED), parts=())).tuned(study, settings)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KRR_SEQUENCES", "4"))))
def test_any_sequence(user, qtbot, tmp_path, seed):
    person = Scientist(user, tmp_path, seed)
    edits = [person.tune, person.rename, person.change_target, person.change_role, person.change_setting]
    others = [person.exclude, person.undo, person.reload, person.save, person.reopen, person.open_file]
    for step in range(STEPS):
        person.random.choice([*edits, *edits, *others, person.save, person.select_run])()
        user.wait()
        if step % 5 == 4:
            person.train_and_compare(qtbot)
