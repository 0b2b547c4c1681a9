"""The banner that says how a table was read and what was left out, with the ways to undo that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from krr_gui.session.lessons.lab import Lab, looks_like_the_lab
from krr_gui.session.notices import Notice, Notices
from krr_gui.session.viewing.views import Views
from krr_gui.session.workspace import Workspace
from krr_gui.study.account import Line, account_for
from krr_gui.study.columns.roles import with_target

MOST_BANNER_NOTES = 3


@dataclass(eq=False)
class Summary:
    workspace: Workspace
    notices: Notices
    views: Views
    lab: Lab

    def show(self, first: str = "", without: str = "") -> None:
        """Show the summary after the text `first`, leaving out lines of the kind `without`."""
        if study := self.workspace.study:
            self.workspace.loader.submit(
                lambda _: [line for line in account_for(study.selection, study) if line.kind != without],
                partial(self._show_lines, first),
            )

    def choose_target(self, column: int) -> None:
        """Change the target, and show a summary that says whether the old one is now left out."""
        if (selection := self.workspace.selection) and selection.roles[column] != "target":
            roles = with_target(selection.table, selection.roles, column)
            self.workspace.select(partial(self.show, without="source"), roles=roles)

    def _show_lines(self, first: str, lines: list[Line]) -> None:
        """Show what fits in the banner. The Data tab has it all."""
        notable = sorted((line for line in lines if line.is_notable), key=lambda line: not line.undo_title)
        shown = [line for line in lines if not line.is_notable] + notable[:MOST_BANNER_NOTES]
        choices: dict[str, Callable[[], object]] = {
            line.undo_title: partial(self.workspace.undo, line) for line in shown if line.undo_title
        }
        if (selection := self.workspace.selection) and looks_like_the_lab(selection):
            choices["Fill the ridge lab table"] = self.lab.fill_table
        if len(notable) > MOST_BANNER_NOTES:
            choices[f"All {len(notable)} notes"] = partial(self.views.tab_wanted.emit, "Data")
        self.notices.show(Notice(first + " ".join(line.text for line in shown), choices=choices, passing=True))
