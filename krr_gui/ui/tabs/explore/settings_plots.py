"""The side of the Explore tab: a sweep of one setting, or a map of two."""

from functools import partial

from PySide6.QtWidgets import QWidget

from krr_gui.core.analysis.sweeps import ErrorMap, Sweep
from krr_gui.ui.plotting.figure import Axis, Figure
from krr_gui.ui.tabs.explore import figures as explore
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.widgets.layout import column

MAP = "map"


class SettingsPlots(QWidget):
    def __init__(self, page: Page) -> None:
        super().__init__()
        self._session, self._analysis = page.session, page.session.analyses.sweep
        page.watch(self._analysis)
        self.errors, self.sizes = page.add_plot(), page.add_plot()
        layout = column(self.errors, self.sizes, spacing=0)
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        self._drawn: object = None

    def display(self, what: str | None) -> None:
        """`what` is the name of a setting, MAP, or None for nothing."""
        self.setVisible(what is not None)
        self.sizes.setVisible(what != MAP)
        study, settings = self._session.workspace.study, self._session.trainer.settings
        if what is None or study is None:
            self._analysis.clear()
            self._show_message("Open a table or an example first.")
            return
        varied = ("gamma", "decay" if settings.method.by_epoch else "ridge") if what == MAP else (what,)
        found = self._session.analyses.sweep_of(study, settings, varied, self._session.trainer.dragging)
        run = self._session.shown
        used = run.model.settings if run else settings
        current = [getattr(used if getattr(settings, name) is None else settings, name) for name in varied]
        if (found, current) == self._drawn and found:
            return
        self._drawn = found, current
        if isinstance(found, ErrorMap) and what == MAP:
            self.errors.draw(explore.map_figure(found, (current[0], current[1]), partial(self._use, varied)))
        elif isinstance(found, Sweep):
            for plot, figure in zip((self.errors, self.sizes), explore.sweep_figures(found, current[0]), strict=True):
                plot.draw(figure)
        else:
            self._show_message(self._analysis.problem or "Working…")

    def _show_message(self, message: str) -> None:
        self._drawn = None
        self.errors.draw(Figure("Error", Axis(), Axis(), message=message))
        self.sizes.draw(Figure("Size of the weights"))

    def _use(self, names: tuple[str, ...], *values: float) -> None:
        self._session.trainer.enter(**dict(zip(names, values, strict=True)))
