import pytest
from cases import printed_errors
from reference import DATA, KERNEL_CASES, Watcher, sample, save_csv

from krr_gui import Settings
from krr_gui.core import pipeline
from krr_gui.core.history import History, Mark
from krr_gui.core.solvers.sgd.descent import Replay
from krr_gui.export import maths
from krr_gui.study.columns.roles import default_roles
from krr_gui.study.selection import Selection, Split, build_study
from krr_gui.tables.read import read_table
from krr_gui.tables.table import Source


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("solver", ["closed-form", "sgd", "nystrom"])
@pytest.mark.parametrize("kernel", KERNEL_CASES)
def test_the_script_reproduces_the_errors(kernel, solver, intercept, tmp_path, capsys):
    table = read_table(Source.file(DATA / "penguins.csv"))
    dataset = build_study(Selection(table, default_roles(table, 5))).dataset
    scales = (1, 0.5, 2, 1, 1, 1, 0.1) if intercept else None
    settings = Settings(
        solver=solver, ridge=0.1, epochs=4, centers=25, intercept=intercept, scales=scales, **KERNEL_CASES[kernel]
    )
    result = pipeline.train(dataset, settings, Watcher())
    maths.save_script(result, tmp_path / "run.py")
    assert printed_errors(tmp_path / "run.py", capsys) == pytest.approx([result.train.mse, result.test.mse], rel=1e-5)
    assert f"{len(dataset.y)} rows" in maths.explanation(result)


@pytest.mark.parametrize("batch", [1, 50])
def test_the_script_repeats_changes_made_during_a_run(batch, tmp_path, capsys):
    table = read_table(Source.file(save_csv(tmp_path / "t.csv", *sample(40))))
    changes = History(marks=(Mark(3, "decay", 1e-5, 0.1), Mark(6, "learning_rate", 0.05, 0.5)))
    result = pipeline.train(
        build_study(Selection(table, default_roles(table), Split("random"))).dataset,
        Settings(solver="sgd", decay=1e-5, learning_rate=0.05, epochs=9, batch=batch),
        Replay(Watcher(), changes),
    )
    maths.save_script(result, tmp_path / "run.py")
    assert result.history.marks == changes.marks
    assert printed_errors(tmp_path / "run.py", capsys) == pytest.approx(
        [result.train.mse, result.test.mse], rel=1e-6 if batch == 1 else 1e-4
    )
