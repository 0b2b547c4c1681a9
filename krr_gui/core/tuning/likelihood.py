"""The marginal likelihood of the Gaussian process that matches a model, as a function of its settings.

The parameters are logs: of the ridge, and then for each kernel in the sum, of its gamma, its weight, and each input's
offset from that gamma. Gammas are measured against the default for their inputs, so that they carry over between
kernels and preparations.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.parts import PERIODIC, Part
from krr_gui.core.kernels.sums import Term, on_circle
from krr_gui.core.scaling.preparation import tame_variances
from krr_gui.core.settings import Settings
from krr_gui.core.tuning.derivatives import add_term
from krr_gui.core.types import Floats, Indices
from krr_gui.core.validation.exact import weights_map

USUAL_GAMMA, USUAL_RIDGE = 0.3, 0.05
LEAST_RIDGE_SHARE = 1e-10  # of the kernel's diagonal
WEAK_PULL, SHAPE_PULL = 0.1, 0.4  # precisions of the priors: on a size, and on the shape of a part


@dataclass(frozen=True)
class Form:
    """What is fitted. Its parts hold the centres of their priors, as multiples of their default gamma."""

    settings: Settings
    scaled: bool = False  # whether each input has a scale of its own
    gamma: float = USUAL_GAMMA
    pull: float = WEAK_PULL  # towards that gamma
    handicap: float = field(default=0.0, compare=False)  # in log likelihood, for being a less usual form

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


class Block:
    """The parameters of one kernel in the sum: its level, any weight, and then its offsets or its fade."""

    def __init__(self, form: Form, part: Part | None, term: Term, X: Floats, owner: Indices) -> None:
        self.part, self.kernel, self.points = part, term.kernel, X.take(term.columns, axis=1)
        self.inputs, owner = np.unique(owner[term.columns], return_inverse=True)
        variances = np.bincount(owner, tame_variances(self.points)).astype(float)
        self.usual = self.kernel.default_gamma(variances)
        self.is_weighted = part is not None and self.kernel.is_stationary()
        self.offsets = len(self.inputs) if form.scaled and len(self.inputs) > 1 else 0
        priors = [(form.gamma, form.pull) if part is None else (part.weight, WEAK_PULL)]
        if part and self.is_weighted:
            priors.insert(0, ((part.scales or (1,))[0] ** 2, SHAPE_PULL))
        self.design = np.zeros((len(owner), len(priors) + self.offsets))  # log gamma of each feature, by parameter
        self.design[:, 0], self.design[:, len(priors) :] = 1, np.eye(len(self.inputs), self.offsets)[owner]
        if part and part.kind == PERIODIC:
            self.spread, self.usual = self.usual**-0.5, 1.0
            self.points = on_circle(self.points - self.points.mean(), term.frequency, 1, 1 / self.spread)
            self.design = np.array([[1.0, 0, 0], [1, 0, 0], [0, 0, 1]])
            priors.append((part.fade**2, SHAPE_PULL))
        self.centre = np.append(np.log([centre for centre, _ in priors]), np.zeros(self.offsets))
        self.pull = np.append([pull for _, pull in priors], np.ones(self.offsets))

    def stretched(self, parameters: Floats) -> Floats:
        return self.points * self._root(self.usual * np.exp(self.design @ parameters))

    def gathered(self, per_feature: Floats) -> Floats:
        """Derivatives by parameter, from those that `add_term` gives."""
        found = per_feature[..., : len(self.design)] @ self.design
        if self.is_weighted:
            found[..., 1] = per_feature[..., -1]
        return found

    def _root(self, gammas: Floats) -> Floats:
        return np.asarray(gammas ** (1 / self.kernel.measure.degree))

    def level(self, parameters: Floats) -> float:
        return self.usual * math.exp(parameters[0])

    def scales(self, parameters: Floats, factor: float = 1) -> tuple[float, ...] | None:
        if not self.offsets and factor == 1:
            return None
        offsets = parameters[-self.offsets :] if self.offsets else np.zeros(len(self.inputs))
        return tuple(map(rounded, self._root(factor * np.exp(offsets))))

    def as_part(self, parameters: Floats, gamma: float) -> Part:
        assert self.part
        relative = self.level(parameters) / gamma
        if not self.is_weighted:
            return replace(self.part, weight=rounded(relative), scales=self.scales(parameters))
        fade = math.sqrt(math.exp(parameters[2]) / gamma) / self.spread if self.part.kind == PERIODIC else 0
        weight = rounded(math.exp(parameters[1]))
        return replace(self.part, weight=weight, scales=self.scales(parameters, relative), fade=rounded(fade))


class Surface:
    """The likelihood of one form on some rows. The signal's variance and the intercept are profiled out."""

    def __init__(self, form: Form, dataset: Dataset, rows: Indices) -> None:
        self.form, settings = form, form.settings
        preparation, X = dataset.prepared(settings.preparing)
        self.transform, self.actual = replace(settings.make_transform(dataset.y), gain=1.0), dataset.y[rows]
        y, power = self.transform.apply(self.actual), self.transform.power
        y = y - y.mean() if settings.intercept else y
        self.unit = float(np.abs(y).max()) or 1.0
        self.y, self.free_rows = y / self.unit, len(y) - settings.intercept
        # The Jacobian makes the likelihoods of differently transformed targets comparable.
        stretching = 0 if power == 1 else (power - 1) * np.log(self.actual + self.transform.offset).mean()
        self.log_jacobian = self.free_rows * float(stretching + math.log(power or 1) - math.log(self.unit))
        own = replace(settings, gamma=1.0, scales=None, parts=()).make_kernel(preparation)
        terms = [Term.whole(own, X.shape[1]), *(Term.of(part, 1, preparation) for part in settings.parts)]
        self.blocks = [
            Block(form, part, term, X[rows], preparation.owner)
            for part, term in zip((None, *settings.parts), terms, strict=True)
        ]
        ends = np.cumsum([1, *(len(block.centre) for block in self.blocks)]).tolist()
        self.places = list(map(slice, ends, ends[1:]))
        self.centre = np.concatenate(
            [[math.log(settings.ridge or USUAL_RIDGE)], *(each.centre for each in self.blocks)]
        )
        self.pull = np.concatenate([[0.01], *(each.pull for each in self.blocks)])

    def at(self, parameters: Floats) -> Likelihood:
        """Raises LinAlgError if the system is singular."""
        count, ridge = len(self.y), math.exp(parameters[0])
        system, derivatives = np.zeros((count, count)), []
        for block, place in zip(self.blocks, self.places, strict=True):
            weight = math.exp(parameters[place][1]) if block.is_weighted else None
            derivatives.append((block, add_term(system, block.kernel, block.stretched(parameters[place]), weight)))
        if ridge < LEAST_RIDGE_SHARE * system.diagonal().max() and not self.form.settings.ridge:
            raise np.linalg.LinAlgError  # on a target without noise, a part's weight would grow for ever
        system[np.diag_indices(count)] += ridge
        inverse, log_determinant = weights_map(system, self.form.settings.intercept)
        weights = inverse @ self.y
        variance = float(weights @ self.y) / self.free_rows
        if not (variance > 0 and inverse.diagonal().min() > 0):
            raise np.linalg.LinAlgError
        pulls = np.column_stack(
            [ridge * weights, *(block.gathered(each.times(weights)) for block, each in derivatives)]
        )
        traces = np.concatenate(
            [[ridge * inverse.trace()], *(block.gathered(each.traces(inverse)) for block, each in derivatives)]
        )
        fits = weights @ pulls / variance
        information = (pulls.T @ (inverse @ pulls) / variance - np.outer(fits, fits) / self.free_rows) / 2
        value = (self.free_rows * math.log(variance) + log_determinant) / 2
        return Likelihood(parameters, value, (traces - fits) / 2, information, weights / inverse.diagonal())

    def settings_at(self, point: Likelihood) -> Settings:
        (own, *blocks), (first, *rest) = self.blocks, (point.parameters[place] for place in self.places)
        gamma, settings = rounded(own.level(first)), self.form.settings
        return replace(
            settings,
            gamma=gamma,
            ridge=settings.ridge or rounded(math.exp(point.parameters[0])),
            scales=own.scales(first),
            parts=tuple(block.as_part(parameters, gamma) for block, parameters in zip(blocks, rest, strict=True)),
        )


def rounded(value: float) -> float:
    return float(f"{value:.3g}")
