"""The classic ridge lab: eight fits on a file of id, response and descriptors."""

from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core.settings import Settings
from krr_gui.core.solvers.table import CLOSED_FORM
from krr_gui.session.notices import Notices
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.viewing.views import Views
from krr_gui.session.workspace import Workspace
from krr_gui.study.columns.roles import default_roles
from krr_gui.study.selection import Selection, Split
from krr_gui.tables.table import NUMERIC
from krr_gui.wording import shortened

TRAINING_ROWS = 100
_RIDGE = Settings(kernel="linear", solver=CLOSED_FORM, form="primal", preprocess="none", intercept=False, ridge=10)
_BIAS = replace(_RIDGE, preprocess="center", intercept=True)
_POLYNOMIAL = replace(_BIAS, kernel="poly", form=None, gamma=1, degree=2)
LAB_RUNS = (
    _RIDGE,
    replace(_RIDGE, ridge=1),
    _BIAS,
    replace(_BIAS, ridge=1),
    replace(_BIAS, form="dual"),
    _POLYNOMIAL,
    replace(_POLYNOMIAL, ridge=50),
    replace(_POLYNOMIAL, ridge=50, degree=3),
)


def looks_like_the_lab(selection: Selection) -> bool:
    """No header, an id first, and more descriptors than there will be training rows."""
    table = selection.table
    is_large_enough = min(len(table), len(table.names)) > TRAINING_ROWS
    return is_large_enough and not table.reading.header and selection.roles[0] == "label"


def arranged_for_lab(selection: Selection) -> Selection:
    """The lab's roles and split, in place of whichever of the two the user has left at its default."""
    table = selection.table
    roles = selection.roles
    if len(roles) > 2 and table.kinds[1] == "number" and roles == default_roles(table):
        first = table.numbers(0) if table.kinds[0] in NUMERIC else None
        unique_whole = first is not None and (first % 1 == 0).all() and len(np.unique(first)) == len(first)
        if roles[0] == "label" or unique_whole:
            roles = ("label", *default_roles(table, 1)[1:])
    split = (
        Split("first", count=TRAINING_ROWS)
        if selection.split == Split() and len(table) > TRAINING_ROWS
        else selection.split
    )
    return replace(selection, roles=roles, split=split)


@dataclass(eq=False)
class Lab:
    workspace: Workspace
    trainer: Trainer
    views: Views
    notices: Notices

    def fill_table(self) -> None:
        if self.workspace.selection is None:
            return
        wanted = arranged_for_lab(self.workspace.selection)

        def train() -> None:
            target = shortened(wanted.table.names[wanted.columns("target")[0]])
            self.notices.confirmed.emit(f"The lab's eight runs predict {target}, with {wanted.split_text}.")
            self.trainer.train_each(LAB_RUNS)
            self.views.runs_wanted.emit(len(LAB_RUNS))

        self.workspace.select(train, roles=wanted.roles, split=wanted.split)
