"""Which forms are tried along a time: a trend, a random walk, a short memory, and seasons that slowly change.

Their likelihood is that of forecasting each row from those before it, so it decides between them.
"""

from collections.abc import Callable

from krr_gui.core.evidence.likelihood import Form
from krr_gui.core.evidence.maximising import Fitted
from krr_gui.core.evidence.periods import CALENDAR
from krr_gui.core.evidence.series import season_parts, trend_form
from krr_gui.core.kernels.parts import Part
from krr_gui.core.tuning.trials import Start, Trials

WORTH_A_SEASON = 2.0, 5.0, 10.0  # in log likelihood: of the calendar, the only one, and one of several
# A log carries growth on without end and the plain scale stops it, so a record must clearly favour either to the root.
FAVOUR_OF_THE_ROOT = 3.0


def series_model(trials: Trials, each: Callable[[Fitted], object]) -> Fitted | None:
    dataset = trials.dataset
    form = trend_form(dataset, trials.rows, trials.preparations()[-1], trials.can_scale)
    powers = trials.powers()
    form = form.but(power=powers[0]) if powers else form
    seasons = season_parts(dataset)

    def attempt(*starts: Start) -> list[Fitted]:
        return trials.by_likelihood(starts, None, 25, each)

    def with_season(form: Form, season: Part) -> Form:
        return form.but(parts=(*form.settings.parts, season))

    def misfit(fitted: Fitted) -> float:
        favour = FAVOUR_OF_THE_ROOT * (fitted.settings.power == 0.5)
        periods = [part.period for part in fitted.settings.parts if part.period]
        price = sum(WORTH_A_SEASON[(period not in CALENDAR) * min(2, len(periods))] for period in periods)
        return fitted.negative_log_evidence + price - favour

    if not (found := attempt((form, None), *((with_season(form, season), None) for season in seasons))):
        return None
    best = min(found, key=misfit)
    for season in (season for season in seasons if best.form != form and season not in best.form.settings.parts):
        best = min([best, *attempt((with_season(best.form, season), best))], key=misfit)
    others = [(best.form.but(power=power), best) for power in ((1.0, *powers[1:]) if powers else ())]
    return min([best, *attempt(*others)], key=misfit)
