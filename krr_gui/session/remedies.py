"""Acting on the verdict."""

from dataclasses import dataclass, replace
from functools import partial

from krr_gui.core.settings import Settings
from krr_gui.session.chosen_rows import ChosenRows, RowChoice
from krr_gui.session.training.setup import Setup
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.training.tuner import Tuner
from krr_gui.session.viewing.views import Views
from krr_gui.session.workspace import Workspace
from krr_gui.study.columns.roles import with_role
from krr_gui.study.verdict import Finding


@dataclass(eq=False)
class Remedies:
    workspace: Workspace
    setup: Setup
    trainer: Trainer
    tuner: Tuner
    views: Views
    chosen: ChosenRows

    def apply(self, finding: Finding) -> None:
        selection = self.workspace.selection
        if selection is None:
            return
        refit = partial(self.trainer.train, paced=False)
        match finding.remedy:
            case "tune":
                self.tuner.tune()
            case "linear":
                self.trainer.train_each([Settings(kernel="linear", folds=self.setup.settings.folds)])
            case "data":
                self.views.tab_wanted.emit("Data")
            case "group" | "time":
                self.workspace.select(refit, roles=with_role(selection.roles, [finding.column], finding.remedy))
            case "last rows":
                split = replace(selection.split, kind="first", count=len(selection.table) * 4 // 5)
                self.workspace.select(refit, split=split)
            case "show":
                self.chosen.choose(RowChoice(place, True) for place in finding.places)
            case "exclude":
                self.chosen.choose(RowChoice(place, False) for place in finding.places)
                self.chosen.exclude()
