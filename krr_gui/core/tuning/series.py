"""Which forms are tried along a time: a trend, a random walk, a short memory, and seasons that slowly change.

Their likelihood is that of forecasting each row from those before it, so it decides between them.
"""

from collections.abc import Callable

import numpy as np

from krr_gui.core.kernels.parts import ADDITIVE, LINEAR, PERIODIC, SMOOTH, Part
from krr_gui.core.tuning.evidence import Fitted
from krr_gui.core.tuning.likelihood import Form
from krr_gui.core.tuning.periods import CALENDAR, find_periods
from krr_gui.core.tuning.trials import Start, Trials

SLOW_GAMMA = 0.05
SLOW_PULL = 1.0
MEMORY_STEPS = 3
WORTH_A_SEASON = 2.0, 5.0, 10.0  # in log likelihood: of the calendar, the only one, and one of several
# A log carries growth on without end and the plain scale stops it, so a record must clearly favour either to the root.
FAVOUR_OF_THE_ROOT = 3.0


def series_model(trials: Trials, each: Callable[[Fitted], object]) -> Fitted | None:
    dataset = trials.dataset
    assert dataset.time is not None and dataset.times is not None
    time = (dataset.inputs[dataset.time].name,)
    moments = len(np.unique(dataset.times[trials.rows]))
    memory = Part(SMOOTH, time, 0.02, (moments / 12**0.5 / MEMORY_STEPS,))
    parts = (Part(LINEAR), Part(ADDITIVE, weight=0.03), memory)
    settings = trials.preparations()[-1].but(kernel="matern", nu=1.5, parts=parts)
    form = Form(settings, trials.can_scale, SLOW_GAMMA, SLOW_PULL)
    powers = trials.powers()
    form = form.but(power=powers[0]) if powers else form
    seasons = [Part(PERIODIC, time, 0.1, (1.0,), period, fade=0.17) for period in find_periods(dataset)]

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
