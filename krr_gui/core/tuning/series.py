"""Auto-tune along a time: a trend, a random walk, a short memory, and seasons that slowly change.

A record holds few independent forecasts far ahead. But its marginal likelihood is the product of the likelihoods of
forecasting each row from those before it (Dawid, 1984), so that gives the held-out deviance here.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from krr_gui.core.evidence.likelihood import Form
from krr_gui.core.evidence.maximising import Maximum
from krr_gui.core.evidence.periods import CALENDAR
from krr_gui.core.evidence.series import season_parts, trend_form
from krr_gui.core.kernels.parts import Part
from krr_gui.core.settings import Settings
from krr_gui.core.tuning import options
from krr_gui.core.tuning.trials import Trials
from krr_gui.core.validation.samples import sample_to_choose_by

MOST_ROWS = 750


def log_prior_of_periods(settings: Settings, rows: int) -> float:
    """A period that is not of the calendar was picked from about rows / 2 frequencies, all as likely beforehand."""
    picked = sum(part.period not in CALENDAR for part in settings.parts if part.period)
    return -picked * math.log(rows / 2)


def tune_series(trials: Trials) -> None:
    dataset = trials.dataset
    rows = sample_to_choose_by(dataset, MOST_ROWS, trials.given.seed)

    def attempt(forms: Iterable[Form], start: Maximum | None = None) -> None:
        for maximum in trials.maxima(((form, start) for form in forms), rows):
            # The forecasts from earlier origins give the error that is shown.
            candidate = trials.validated(maximum.settings, rows, maximum.freedom)
            surprise = maximum.negative_log_evidence - log_prior_of_periods(maximum.settings, len(rows))
            deviances = np.full(len(rows), 2 * surprise / len(rows))
            trials.record([replace(candidate, deviances=deviances, sample_size=len(rows), maximum=maximum)])

    def best() -> list[Maximum]:
        return [each.maximum for each in trials.ranked()[:1] if each.maximum]

    def with_season(form: Form, season: Part) -> Form:
        return form.but(parts=(*form.settings.parts, season))

    reshaping = options.reshaping(trials)
    settings = trials.given.but(**reshaping[0]) if reshaping else trials.given
    trend = trend_form(dataset, rows, settings, options.can_scale(trials, rows))
    seasons = season_parts(dataset)
    attempt([trend, *(with_season(trend, season) for season in seasons)])
    for season in seasons:
        for leader in best():
            if leader.form != trend and season not in leader.form.settings.parts:
                attempt([with_season(leader.form, season)], leader)
    for leader in best():
        attempt((leader.form.but(**change) for change in options.powers(trials)), leader)
