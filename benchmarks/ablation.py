"""What each rule of Auto-tune and of the intervals is worth: python benchmarks/ablation.py [WORD ...]

Each rule is switched off in turn, on the development half of the corpus or on the kind of table that it is for. Words
choose the rules whose names or kinds hold them. A rule that makes no clear difference should be deleted.
"""

import functools
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace
from unittest.mock import patch

import kinds
import numpy as np
import peers

import krr_gui
from krr_gui.core.tuning import options
from krr_gui.core.uncertainty.intervals import Calibration
from krr_gui.core.uncertainty.noise import PREDICTION, Trend


def tables():
    return peers.tables("development")


def series():
    return peers.series("development")


def always(answer):
    return lambda *arguments: answer


@dataclass(frozen=True)
class Rule:
    name: str
    cases: object
    stand_ins: dict  # Each takes the place of a name in krr_gui.core.
    learn: object = krr_gui.tune


def _no_gaps(model, X, *_):
    return np.zeros(len(X))


def _level_beyond_reach(**fields):
    return replace(Calibration(**fields), steepness=0.0)


TUNING = (
    Rule("Penalty", tables, {"tuning.criterion.PENALTY": 0}),
    Rule("Scales", tables, {"tuning.options.can_scale": always(False)}),
    Rule("Parts", tables, {"tuning.options.parts": always([{}])}),
    Rule("Fewer parts", tables, {"tuning.options.parts": always([{"parts": options.USUAL_PARTS}])}),
    Rule("Other kernels", tables, {"tuning.options.KERNELS": options.KERNELS[:1]}),
    Rule("Linear kernel", tables, {"tuning.options.linear": always([])}),
    Rule("Linear kernel", kinds.logistic_classes, {"tuning.options.linear": always([])}),
    Rule("Reshaping and marks", tables, {"tuning.options.reshaping": always([])}),
    Rule("Powers of y", tables, {"tuning.options.powers": always([])}),
    Rule("Powers of y", kinds.skewed_targets, {"tuning.options.powers": always([])}),
    Rule("Nothing below zero", tables, {"tuning.search.is_amount": always(False)}),
    Rule("Quadratic kernel", kinds.designs, {"tuning.options.quadratic": always([])}),
    Rule("Pretreatments", kinds.spectra, {"tuning.options.pretreatments": always([])}),
    Rule("Screening", kinds.interactions, {"tuning.independent.active_inputs": always(())}),
    Rule("Tanimoto kernel", kinds.fingerprints, {"tuning.options.fingerprints": always([])}),
    Rule("One standard error", kinds.rare_classes, {"tuning.trials.prefers_equations": always(False)}),
    Rule("One standard error", kinds.logistic_classes, {"tuning.trials.prefers_equations": always(False)}),
    Rule("One standard error", kinds.designs, {"tuning.trials.prefers_equations": always(False)}),
    Rule("Finer gamma", kinds.robot_arms, {"tuning.independent.GAMMA_GROWTH": 0}),
    Rule("Seasons", series, {"tuning.series.season_parts": always([])}),
    Rule("Powers of a series", series, {"tuning.options.powers": always([])}),
    Rule("Powers of a series", kinds.panels, {"tuning.options.powers": always([])}),
    Rule("Prior on periods", kinds.walks, {"tuning.series.log_prior_of_periods": always(0.0)}),
)
_LEVEL = Trend(PREDICTION, np.zeros(1), np.zeros((2, 1)))
INTERVALS = (
    Rule("Optimism", tables, {"tuning.criterion.MOST_OPTIMISM": 1}),
    Rule("Trends", tables, {"uncertainty.noise.MOST_TRENDS": 0}, krr_gui.fit),
    Rule("Trends in the inputs", kinds.uneven_noise, {"uncertainty.noise.MOST_TRIED_INPUTS": 0}, krr_gui.fit),
    Rule("Asymmetry", kinds.skewed_noise, {"uncertainty.noise._asymmetry": always(_LEVEL)}, krr_gui.fit),
    Rule("Allowance", tables, {"uncertainty.calibration._allowance": always(1.0)}, krr_gui.fit),
    Rule("Beyond the reach", kinds.edges, {"uncertainty.calibration.Calibration": _level_beyond_reach}, krr_gui.fit),
    Rule(
        "Gaps",
        kinds.gaps,
        {"uncertainty.calibration.gap_spreads": _no_gaps, "trained.gap_spreads": _no_gaps},
        krr_gui.fit,
    ),
    Rule("Growth ahead", series, {"uncertainty.intervals.Horizon.factor": lambda _, ahead: np.ones(len(ahead))}),
    Rule("Allowance for forecasts", series, {"uncertainty.calibration.FORECAST_ALLOWANCE": 1.0}),
)


@functools.cache
def _with_every_rule(learn, cases):
    return peers.outcome(learn, cases())


def _change(without, with_it):
    """Return the geometric mean change, with its standard error. No one table counts for more than a factor of 2."""
    logs = np.log((without / with_it).clip(0.5, 2))
    return f"{np.expm1(logs.mean()):+.1%} ± {logs.std(ddof=1) / np.sqrt(len(logs)):.1%}"


def measure(rule):
    on = _with_every_rule(rule.learn, rule.cases)
    with ExitStack() as stack:
        for name, stand_in in rule.stand_ins.items():
            stack.enter_context(patch(f"krr_gui.core.{name}", stand_in))
        off = peers.outcome(rule.learn, rule.cases())
    if rule in TUNING:
        worth = f"error {_change(off.ratios, on.ratios)}, over 10% worse on {np.sum(off.ratios > 1.1 * on.ratios)}"
    else:
        coverage = f"coverage {off.covered.mean():.1%} against {on.covered.mean():.1%}"
        worth = f"interval score {_change(off.interval_scores, on.interval_scores)}, {coverage}"
    print(f"| {rule.name} | {len(on.ratios)} {rule.cases.__name__.replace('_', ' ')} | {worth} |", flush=True)


if __name__ == "__main__":
    print("| Rule | Tried on | Without it |\n| --- | --- | --- |")
    for rule in (*TUNING, *INTERVALS):
        title = f"{rule.name} {rule.cases.__name__}".lower()
        if not sys.argv[1:] or any(word.lower() in title for word in sys.argv[1:]):
            measure(rule)
