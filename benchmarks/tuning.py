"""Auto-tune against a grid search, on data files that are given on the command line."""

import warnings
from pathlib import Path

import numpy as np
from measure import line, rmse, timed

import krr_gui
from krr_gui.core import pipeline
from krr_gui.core.scaling.preparation import Preparing
from krr_gui.core.tuning.search import tune
from krr_gui.study.columns.roles import default_roles, find_columns, with_inputs
from krr_gui.study.selection import Selection, Split, build_study
from krr_gui.tables.read import read_table
from krr_gui.tables.table import Source

DATA_HELP = "tables for Auto-tune; the keys are target=COL, inputs=COL, rows=COUNT and repeats=drop"


def load(described):
    path, *pairs = described.split(",")
    options = dict(pair.split("=") for pair in pairs)
    table = read_table(Source.file(path))
    roles = default_roles(table, *find_columns(table, [options["target"]] if "target" in options else []))
    if "inputs" in options:
        roles = with_inputs(table, roles, find_columns(table, [options["inputs"]]))
    whole = build_study(Selection(table, roles, Split("none"))).dataset
    rows = np.arange(len(whole.y))
    if options.get("repeats") == "drop":
        rows = rows[whole.copies == rows]
    rows = rows[: int(options.get("rows", len(rows)))]
    return Path(path).name, whole.divided(np.delete(rows, np.s_[4::5]), rows[4::5])


def _grid_search(data):
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.preprocessing import StandardScaler

    coding, X = data.prepared(Preparing("none"))
    scaler = StandardScaler().fit(X)
    grid = {"gamma": np.logspace(-3, 1, 9), "alpha": np.logspace(-6, 1, 8)}
    folds = KFold(5, shuffle=True, random_state=0)  # many files are sorted
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=folds, n_jobs=2, scoring="neg_mean_squared_error")
    with warnings.catch_warnings(action="ignore"):
        search.fit(scaler.transform(X), data.y - data.y.mean())
    return rmse(search.predict(scaler.transform(coding.apply(data.X_test))) + data.y.mean(), data.y_test)


def against_grid_search(files):
    ratios = []
    covered = []
    ours = 0
    theirs = 0
    for name, data in map(load, files):
        seconds, result = timed(lambda data=data: pipeline.train(data, tune(data, krr_gui.Settings())))
        their_seconds, their_rmse = timed(lambda data=data: _grid_search(data))
        forecast = result.model.forecast(data.X_test, 0.9)
        covered += list((forecast.low <= data.y_test) & (data.y_test <= forecast.high))
        ratios.append(result.test.rmse / their_rmse)
        ours = ours + seconds
        theirs = theirs + their_seconds
        line(f"Auto-tune, {name}", f"{ratios[-1]:.2f}x the test RMSE, in {seconds:.1f} s against {their_seconds:.1f} s")
    mean = np.exp(np.mean(np.log(ratios)))
    line("Auto-tune, all of these", f"{mean:.2f}x the test RMSE in geometric mean, in {ours / theirs:.2f}x the time")
    line("Auto-tune's 90% intervals", f"hold {np.mean(covered):.1%} of {len(covered):,} test rows")


def kin40k(data, mask):
    table = np.loadtxt(data, delimiter=",")
    test = np.loadtxt(mask, delimiter=",")[:, 0] == 1
    seconds, model = timed(lambda: krr_gui.tune(table[~test, :-1], table[~test, -1]))
    error = rmse(model.predict(table[test, :-1]), table[test, -1])
    line("Auto-tune, all of kin40k", f"test RMSE {error:.4f}, in {seconds:.0f} s")
