"""Which forms are tried on a table. Each stage starts from the best so far, and changes one thing."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from krr_gui.core.evidence.candidates import merit
from krr_gui.core.evidence.likelihood import USUAL_GAMMA, Form
from krr_gui.core.evidence.maximising import Fitted
from krr_gui.core.kernels.families import MATERN
from krr_gui.core.kernels.parts import ADDITIVE, LINEAR, Part
from krr_gui.core.settings import Settings
from krr_gui.core.tuning.trials import Start, Trials

HANDICAP = 2.5  # on few rows, the best of many forms is mostly the luckiest, and does worse than the first guess
USUAL_PARTS = (Part(LINEAR, weight=USUAL_GAMMA), Part(ADDITIVE, weight=USUAL_GAMMA))
KERNEL_CHOICES = [("matern", 2.5), ("rbf", None), ("matern", 1.5), ("matern", 0.5), ("laplacian", None)]


def kernel_choices(trials: Trials) -> list[dict[str, object]]:
    """The first is the best guess."""
    given = trials.given
    fixed = trials.fixed
    choices = KERNEL_CHOICES if "kernel" not in fixed else [(given.kernel, nu) for nu in reversed(MATERN)]
    choices = sorted(choices, key=lambda choice: not (trials.is_large and choice[1] == 0.5))
    chosen = [(name, nu if nu and name == "matern" and "nu" not in fixed else given.nu) for name, nu in choices]
    return [{"kernel": name, "nu": nu} for name, nu in dict.fromkeys(chosen)]


def scout(trials: Trials, each: Callable[[Fitted], object]) -> list[Fitted]:
    """On a few rows. Parts are added only where the kernel is left open."""
    found: list[Fitted] = []

    def attempt(starts: Sequence[Start]) -> list[Fitted]:
        tried = {fitted.form for fitted in found}
        new = trials.by_likelihood([start for start in starts if start[0] not in tried], trials.scouting_rows, 15, each)
        found.extend(new)
        return new

    def vary(leaders: Sequence[Fitted], changes: Sequence[dict[str, object]], handicap: float = 0) -> list[Fitted]:
        forms = {leader: replace(leader.form, handicap=leader.form.handicap + handicap) for leader in leaders}
        return attempt([(form.but(**change), leader) for leader, form in forms.items() for change in changes])

    first, *others = kernel_choices(trials)
    parts = () if {"kernel", "parts"} & set(trials.fixed) else USUAL_PARTS
    level = attempt([(Form(settings.but(**first, parts=parts)), None) for settings in trials.preparations()])
    if trials.can_scale:
        attempt([(replace(fitted.form, scaled=True), fitted) for fitted in level])
    climbing = leaders(found)
    for power in trials.powers():
        climbing = [fitted for fitted in vary(climbing, [{"power": power}]) if fitted in leaders(found)]
    vary(sorted(found, key=merit)[:1], others, HANDICAP)
    if parts and found:
        if trials.is_large:
            vary(finalists(found), [{"parts": ()}])
        else:
            vary([min(found, key=merit)], [{"parts": parts[:1]}, {"parts": ()}], HANDICAP / 2)
    return found


def leaders(found: Sequence[Fitted]) -> list[Fitted]:
    """The best with one gamma and the best with scales. One gamma stays in the race unless it is far behind."""
    classes = ([each for each in found if each.form.scaled == scaled] for scaled in (True, False))
    best = [min(alike, key=merit) for alike in classes if alike]
    return [each for each in best if each.error <= 1.5 * best[0].error]


def finalists(found: Sequence[Fitted]) -> list[Fitted]:
    """For the whole sample. More rows favour scales, and can change which kernel is best."""
    ranked = sorted(found, key=lambda each: merit(each) - 0.05 * each.form.scaled)
    rivals = (each for each in ranked if _own_kernel(each.settings) != _own_kernel(ranked[0].settings))
    return [*ranked[:1], *(list(rivals) or ranked[1:])[:1]]


def _own_kernel(settings: Settings) -> object:
    return settings.kernel, settings.nu
