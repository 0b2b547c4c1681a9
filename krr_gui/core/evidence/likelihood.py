"""The marginal likelihood of the Gaussian process that matches a model, as a function of its settings.

The parameters are logs: of the ridge, and then for each kernel in the sum, of its gamma, its weight, and each input's
offset from that gamma. Gammas are measured against the default for their inputs, so that they carry over between
kernels and preparations.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.summands import Summand, rounded
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats, Indices
from krr_gui.core.validation.exact import weights_map

LEAST_ROWS = 8  # With fewer, the likelihood says too little to fit by.
USUAL_GAMMA = 0.3
USUAL_RIDGE = 0.05
LEAST_RIDGE_SHARE = 1e-10  # of the kernel's diagonal
WEAK_PULL = 0.1
SHAPE_PULL = 0.4  # precisions of the priors: on a size, and on the shape of a part


@dataclass(frozen=True)
class Form:
    """What is fitted. Its parts hold the centres of their priors, as multiples of their default gamma."""

    settings: Settings
    scaled: bool = False  # whether each input has a scale of its own
    gamma: float = USUAL_GAMMA
    pull: float = WEAK_PULL  # towards that gamma
    inputs: tuple[int, ...] = ()  # If there are any, the model's own kernel ignores the others.

    def but(self, **changes: object) -> "Form":
        return replace(self, settings=self.settings.but(**changes))


@dataclass(frozen=True, eq=False)
class Likelihood:
    """One set of parameters, judged on one sample."""

    parameters: Floats
    negative_log_likelihood: float
    gradient: Floats
    information: Floats
    residuals: Floats  # leave-one-out, of `Surface.y`


def _prior(form: Form, summand: Summand) -> tuple[Floats, Floats]:
    """Return the means and the precisions of the normal priors on a summand's parameters."""
    if summand.part is None:
        values = [form.gamma]
        precisions = [form.pull]
    else:
        values = summand.shared_values()
        precisions = [SHAPE_PULL] * len(values)
        precisions[1 if summand.has_weight else 0] = WEAK_PULL
    offsets = summand.offset_count
    return np.append(np.log(values), np.zeros(offsets)), np.append(precisions, np.ones(offsets))


class Surface:
    """The likelihood of one form on some rows. The signal's variance and the intercept are profiled out."""

    def __init__(self, form: Form, dataset: Dataset, rows: Indices) -> None:
        self.form = form
        settings = form.settings
        preparation, X = dataset.prepared(settings.preparing)
        self.target = settings.make_target(dataset)
        self.actual = dataset.y[rows]
        y = self.target.encode(self.actual)
        power = self.target.transform.power
        y = y - y.mean() if settings.intercept else y
        self.unit = float(np.abs(y).max()) or 1.0
        self.y = y / self.unit
        self.free_rows = len(y) - settings.intercept
        # The Jacobian makes the likelihoods of differently transformed targets comparable.
        stretching = 0 if power == 1 else (power - 1) * np.log(self.actual + self.target.transform.offset).mean()
        self.log_jacobian = self.free_rows * float(stretching + math.log(power or 1) - math.log(self.unit))
        own = replace(settings, gamma=1.0, scales=None, parts=()).make_kernel(preparation)
        whole = Summand.whole(own, preparation)
        self._input_count = len(preparation.inputs)
        summands = [whole.over(form.inputs) if form.inputs else whole]
        summands += [Summand.of(part, 1, preparation) for part in settings.parts]
        self.summands = [replace(each, fits_scales=form.scaled) for each in summands]
        self.X = X[rows]
        means, precisions = zip(*(_prior(form, each) for each in self.summands), strict=True)
        ends = np.cumsum([1, *map(len, means)]).tolist()
        self.places = list(map(slice, ends, ends[1:]))
        self.centre = np.concatenate([[math.log(settings.ridge or USUAL_RIDGE)], *means])
        self.pull = np.concatenate([[0.01], *precisions])
        self._typical = np.concatenate([[0.0], *(each.typical_parameters(self.X) for each in self.summands)])

    def _of_each(self, parameters: Floats) -> list[tuple[Summand, Floats]]:
        """Pair each summand with its own parameters, no longer measured from the typical ones."""
        absolute = parameters + self._typical
        return [(summand, absolute[place]) for summand, place in zip(self.summands, self.places, strict=True)]

    def at(self, parameters: Floats) -> Likelihood:
        """Raises LinAlgError if the system is singular."""
        count = len(self.y)
        ridge = math.exp(parameters[0])
        system = np.zeros((count, count))
        derivatives = [summand.add_to(system, self.X, own) for summand, own in self._of_each(parameters)]
        if ridge < LEAST_RIDGE_SHARE * system.diagonal().max() and not self.form.settings.ridge:
            raise np.linalg.LinAlgError  # on a target without noise, a part's weight would grow for ever
        system[np.diag_indices(count)] += ridge
        inverse, log_determinant = weights_map(system, self.form.settings.intercept)
        weights = inverse @ self.y
        variance = float(weights @ self.y) / self.free_rows
        if not (variance > 0 and inverse.diagonal().min() > 0):
            raise np.linalg.LinAlgError
        pulls = np.column_stack([ridge * weights, *(each.times(weights) for each in derivatives)])
        traces = np.concatenate([[ridge * inverse.trace()], *(each.traces(inverse) for each in derivatives)])
        fits = weights @ pulls / variance
        information = (pulls.T @ (inverse @ pulls) / variance - np.outer(fits, fits) / self.free_rows) / 2
        value = (self.free_rows * math.log(variance) + log_determinant) / 2
        return Likelihood(parameters, value, (traces - fits) / 2, information, weights / inverse.diagonal())

    def settings_at(self, point: Likelihood) -> Settings:
        (first, own), *added = self._of_each(point.parameters)
        gamma = rounded(math.exp(own[0]))
        scales = first.scales_at(own)
        if self.form.inputs:
            kept = dict(zip(self.form.inputs, scales or [1.0] * len(self.form.inputs), strict=True))
            scales = tuple(kept.get(place, 0.0) for place in range(self._input_count))
        return replace(
            self.form.settings,
            gamma=gamma,
            ridge=self.form.settings.ridge or rounded(math.exp(point.parameters[0])),
            scales=scales,
            parts=tuple(summand.part_at(parameters, gamma) for summand, parameters in added),
        )
