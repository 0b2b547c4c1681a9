"""Auto-tune for groups. The likelihood takes rows for independent, so it only proposes forms.

Whole groups are then held out to set each proposal's gamma and ridge, and to choose among them.
"""

from dataclasses import replace

from krr_gui.core.monitor import Quiet
from krr_gui.core.numerics.parallel import in_order
from krr_gui.core.tuning.independent import SCOUTING_ROWS, scout, try_plain_kernels
from krr_gui.core.tuning.trials import Trials
from krr_gui.core.validation.samples import sample_to_choose_by

MOST_ROWS = 750


def tune_groups(trials: Trials) -> None:
    given = trials.given
    rows = sample_to_choose_by(trials.dataset, MOST_ROWS, given.seed)
    # Leave-one-out errors would flatter, so they are neither shown nor compared with the others.
    maxima = scout(Trials(trials.dataset, given, trials.fixed, Quiet(trials.monitor)), rows[:SCOUTING_ROWS])
    try_plain_kernels(trials, rows, maxima[0] if maxima else None)
    with_one_gamma = [each for each in maxima if not each.form.scaled]
    without_parts = [each for each in maxima if not each.settings.parts]
    proposals = dict.fromkeys([*maxima[:1], *with_one_gamma[:1], *without_parts[:1]])
    settings = [replace(each.settings, gamma=None, ridge=given.ridge) for each in proposals]
    trials.record(in_order(lambda each: trials.by_validation(each, rows), settings))
