"""A run's mathematics with its own sizes and values, in words and as a numpy script that repeats it."""

import html
import inspect
from pathlib import Path
from typing import Any

import numpy as np

from krr_gui.core.kernels.parts import KINDS
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.scaling.transform import POWERS, Transform
from krr_gui.core.solvers.sgd.batches import LEAST_DAMPING, RECENCY
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import KrrError
from krr_gui.export.script import restoring_source
from krr_gui.storage.atomic import atomic_write, write_text
from krr_gui.study.descriptions import approximation_text, equation_text, method_name, part_text, settings_text
from krr_gui.wording import counted, number


def explanation(result: TrainingResult) -> str:
    """HTML."""
    model = result.model
    rows = len(result.dataset.y)
    features = len(result.model.preparation.owner)
    settings = model.settings
    bias = model.settings.intercept
    if not result.complete and not settings.method.by_epoch:
        rows = int(result.history.steps[-1]) if len(result.history.steps) else rows
    ridge = number(settings.ridge)
    plus_b = " + b" if bias else ""
    target, centred = ("(y − ȳ)", "<sub>c</sub>") if bias else ("y", "")
    preparing = {
        "none": "as they are",
        "center": "less their training means",
        "standardize": "standardised on the training rows",
    }
    parts = {
        "Data": f"X has {rows:,} rows and {features:,} columns: the inputs, {preparing[settings.preparing.preprocess]}"
        f"{', each times its own scale' if settings.scales else ''}. {_changes(model)}"
    }
    kernel = f"k(x, z) = {settings.family.notation.format(**vars(settings))}"
    for part in settings.parts:
        formula = KINDS[part.kind].notation.format(gamma=settings.gamma, nu=0.5 if part.period else 1.5)
        formula = formula if KINDS[part.kind].is_stationary() else f"{number(settings.gamma)} · {formula}"
        name, _, _ = part_text(part, model.inputs).rpartition(", ")
        view = ", wrapped round a circle" if part.period else ", with scales of its own" if part.scales else ""
        kernel += f"<br>+ {number(part.weight)} · {formula} &nbsp; <i>{html.escape(name)}{view}</i>"
    centring = (
        "<br>The subscript c marks centring on the training rows, which leaves the bias unpenalised." if bias else ""
    )
    if settings.form == "primal":
        parts["Model"] = f"f(x) = x·β{plus_b}"
        parts["Objective"] = f"minimise ‖Xβ{plus_b} − y‖² + {ridge} ‖β‖²"
        parts["Solution"] = (
            f"β = (X{centred}<sup>T</sup>X{centred} + {ridge} I)<sup>−1</sup> X{centred}<sup>T</sup> {target}"
            f"<br>The primal system: {features:,} × {features:,}, one unknown for each input.{centring}"
        )
    elif settings.method.approximate:
        size = len(model.weights)
        parts["Model"] = (
            f"f(x) = Σ<sub>j</sub> w<sub>j</sub> k(x, c<sub>j</sub>){plus_b} over {size:,} centres<br>{kernel}"
        )
        parts["Objective"] = (
            f"minimise ‖Φw{plus_b} − y‖² + {ridge} w<sup>T</sup>Rw<br>Φ = k(rows, centres), R = k(centres, centres)"
        )
        parts["Solution"] = (
            f"w = (Φ{centred}<sup>T</sup>Φ{centred} + {ridge} R)<sup>−1</sup> Φ{centred}<sup>T</sup> {target}"
            f"<br>A {size:,} × {size:,} system, which approximates the {rows:,} × {rows:,} one.{centring}"
        )
    else:
        parts["Model"] = f"f(x) = Σ<sub>i</sub> w<sub>i</sub> k(x, x<sub>i</sub>){plus_b}<br>{kernel}"
        parts["Objective"] = (
            f"minimise ‖Kw{plus_b} − y‖² + {ridge} w<sup>T</sup>Kw, where "
            "K<sub>ij</sub> = k(x<sub>i</sub>, x<sub>j</sub>)"
        )
        parts["Solution"] = (
            f"w = (K{centred} + {ridge} I)<sup>−1</sup> {target}<br>The dual system: {rows:,} "
            f"× {rows:,}, one unknown for each row.{centring}"
        )
    if not settings.method.approximate and (reduced := approximation_text(settings, *result.dataset.shape)):
        parts["Solution"] += f"<br>{reduced}"
    if settings.method.by_epoch and settings.batch != 1:
        parts["Solution"] = (
            f"For {settings.epochs:,} epochs, visit the rows in random batches B of {settings.batch:,} and set<br>"
            f"w<sub>B</sub> ← w<sub>B</sub> − {number(sum(settings.rates))} (K<sub>BB</sub> + {ridge} I)<sup>−1</sup> "
            f"(f<sub>B</sub> − y<sub>B</sub> + {ridge} w<sub>B</sub>)<br>"
            "The factor is the learning rate plus the decay, and the model is a running average of w.<br>"
            f"This approaches w = (K{centred} + {ridge} I)<sup>−1</sup> {target}, since ridge = decay / step.{centring}"
        )
    elif settings.method.by_epoch:
        parts["Solution"] = (
            f"For {settings.epochs:,} epochs, visit the rows in random order and set<br>"
            f"w<sub>i</sub> ← w<sub>i</sub> − {number(settings.rates.learning_rate / result.kernel_scale)} "
            "(f(x<sub>i</sub>) − y<sub>i</sub>)<br>"
            f"After each epoch, w ← (1 − {number(settings.decay)}) w.<br>"
            f"This approaches w = (K{centred} + {ridge} I)<sup>−1</sup> {target}, since ridge = decay / step.{centring}"
        )
    if equation := equation_text(model):
        parts["Equation"] = f"In the inputs' own units, {html.escape(equation)}"
    found = [f"‖β‖ = {number(float(np.linalg.norm(model.slopes)))}"] if model.slopes is not None else []
    if settings.form == "dual":
        parts["Solution"] += f"<br>The weights per input are β = X{centred}<sup>T</sup>w, the same as the primal's."
    found += [f"‖w‖ = {number(float(np.linalg.norm(model.weights)))}"]
    if bias:
        found.append(f"b = {number(model.bias)}")
    errors = [
        f"{part} MSE = {number(scores.mse, 6)}"
        for part, scores in (("train", result.train), ("test", result.test))
        if scores
    ]
    parts["Result"] = f"{', '.join(found)}<br>{', '.join(errors)}"
    return (
        "<table cellpadding=4>"
        + "".join(f"<tr><td><b>{name}</b>&nbsp;&nbsp;</td><td>{text}</td></tr>" for name, text in parts.items())
        + "</table>"
    )


def _changes(model: TrainedModel) -> str:
    """What was done to the inputs and to the target."""
    preparation = model.preparation
    transform = model.target.transform
    target = html.escape(model.target.name)
    text = ""
    if bent := np.count_nonzero(preparation.knee):
        text += f"First, {counted(int(bent), 'skewed input')} became asinh((x − anchor) / knee). "
    if treatment := preparation.pretreatment:
        steps = [f"its Savitzky-Golay derivative of order {treatment.derivative}, over {treatment.window} channels"]
        steps = steps * bool(treatment.derivative) + ["its standard normal variate"] * treatment.snv
        text += f"The spectrum of {len(treatment.channels):,} channels became {', and then '.join(steps)}. "
    if marked := int(preparation.marked.sum()):
        text += f"{counted(marked, 'column')} of 0 and 1 mark where a number was missing. "
    if model.target.is_binary:
        first, second = (html.escape(str(each)) for each in model.target.classes)
        target = (
            f"1 where {target} is {second}, and 0 where it is {first}. Above f(x) = "
            f"{number(model.target.deciding_score, 3)} the chance passes {model.target.threshold:g}, "
            f"which means {second}"
        )
    if transform.non_negative:
        text += "A prediction below zero is raised to zero. "
    if transform.power == 1:
        return f"{text}y is {target}."
    plus, minus = (f" {sign} {number(transform.offset)}" if transform.offset else "" for sign in "+−")
    undone = f"f(x)<sup>{1 / transform.power:g}</sup>" if transform.power else "exp(f(x))"
    gain = "" if transform.gain == 1 else f"{number(transform.gain)} · "
    return (
        f"{text}y is the {POWERS[transform.power].lower()} of {target}{plus}, so the prediction is "
        f"{gain}{undone}{minus}, which goes on straight where f(x) passes {number(transform.top)}."
    )


def script(result: TrainingResult) -> str:
    settings = result.model.settings
    if not result.can_be_repeated:
        raise KrrError("This run was stopped part of the way, so no script repeats it. Train it to the end.")
    needs_kernel = settings.form != "primal"
    transform = result.model.target.transform
    is_plain = transform == Transform()
    shifted = f"(y + {transform.offset!r})"
    encoded = f"{shifted} ** {transform.power}" if transform.power else f"np.log{shifted}"
    errors = "(predict({0}) - y{1})" if is_plain else "(in_units(predict({0})) - actual{1})"
    lines = [
        f'"""{method_name(settings)}: {settings_text(settings)}."""',
        "\nfrom pathlib import Path\n\nimport numpy as np\n",
        *([f"\n{result.model.kernel.source()}\n"] if needs_kernel else []),
        *([f"{_shuffle_source()}\n"] if settings.method.by_epoch else []),
        *([] if is_plain else [f"{restoring_source(transform)}\n"]),
        "# Saved beside this script. Gaps are filled, any reshaping or pretreatment done, and categories coded.",
        'with np.load(Path(__file__).with_suffix(".rows.npz")) as file:\n    data = dict(file)',
        'X, y, X_test, y_test = data["X"], data["y"], data["X_test"], data["y_test"]',
        *([] if is_plain else ["actual, actual_test = y, y_test"]),
        *([] if transform.power == 1 else [f"y = {encoded}"]),
        *_preparing(result),
        "",
        *_solving(result),
        "",
        f'print("train MSE", np.mean({errors.format("X", "")} ** 2))',
        *([f'print("test MSE", np.mean({errors.format("X_test", "_test")} ** 2))'] if result.test else []),
    ]
    return "\n".join(lines) + "\n"


def _shuffle_source() -> str:
    from krr_gui.core.numerics.compiled import visit_order

    source = inspect.getsource(visit_order.py_func)
    return '@np.errstate(over="ignore")\n' + source[source.index("def ") :].replace(" -> Indices", "")


def _preparing(result: TrainingResult) -> list[str]:
    settings = result.model.settings
    lines = []
    if settings.preparing.preprocess != "none":
        lines.append('X, X_test = X - data["means"], X_test - data["means"]')
    if settings.preparing.preprocess == "standardize":
        lines.append('X, X_test = X / data["deviations"], X_test / data["deviations"]')
    if settings.scales and not settings.parts:  # a sum scales each of its terms
        lines.append('X, X_test = X * data["scales"], X_test * data["scales"]')
    return lines


def _solving(result: TrainingResult) -> list[str]:
    settings = result.model.settings
    bias = result.model.settings.intercept
    target, plus_mean = ("(y - y.mean())", " + y.mean()") if bias else ("y", "")
    if settings.form == "primal" or settings.method.approximate:
        nystrom = settings.method.approximate
        own, new = ('kernel(X, data["centers"])', 'kernel(Z, data["centers"])') if nystrom else ("X", "Z")
        penalty = 'kernel(data["centers"], data["centers"])' if nystrom else "np.eye(X.shape[1])"
        solve = "lstsq({}, {}, rcond=1e-15)[0]" if nystrom or not settings.ridge else "solve({}, {})"
        return [
            *([f"centre = {own}.mean(axis=0)", f"A = {own} - centre"] if bias else [f"A = {own}"]),
            "w = np.linalg." + solve.format(f"A.T @ A + {settings.ridge!r} * {penalty}", f"A.T @ {target}"),
            f"\n\ndef predict(Z):\n    return {f'({new} - centre)' if bias else new} @ w{plus_mean}\n",
        ]
    if settings.method.by_epoch and settings.batch != 1:
        return _in_batches(result)
    features = "kernel({}, X)"
    lines = []
    if bias:
        features = "centred(kernel({}, X))"
        lines = [
            "means = kernel(X, X).mean(axis=0)",
            "\n\ndef centred(K):\n    return K - means - K.mean(axis=1, keepdims=True) + means.mean()\n\n",
        ]
    lines.append(f"K = {features.format('X')}")
    if settings.method.by_epoch:
        first = settings.but(**result.history.first_values())
        names = {"decay": "decay", "learning_rate": "rate"}
        lines += [
            f"decay, rate, largest = {first.decay!r}, {first.learning_rate!r}, K.diagonal().max()",
            "wanted = y - y.mean()" if bias else "wanted = y",
            f"w = np.random.default_rng({settings.seed}).uniform(-0.1, 0.1, len(y)) * np.abs(wanted).max() / largest",
            f"for epoch in range({settings.epochs}):",
            *(
                f"    if epoch == {mark.epoch}:\n        {names[mark.name]} = {mark.new!r}"
                for mark in result.history.marks
            ),
            f"    for i in visit_order({settings.seed}, epoch, len(y)):",
            "        w[i] -= rate / largest * (K[i] @ w - wanted[i])",
            "    w *= 1 - decay",
        ]
    else:
        lines.append(f"w = np.linalg.solve(K + {settings.ridge!r} * np.eye(len(y)), {'y - y.mean()' if bias else 'y'})")
    return [*lines, f"\n\ndef predict(Z):\n    return {features.format('Z')} @ w{plus_mean}\n"]


def _in_batches(result: TrainingResult) -> list[str]:
    settings = result.model.settings
    first = settings.but(**result.history.first_values())
    names = {"decay": "decay", "learning_rate": "rate"}
    ones = "        ones = np.linalg.solve(system, np.ones(len(B)))"
    return [
        f"decay, rate, largest = {first.decay!r}, {first.learning_rate!r}, {result.kernel_scale!r}",
        "wanted = y - y.mean()" if settings.intercept else "wanted = y",
        "latest, w, steps = np.zeros(len(y)), np.zeros(len(y)), 0",
        f"for epoch in range({settings.epochs}):",
        *(f"    if epoch == {mark.epoch}:\n        {names[mark.name]} = {mark.new!r}" for mark in result.history.marks),
        "    ridge = decay / rate * largest",
        f"    order = visit_order({settings.seed}, epoch, len(y))",
        f"    for B in np.array_split(order, np.ceil(len(y) / {settings.batch})):",
        "        K = kernel(X[B], X)",
        f"        system = K[:, B] + max(ridge, {LEAST_DAMPING!r} * K[:, B].trace()) * np.eye(len(B))",
        "        change = np.linalg.solve(system, K @ latest - wanted[B] + ridge * latest[B])",
        *([ones, "        change -= ones * change.sum() / ones.sum()"] if settings.intercept else []),
        "        latest[B] -= (rate + decay) * change",
        "        steps += 1",
        f"        w += (latest - w) * {RECENCY + 1} / (steps + {RECENCY})",
        "b = np.mean([y[i] - kernel(X[[i]], X)[0] @ w for i in range(len(y))])" if settings.intercept else "b = 0",
        "\n\ndef predict(Z):\n    return np.array([kernel(row[None], X)[0] @ w + b for row in Z])\n",
    ]


def rows_path(script_path: Path) -> Path:
    return script_path.with_suffix(".rows.npz")


def save_script(result: TrainingResult, path: Path) -> None:
    """The script, and beside it the rows that it reads."""
    text = script(result)
    dataset = result.dataset
    model = result.model
    plain, X = dataset.prepared(model.settings.preparing._replace(preprocess="none"))
    arrays: dict[str, Any] = {"X": X, "y": dataset.y, "X_test": plain.apply(dataset.X_test), "y_test": dataset.y_test}
    arrays |= {"means": model.preparation.shift, "deviations": model.preparation.scale}
    if model.kernel.scales is not None and not model.settings.parts:
        arrays["scales"] = model.kernel.scales
    if model.settings.method.approximate:
        arrays["centers"] = model.centers * arrays.get("scales", 1)
    with atomic_write(rows_path(path)) as file:
        np.savez(file, allow_pickle=False, **arrays)
    write_text(path, text)
