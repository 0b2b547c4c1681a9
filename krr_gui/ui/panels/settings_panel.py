"""The model and training settings. Only those that apply are shown."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QToolButton, QWidget

from krr_gui.core.analysis.ranges import setting_span
from krr_gui.core.automatic.seasons import wants_seasons
from krr_gui.core.kernels.families import KERNELS
from krr_gui.core.scaling.spectra import DERIVATIVES
from krr_gui.core.scaling.transform import POWERS
from krr_gui.core.settings import PREPROCESSING, RULES, Settings
from krr_gui.core.solvers.table import SOLVERS
from krr_gui.session.lessons.course import Course
from krr_gui.session.notices import Notices
from krr_gui.session.training.follower import Follower
from krr_gui.session.training.outlook import equivalent_ridge
from krr_gui.session.training.pacing import PACES
from krr_gui.session.training.setup import Setup
from krr_gui.session.viewing.analyses import Analyses
from krr_gui.session.viewing.overlay import ExactOverlay
from krr_gui.session.viewing.stage import Stage
from krr_gui.session.viewing.views import Views
from krr_gui.session.workspace import Workspace
from krr_gui.study.descriptions import approximation_text, cost_text, extras_of, measured_text, setting_title
from krr_gui.ui.panels.duality_note import DualityNote
from krr_gui.ui.panels.parts_editor import PartsEditor
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import ElidedLabel, button, describe, label, restyle, say
from krr_gui.ui.widgets.choices import Choice, Segments
from krr_gui.ui.widgets.layout import STRETCH, box, column, field, row
from krr_gui.ui.widgets.log_slider import LogSlider
from krr_gui.ui.widgets.number_box import NumberBox
from krr_gui.wording import number

SLIDERS = ("gamma", "ridge", "decay", "learning_rate")
OPTIONS: dict[str, dict[Any, str]] = {
    "kernel": {name: kernel.title for name, kernel in KERNELS.items()},
    "nu": {0.5: "ν = 1/2, rough", 1.5: "ν = 3/2", 2.5: "ν = 5/2, smooth"},
    "power": POWERS,
    "derivative": DERIVATIVES,
    "preprocess": PREPROCESSING,
    "solver": {name: solver.title for name, solver in SOLVERS.items()},
    "form": {"primal": "Primal", "dual": "Dual"},
}
MODEL = ("kernel", "nu", "degree", "gamma", "coef0", "threshold")
TRAINING = ("solver", "form", "centers", "ridge", "decay", "learning_rate", "epochs", "batch")
MORE = (
    "parts",
    "power",
    "non_negative",
    "preprocess",
    "reshape",
    "mark_gaps",
    "derivative",
    "snv",
    "intercept",
    "tolerance",
    "absolute_tolerance",
    "folds",
    "seed",
)
NOTICEABLE_SECONDS = 2


class SettingsPanel(QWidget):
    def __init__(
        self,
        analyses: Analyses,
        course: Course,
        follower: Follower,
        notices: Notices,
        overlay: ExactOverlay,
        setup: Setup,
        stage: Stage,
        views: Views,
        workspace: Workspace,
        theme: Theme,
    ) -> None:
        super().__init__()
        self._course = course
        self._follower = follower
        self._notices = notices
        self._overlay = overlay
        self._setup = setup
        self._stage = stage
        self._views = views
        self._workspace = workspace
        self._theme = theme
        self.controls: dict[str, Any] = {}
        self._lines: dict[str, QWidget] = {}
        for name in (*MODEL, *TRAINING, *MORE):
            self._lines[name] = self._line(name)
        self.like_ridge = ElidedLabel("hint")
        self.cost = label(style="hint", wrap=True)
        self.like_ridge.setToolTip("With enough epochs, SGD settles near the closed form with this ridge.")
        self.overlay = QCheckBox("Show it")
        describe(self.overlay, "Show the closed form", "Draw the closed form with this ridge, which SGD approaches.")
        self.overlay.clicked.connect(overlay.want)
        self._ridge_line = box(ridge_row := row(self.like_ridge, self.overlay))
        ridge_row.setStretch(0, 1)
        self.pace = Choice(
            "Pace", "Slow a quick run down to watch it; the result is the same.", {name: name for name in PACES}
        )
        self.pace.chosen.connect(self._setup.set_pace)
        self._pace_line = field("Pace", self.pace)
        reset = button("Reset", "Take away what Auto-tune found, and any parts and transforms.", self._setup.reset)
        self._extras = ElidedLabel("hint")
        self._extras_line = box(extras_row := row(self._extras, reset))
        extras_row.setStretch(0, 1)
        self.measured = label(style="hint", wrap=True)
        self.duality = DualityNote(analyses, setup, workspace)
        self.more = QToolButton()
        self.more.setObjectName("disclosure")
        self.more.setText("More")
        self.more.setCheckable(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        describe(
            self.more, "More settings", "Show added parts, transforms, the intercept, the tolerance and the folds."
        )
        self._headings = [label("MODEL", "heading"), label("TRAINING", "heading")]
        for heading in self._headings:
            heading.setContentsMargins(0, 6, 0, 0)
        lines = self._lines
        self.setLayout(
            column(
                self._headings[0], *(lines[name] for name in MODEL), self._extras_line,
                self._headings[1], *(lines[name] for name in TRAINING[:5]), self._ridge_line,
                *(lines[name] for name in TRAINING[5:]), self._pace_line, self.duality,
                row(self.more, STRETCH), *(lines[name] for name in MORE), self.measured, self.cost, spacing=5,
            )
        )  # fmt: skip
        setup.changed.connect(self._refresh_unless_dragging)
        stage.changed.connect(self._refresh_unless_dragging)
        self.more.toggled.connect(self._restyle)
        theme.changed.connect(self._restyle)
        notices.changed.connect(self._mark_problem)
        views.changed.connect(self._refresh_for_lesson)
        self._lesson = ""

    def _line(self, name: str) -> QWidget:
        title = setting_title(name)
        rule = RULES[name]
        control: Any
        line: QWidget
        if name in SLIDERS:
            control = line = LogSlider(name, title)
            control.dragged.connect(partial(self._follower.drag, name))
            control.released.connect(self._follower.release)
            control.entered.connect(lambda value: self._follower.enter(**{name: value}))
            control.box.refused.connect(self._notices.refuse)
        elif name == "parts":
            control = line = PartsEditor(self._setup, self._workspace)
        elif name in OPTIONS:
            control = (
                Segments(rule.help, OPTIONS[name])
                if name in ("solver", "form")
                else Choice(title, rule.help, OPTIONS[name])
            )
            control.chosen.connect(partial(self._change, name))
            line = control if name == "solver" else field(title, control)
        elif rule.type is bool:
            control = line = QCheckBox(title)
            describe(control, title, rule.help)
            control.clicked.connect(lambda checked: self._change(name, checked))
        else:
            control = NumberBox(title, rule.help, partial(self._change, name), whole=rule.type is int)
            control.blank = "auto" if getattr(Settings, name) is None else ""
            control.refused.connect(self._notices.refuse)
            line = box(row(label(title), STRETCH, control))
        self.controls[name] = control
        return line

    def _change(self, name: str, value: Any) -> None:
        self._setup.change(**{name: value})

    def _restyle(self) -> None:
        self.more.setIcon(self._theme.icon("less" if self.more.isChecked() else "more", self._theme.look.muted))
        self.refresh()

    def _mark_problem(self) -> None:
        """The banner says what is wrong. Words here would move the controls below."""
        notice = self._notices.current
        for name, control in self.controls.items():
            if isinstance(number_box := getattr(control, "box", control), NumberBox):
                restyle(number_box, "blamed", notice is not None and notice.about == name)

    def _refresh_for_lesson(self) -> None:
        if (lesson := self._views.state.lesson) != self._lesson:
            self._lesson = lesson
            self.refresh()

    def _refresh_unless_dragging(self) -> None:
        """A drag can change only the sliders, and the plots need the time."""
        if self._follower.dragging:
            self._refresh_sliders()
        else:
            self.refresh()

    def _refresh_sliders(self) -> None:
        settings = self._setup.settings
        run = self._stage.run
        study = self._workspace.study
        dataset = study.dataset if study else None
        chosen = run.automatic_values(settings, study) if run else {}
        self.controls["epochs"].display(settings.epochs, chosen.get("epochs"))
        for name in filter(settings.applies, SLIDERS):
            self.controls[name].display(
                getattr(settings, name), chosen.get(name), setting_span(name, settings, dataset)
            )
        if settings.method.by_epoch:
            self.like_ridge.setText(self._ridge_hint())

    def refresh(self) -> None:
        self._refresh_sliders()
        settings = self._setup.settings
        planned = self._setup.outlook.planned
        full = not self._theme.presenting
        lesson = self._course.lesson
        kept = (*SLIDERS, "epochs", *(lesson.controls if lesson else ()))
        for name, control in self.controls.items():
            wanted = self.more.isChecked() and full if name in MORE else full or name in kept
            is_idle = name == "batch" and planned.batch == 1 and not self.more.isChecked()
            self._lines[name].setVisible(wanted and planned.applies(name) and self._suits_data(name) and not is_idle)
            value = getattr(settings, name)
            if isinstance(control, QCheckBox):
                control.setChecked(value)
            elif name == "kernel":
                self._show_kernel()
            elif isinstance(control, NumberBox) and name != "epochs":
                control.display(value, getattr(planned, name))
            elif name not in (*SLIDERS, "epochs"):
                control.display(getattr(planned, name))
        for widget in (*self._headings, self.more):
            widget.setVisible(full)
        self._show_extras(full)
        self.duality.setVisible(full and planned.applies("form"))
        self._pace_line.setVisible(settings.method.by_epoch)
        self.pace.display(self._setup.pace)
        self._ridge_line.setVisible(settings.method.by_epoch)
        self.overlay.setChecked(self._overlay.wanted)
        say(self.cost, self._cost_hint(planned))

    def _suits_data(self, name: str) -> bool:
        """Some controls wait for data that calls for them, unless they have been set."""
        if getattr(self._setup.settings, name) != getattr(Settings, name):
            return True
        dataset = self._workspace.study.dataset if self._workspace.study else None
        if name == "threshold":
            return bool(dataset and dataset.target.is_binary)
        return name not in ("derivative", "snv") or bool(dataset and dataset.channels)

    def _show_kernel(self) -> None:
        study = self._workspace.study
        outlook = self._setup.outlook
        could_have_seasons = study and wants_seasons(study.dataset, self._setup.settings.but(kernel=None))
        automatic = {None: "Trend and seasons"} if could_have_seasons else {}
        self.controls["kernel"].offer(automatic | OPTIONS["kernel"])
        self.controls["kernel"].display(None if outlook.has_seasons else outlook.planned.kernel)

    def _show_extras(self, full: bool) -> None:
        settings = self._setup.settings
        study = self._workspace.study
        extras = ", ".join(extras_of(settings))
        if self._setup.is_tuned:
            self._extras.setText(f"Tuned, with {extras}" if extras else "Tuned for this target")
        else:
            self._extras.setText(f"With {extras}" if extras else "")
        self._extras_line.setVisible(full and bool(self._extras.text()))
        is_open = full and self.more.isChecked()
        say(self.measured, measured_text(settings, study.dataset.names) if study and is_open else "")

    def _ridge_hint(self) -> str:
        ridge = equivalent_ridge(self._setup.settings, self._stage.run, self._workspace.study)
        return "like a ridge" if ridge is None else f"like ridge {number(ridge, 2)}"

    def _cost_hint(self, planned: Settings) -> str:
        hints = []
        expected = self._setup.outlook.cost
        if (study := self._workspace.study) and (text := approximation_text(planned, *study.dataset.shape)):
            hints.append(text)
        if expected and expected.seconds > NOTICEABLE_SECONDS:
            hints.append(cost_text(expected))
        if expected and not self._setup.outlook.quick:
            hints.append("Too slow to follow a slider, so it refits on release.")
        return " ".join(hints)
