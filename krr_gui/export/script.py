"""A model as one Python file that needs only numpy."""

import inspect
from string import Template

import numpy as np

from krr_gui.core.chances import chance
from krr_gui.core.kernels.kernel import plain_source
from krr_gui.core.scaling.preparation import Preparation
from krr_gui.core.scaling.spectra import pretreated
from krr_gui.core.scaling.transform import Transform, restored
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats
from krr_gui.places import bundled
from krr_gui.study.columns.matching import are_names
from krr_gui.tables import names
from krr_gui.tables.table import MISSING_TEXT


def _lines(values: Floats, per_line: int = 5) -> str:
    flat = values.ravel()
    return (
        "".join(
            f"\n{' '.join(map(repr, flat[start : start + per_line].tolist()))}"
            for start in range(0, len(flat), per_line)
        )
        + "\n"
    )


def restoring_source(transform: Transform) -> str:
    """Python that defines in_units(f)."""
    helper = ""
    value = "f"
    if transform.power != 1:
        helper = f"{plain_source(restored)}\n\n"
        numbers = (f"{name}={getattr(transform, name)!r}" for name in ("power", "offset", "gain", "top"))
        value = f"restored(f, {', '.join(numbers)})"
    if transform.non_negative:
        value = f"np.maximum({value}, 0.0)"
    return f"{helper}def in_units(f):\n    return {value}\n"


def _pretreating_source(preparation: Preparation) -> str:
    """Python that defines pretreat(features), which changes the columns of a spectrum in place."""
    if (treatment := preparation.pretreatment) is None:
        return 'def pretreat(features):\n    """This model has no spectrum to pretreat."""\n'
    columns = np.searchsorted(preparation.owner, treatment.channels).tolist()
    arguments = f"{len(columns)}, {treatment.taps!r}, {treatment.snv}"
    return (
        f"{plain_source(pretreated)}\n\ndef pretreat(features):\n    channels = {columns}\n"
        f"    features[:, channels] = pretreated(features[:, channels], {arguments})\n"
    )


def _classes_source(model: TrainedModel) -> str:
    """Python that defines predict(X) from values(X), and for two classes, probability(X)."""
    if not model.target.is_binary:
        return "predict = values\n"
    target = model.target
    places = f"(probability(X) > {target.threshold!r}).astype(int)"
    labels = f"def predict(X):\n    return np.array({list(target.classes)!r})[{places}]"
    return (
        f"{plain_source(chance)}\n\ndef probability(X):\n"
        f'    """The chance of the second class."""\n    return chance(values(X), {target.odds!r})\n'
        f"\n\n{labels if model.target.is_labelled else 'predict = values'}\n"
    )


def model_script(model: TrainedModel) -> str:
    """Names from the user's file appear only as `repr` literals, so none of them can become code."""
    preparation = model.preparation
    centers, weights, kernel = model.terms
    stretch = kernel.exported(np.ones(centers.shape[1]))
    inputs = [
        (item.name, item.kind, list(item.levels) or fill)
        for item, fill in zip(model.inputs, preparation.fill.tolist(), strict=True)
    ]
    shapes = zip(model.inputs, preparation.anchor.tolist(), preparation.knee.tolist(), strict=True)
    return Template((bundled("resources") / "model_script.py.template").read_text("utf-8")).substitute(
        target=repr(model.target.name),
        inputs="\n".join(f"    {described!r}," for described in inputs),
        constant=repr([item.name for item, is_it in zip(model.inputs, preparation.constant, strict=True) if is_it]),
        named=repr(are_names(model.spelling.keys_of(model.columns[:-1]))),
        units=repr(model.spelling.units),
        aliases=repr(model.spelling.aliases),
        columns=repr(list(model.columns)),
        missing=repr((*MISSING_TEXT, *map(str.lower, model.spelling.missing))),
        codes=repr({item.name: codes for item in model.inputs if (codes := model.spelling.missing_numbers(item.name))}),
        reshaped=repr({item.name: (anchor, knee) for item, anchor, knee in shapes if knee}),
        marked=repr([item.name for item, is_it in zip(model.inputs, preparation.marked, strict=True) if is_it]),
        kernel=f"{kernel.source()}\n\n{_pretreating_source(preparation)}\n\n{restoring_source(model.target.transform)}",
        spelling="\n\n".join(
            inspect.getsource(function) for _, function in inspect.getmembers(names, inspect.isfunction)
        ),
        classes=_classes_source(model),
        bias=repr(model.bias),
        shift=_lines(preparation.shift),
        scale=_lines(preparation.scale),
        stretch=_lines(stretch),
        weights=_lines(weights),
        centers=_lines(centers * stretch, centers.shape[1]),
    )
