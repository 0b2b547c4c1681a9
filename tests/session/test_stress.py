"""Random orders of what a user can do. KRR_STRESS_ACTIONS sets how many, for a longer run than CI's."""

import os
import random

import numpy as np
import pandas as pd
import pytest
from driver import LEFT, layers
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QMessageBox, QProgressDialog
from reference import DATA, sample, save_csv

from krr_gui.session.chosen_rows import RowChoice
from krr_gui.ui.panels.parts_editor import MEANINGS, PartDialog, PartsEditor
from krr_gui.ui.plotting.figure import Points
from krr_gui.wording import number

ACTIONS = int(os.environ.get("KRR_STRESS_ACTIONS", "150"))


class Monkey:
    """Acts without waiting for the work before to end."""

    def __init__(self, user, folder, seed):
        self.user = user
        self.window = user.window
        self.folder = folder
        self.random = random.Random(seed)
        (folder / "broken.csv").write_text("a,b\n1,2\n3,4,5\n")
        (folder / "tiny.csv").write_text("c,y\np,1\nq,1\np,1\n")
        tables = [
            save_csv(folder / f"{rows}.csv", *sample(rows, inputs)) for rows, inputs in ((25, 1), (90, 2), (560, 4))
        ]
        X, y = sample(70, 2)
        months = pd.date_range("2020-01-01", periods=70, freq="MS")
        pd.DataFrame({"at": months, "x": X[:, 0], "y": y + months.month}).to_csv(folder / "series.csv", index=False)
        patients = {"subject": np.arange(70) // 5, "a": X[:, 0], "b": X[:, 1], "y": (y > y.mean()).astype(int)}
        pd.DataFrame(patients).to_csv(folder / "classes.csv", index=False)
        tables += [folder / "series.csv", folder / "classes.csv"]
        self.files = [*tables, DATA / "penguins.csv", folder / "broken.csv", folder / "tiny.csv"]
        self.moves = (
            [self.command] * 8
            + [self.run] * 6
            + [self.open, self.drag, self.drag, self.choose, self.choose, self.pick, self.poke, self.rest, self.rest]
            + [self.look_beside, self.look_beside, self.rewind, self.go_on, self.ask, self.ask]
            + [self.open, self.forecast, self.add_part, self.take_attempt, self.exclude]
        )

    def act(self):
        self.random.choice(self.moves)()
        self.user.qtbot.wait(self.random.choice([0, 0, 1, 5, 30]))
        self.answer_dialogs()

    def command(self):
        self.user.action(
            self.random.choice([name for name in self.window.commands.actions if name not in ("quit",)])
        ).trigger()

    def run(self):
        self.user.action(
            self.random.choice(["train", "train", "train", "pause", "step", "stop", "continue", "tune", "delete"])
        ).trigger()

    def open(self):
        self.window.open_file(self.random.choice([*self.files, *sorted(self.folder.glob("*.krr*"))]))

    def drag(self):
        if sliders := [
            name for name, control in self.user.controls.items() if hasattr(control, "slider") and control.isVisible()
        ]:
            self.user.grab_slider(self.random.choice(sliders))
            for _ in range(self.random.randrange(4)):
                self.user.slide(self.random.randint(-70, 70))
                self.user.qtbot.wait(self.random.choice([0, 10]))
            self.user.let_go()

    def choose(self):
        """Any list or button that is in view."""
        kinds = ("QComboBox", "QPushButton", "QCheckBox")
        controls = [each for each in self.window.centralWidget().findChildren(object) if any(map(each.inherits, kinds))]
        if controls := [each for each in controls if each.isVisible() and each.isEnabled()]:
            control = self.random.choice(controls)
            if not control.inherits("QComboBox"):
                control.click()
            elif control.count():
                control.setCurrentIndex(self.random.randrange(control.count()))
                control.activated.emit(control.currentIndex())

    def look_beside(self):
        self.window.tabs.show_page("Explore")
        page = self.window.tabs.current
        self.user.session.views.show_beside(self.random.choice(["spectrum", "matrix", "bias", "update", "epochs"]))
        QTest.mouseMove(page.upper_plot.viewport(), QPoint(self.random.randrange(400), self.random.randrange(200)))

    def ask(self):
        self.window.tabs.show_page("Predict")
        self.user.session.views.change(asking=self.random.choice(["profiler", "why", "best", "many"]))
        page = self.window.tabs.current
        for table in (page.one_row.values.model(), page.best.bounds.model()):
            if table.rowCount():
                cell = table.index(self.random.randrange(table.rowCount()), self.random.choice(table.editable))
                table.setData(cell, self.random.choice(["", "0", "2.5", "-1e9", "Adelie", "nan", "1e400"]))
        self.random.choice([page.best.best, page.best.suggest, page.one_row.typical]).click()

    def forecast(self):
        self.window.tabs.show_page("Explore")
        self.user.qtbot.wait(5)
        if (box := self.window.tabs.page("Explore").horizon.box).isVisible():
            self.user.type(box, self.random.choice(["", "0.001", "3", "1e9"]), wait=False)
            self.user.click("As a table", wait=False)

    def add_part(self):
        parts = self.window.findChild(PartsEditor).chosen
        parts.setCurrentIndex(self.random.randrange(parts.count()))
        parts.activated.emit(parts.currentIndex())

    def take_attempt(self):
        table = self.window.attempts.table
        if count := table.model().rowCount():
            table.activated.emit(table.model().index(self.random.randrange(count), 0))

    def exclude(self):
        if study := self.user.session.workspace.study:
            self.user.session.chosen.choose([RowChoice(self.random.randrange(len(study.dataset.y)), False)])
            self.user.action("exclude").trigger()

    def rewind(self):
        if (bar := getattr(self.window.tabs.current, "timeline", None)) and bar.slider.isEnabled():
            bar.slider.setValue(self.random.randint(0, bar.slider.maximum()))

    def go_on(self):
        self.user.action(self.random.choice(["lesson_next", "lesson_next", "lesson_back"])).trigger()

    def pick(self):
        table = self.window.runs_panel.table
        if count := table.model().rowCount():
            table.scrollTo(index := table.model().index(self.random.randrange(count), 2))
            modifier = self.random.choice([Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier])
            QTest.mouseClick(table.viewport(), LEFT, modifier, table.visualRect(index).center())

    def poke(self):
        if plots := [plot for plot in self.window.tabs.current.plots if plot.isVisible()]:
            plot = self.random.choice(plots)
            QTest.mouseClick(
                plot.viewport(),
                LEFT,
                pos=QPoint(self.random.randrange(1, plot.width()), self.random.randrange(1, plot.height())),
            )

    def answer_dialogs(self):
        for dialog in [each for each in self.window.findChildren(QDialog) if each.isVisible()]:
            if isinstance(dialog, QMessageBox):
                self.random.choice(dialog.buttons()).click()
            elif isinstance(dialog, QFileDialog) and self.random.random() < 0.8:
                if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
                    (path := self.folder / f"saved.{dialog.defaultSuffix()}").unlink(missing_ok=True)
                else:
                    path = self.random.choice(self.files)
                dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
                dialog.accept()
            elif isinstance(dialog, PartDialog):
                dialog.kind.display(self.random.choice(list(MEANINGS)))
                dialog.inputs.setCurrentRow(self.random.randrange(dialog.inputs.count()))
                dialog.period.setText(self.random.choice(["", "1", "365.25", "1e-300"]))
                self.user.click("OK", dialog, wait=False)
                dialog.close()
            elif hasattr(dialog, "notes"):
                dialog.accept()
            else:
                dialog.close()

    def rest(self):
        """Let the work end, and check that what is shown belongs to the selected run."""
        session = self.user.session
        session.setup.set_pace("Full speed")

        def finished():
            if session.trainer.job:
                session.trainer.job.paused = False
            return session.idle and not any(each.isVisible() for each in self.window.findChildren(QProgressDialog))

        self.user.until(finished)
        self.user.wait()
        session.views.change(epoch=None)
        self.user.wait()
        assert self.user.action("train").isEnabled() == (session.workspace.study is not None)
        panel = self.window.runs_panel
        run = session.runs.current
        assert {panel.runs[index.row()] for index in panel.table.selectionModel().selectedRows()} == set(
            session.runs.selected
        )
        assert not session.trainer.busy
        assert not session.follower.holding
        diverged = session.preview.diverged
        assert diverged or session.stage.run is run
        if run and run.result and not diverged and self.window.tabs.current_title == "Training":
            page = self.window.tabs.current
            dataset = run.result.dataset
            assert page.scores.rows["train"]["MSE"] == number(run.result.train.mse)
            drawn = run.result.fitted if dataset.target.classes else layers(page.plots[3], Points, colour="train")[0].y
            assert drawn == pytest.approx(run.model.predict(dataset.X), rel=1e-2, abs=1e-2 * np.abs(dataset.y).max())
            assert bool(session.stage.staleness()) == (
                not run.is_on(session.workspace.study)
                or bool(run.differences(session.setup.settings, session.workspace.study))
            )


@pytest.mark.parametrize("seed", range(max(2, ACTIONS // 250)))
def test_random_use(user, tmp_path, seed):
    monkey = Monkey(user, tmp_path, seed)
    for _ in range(min(ACTIONS, 250)):
        monkey.act()
    if seed % 2:  # the others close the window in the middle of whatever it is doing
        monkey.rest()
    assert user.window.isVisible()
