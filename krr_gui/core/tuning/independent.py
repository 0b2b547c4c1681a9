"""Auto-tune for independent rows. Each stage starts from the best form so far, and changes one thing."""

from collections.abc import Iterable
from dataclasses import replace

from krr_gui.core.evidence.likelihood import Form
from krr_gui.core.evidence.maximising import Maximum
from krr_gui.core.kernels.summands import rounded
from krr_gui.core.numerics.parallel import in_order
from krr_gui.core.tuning import options
from krr_gui.core.tuning.screening import active_inputs
from krr_gui.core.tuning.trials import NEWTON_STEPS, Start, Trials
from krr_gui.core.types import Indices
from krr_gui.core.validation.samples import sample_to_choose_by

SCOUTING_ROWS = 400
GAMMA_GROWTH = 0.15
MOST_GAMMA_GROWTH = 1.6
REFINING_STEPS = 6  # This is enough for a fit that starts near its maximum.


def sample_size(rows: int) -> int:
    """The sample grows slowly with the table, so that the search stays about as long as the fit that follows it."""
    return min(rows, 3000, round(1000 * (rows / 1000) ** 0.25))


def tune_independent(trials: Trials) -> None:
    rows = sample_to_choose_by(trials.dataset, sample_size(len(trials.dataset.y)), trials.given.seed)
    few = rows[: max(SCOUTING_ROWS, len(rows) // 3)]
    maxima = scout(trials, few)
    if maxima and len(rows) > len(few):
        refits = trials.maxima([(each.form, each) for each in finalists(maxima)], rows, REFINING_STEPS)
        share = len(rows) / len(trials.dataset.y)
        trials.record(trials.left_out(for_whole_table(each, share), rows) for each in refits)
    try_plain_kernels(trials, rows, maxima[0] if maxima else None)


def for_whole_table(maximum: Maximum, share: float) -> Maximum:
    """Raise gamma if the sample is a small share of the table, since more rows can show finer detail."""
    settings = maximum.settings
    if share > 1 / 3 or not (settings.gamma and settings.family.is_stationary()):
        return maximum
    growth = min(share**-GAMMA_GROWTH, MOST_GAMMA_GROWTH)
    return replace(maximum, settings=settings.but(gamma=rounded(settings.gamma * growth)))


def finalists(maxima: list[Maximum]) -> list[Maximum]:
    """Return the best, and the best of the others that has no parts, since more rows can do their work."""
    best, *others = maxima
    return [best, *sorted(others, key=lambda each: bool(each.settings.parts and best.settings.parts))[:1]]


def scout(trials: Trials, rows: Indices) -> list[Maximum]:
    """Return the maxima of the forms that were tried, best first."""

    def ranked() -> list[Maximum]:
        return [each.maximum for each in trials.ranked() if each.maximum]

    def attempt(starts: Iterable[Start], steps: int = NEWTON_STEPS) -> None:
        tried = {each.form for each in ranked()}
        maxima = trials.maxima((start for start in starts if start[0] not in tried), rows, steps)
        trials.record(trials.left_out(each, rows) for each in maxima)

    kernels = options.kernels(trials)
    parts = options.parts(trials)
    first = Form(trials.given.but(**kernels[0], **parts[0]))
    attempt((first.but(**change), None) for change in [{}, *options.reshaping(trials), *options.pretreatments(trials)])
    if options.can_scale(trials, rows):
        attempt([(replace(each.form, scaled=True), each) for each in ranked()[:2]])
    if inputs := active_inputs(trials.dataset, trials.given.seed):
        attempt([(Form(first.settings.but(parts=()), scaled=True, inputs=inputs), None)])
    attempt(
        [(best.form.but(**change), best) for best in ranked()[:1] for change in options.powers(trials)], REFINING_STEPS
    )
    for best in ranked()[:1]:
        # These start afresh, since the kernel must now do the work that it had left to the parts.
        simpler = [best.form.but(**change) for change in parts[1:]]
        for change in options.quadratic(trials, rows):  # Its equation reads best with nothing transformed.
            simpler += [Form(each.but(**change)) for each in (first.settings, best.form.settings)]
        attempt((form, None) for form in dict.fromkeys(simpler))
    smooth = [each for each in ranked() if not each.settings.is_quadratic]
    attempt([(best.form.but(**change), best) for best in smooth[:1] for change in kernels], REFINING_STEPS)
    return ranked()


def try_plain_kernels(trials: Trials, rows: Indices, best: Maximum | None) -> None:
    """Try those that have no gamma, as the table is and prepared as the best form has it."""
    given = trials.given
    alike = given.but(**{name: getattr(best.settings, name) for name in options.TRANSFORMS}) if best else given
    changes = [*options.linear(trials), *options.fingerprints(trials)]
    settings = dict.fromkeys(each.but(**change) for each in (given, alike) for change in changes)
    trials.record(in_order(lambda each: trials.by_validation(each, rows), list(settings)))
