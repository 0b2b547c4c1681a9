"""Acting on the verdict."""

from dataclasses import replace
from functools import partial

from krr_gui.core.settings import Settings
from krr_gui.session.chosen_rows import RowChoice
from krr_gui.session.session import Session
from krr_gui.study.columns.roles import with_role
from krr_gui.study.verdict import Finding


def apply_remedy(session: Session, finding: Finding) -> None:
    workspace = session.workspace
    trainer = session.trainer
    selection = session.workspace.selection
    if selection is None:
        return
    refit = partial(trainer.train, paced=False)
    match finding.remedy:
        case "tune":
            trainer.tune()
        case "linear":
            trainer.train_each([Settings(kernel="linear", folds=trainer.settings.folds)])
        case "data":
            session.view_wanted.emit("Data")
        case "group" | "time":
            workspace.select(refit, roles=with_role(selection.roles, [finding.column], finding.remedy))
        case "last rows":
            workspace.select(refit, split=replace(selection.split, kind="first", count=len(selection.table) * 4 // 5))
        case "show":
            session.chosen.choose(RowChoice(place, True) for place in finding.places)
        case "exclude":
            session.chosen.choose(RowChoice(place, False) for place in finding.places)
            session.chosen.exclude()
