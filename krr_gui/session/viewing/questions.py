"""What the user is asking a model: about one row, and for the best rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from krr_gui.core.asking.optimum import Goal, Proposals, propose
from krr_gui.core.asking.profile import Profile, profile
from krr_gui.core.asking.region import Limit
from krr_gui.core.asking.shapley import Explanation, explain
from krr_gui.core.scaling.preparation import UNSEEN
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats, KrrError
from krr_gui.session import notices
from krr_gui.session.tasks import Analysis, Job, Runner
from krr_gui.session.viewing.views import Views
from krr_gui.study.descriptions import target_text
from krr_gui.study.predicting.predictions import typed_row, typical_row
from krr_gui.study.selection import Study


class Questions(QObject):
    changed = Signal()
    proposed = Signal()

    def __init__(self, parent: QObject, views: Views) -> None:
        super().__init__(parent)
        self._views = views
        self.profile: Analysis[Profile] = Analysis(self)
        self.explanation: Analysis[Explanation] = Analysis(self)
        self._reader = Runner(self, self._misread)
        self.searcher = Runner(self, self._failed)
        self.typing_problem = ""
        self.search_problem = ""
        self.proposals: Proposals | None = None

    def row_for(self, model: TrainedModel) -> Floats:
        """Return the row on show, or a typical one if that does not suit this model."""
        row = np.array(self._views.state.row, float)
        preparation = model.preparation
        if len(row) == len(model.inputs) and self._views.state.row_of == model.keys:
            widths = np.array([item.width for item in model.inputs])
            codes = row[preparation.is_category]
            if ((codes >= UNSEEN) & (codes < widths[preparation.is_category])).all():
                return row
        return typical_row(model)

    def show_row(self, keys: Sequence[str], row: Floats | None, title: str = "") -> None:
        """Put a row on show, or with None, go back to a typical one."""
        self._reader.cancel()
        self.typing_problem = ""
        values = () if row is None else tuple(None if np.isnan(value) else value for value in row.tolist())
        self._views.change(row=values, row_of=tuple(keys), row_title=title)
        self.changed.emit()

    def show_row_of(self, study: Study, place: int, test: bool) -> None:
        dataset = study.dataset
        X = dataset.X_test if test else dataset.X
        y = dataset.y_test if test else dataset.y
        title = f"{study.row_name(place, test)}, actually {target_text(dataset.target, y[place])}"
        self.show_row(dataset.keys, X[place], title)

    def move(self, model: TrainedModel, place: int, value: float) -> None:
        row = self.row_for(model)
        row[place] = value
        self.show_row(model.keys, row)

    def type_row(self, model: TrainedModel, cells: Sequence[str]) -> None:
        self._reader.submit(partial(typed_row, model, tuple(cells)), partial(self.show_row, model.keys))

    def refuse_typing(self, problem: str) -> None:
        self._reader.cancel()
        self.typing_problem = problem
        self.changed.emit()

    def profile_of(self, model: TrainedModel, places: tuple[int, ...], level: float) -> Profile | None:
        row = self.row_for(model)
        work = partial(profile, model, row, places, level)
        found = self.profile.request((model, row.tobytes(), places, level), work, follow=True)
        return found if found and found.model.inputs == model.inputs else None

    def explanation_of(self, model: TrainedModel) -> Explanation | None:
        row = self.row_for(model)
        return self.explanation.request((model, row.tobytes()), partial(explain, model, row))

    def search(
        self, model: TrainedModel, goal: Goal, limits: dict[int, Limit], count: int | None, level: float
    ) -> None:
        near_data = self._views.state.near_data

        def work(job: Job) -> Proposals:
            return propose(model, goal, limits, job, count=count, near_data=near_data, level=level)

        def done(found: Proposals) -> None:
            self.proposals = found
            self.proposed.emit()
            self.show_row(model.keys, found.rows[0], "the first experiment" if count else "the best inputs")

        self.proposals = None
        self.search_problem = ""
        self.searcher.submit(work, done)
        self.changed.emit()

    def restore(self, proposals: Proposals | None) -> None:
        self.searcher.cancel()
        self.proposals = proposals
        self.search_problem = ""
        self.changed.emit()

    def refuse_search(self, error: KrrError) -> None:
        self.proposals = None
        self._failed(error)

    def proposals_for(self, model: TrainedModel | None) -> Proposals | None:
        return self.proposals if self.proposals and self.proposals.model is model else None

    def _misread(self, error: BaseException) -> None:
        self.refuse_typing(notices.explain(error).text)

    def _failed(self, error: BaseException) -> None:
        self.search_problem = notices.explain(error).text
        self.changed.emit()
