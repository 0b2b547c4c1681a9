"""Everything else that a user waits for, through the window, at a usual size and far above it."""

import tempfile
from functools import partial
from pathlib import Path

from measure import in_fresh_process, synthetic, write_csv
from window import Bench

from krr_gui import Settings
from krr_gui.study.choices import Choices

SHAPES = ((1000, 10), (10_000, 10), (200, 2000), (200, 20_000), (100_000, 10))


def _steps(bench, folder, table):
    from krr_gui.export.models import export_model_apart
    from krr_gui.export.prediction_table import save_predictions
    from krr_gui.tables.table import Source
    from krr_gui.ui.plotting.pictures import as_drawing

    window = bench.window
    session = bench.session

    def train(**settings):
        session.setup.change(**settings)
        session.trainer.train()

    def export(name):
        session.writer.save(folder / name, partial(export_model_apart, session.runs.current.model, folder / name))

    yield "Open the table", lambda: window.open_file(table)
    yield "Data tab", lambda: window.tabs.show_page("Data")
    yield "Training tab", lambda: window.tabs.show_page("Training")
    yield "Train, linear", lambda: train(kernel="linear")
    if len(session.workspace.study.dataset.y) < 50_000:
        for kernel in ("laplacian", "matern", "poly"):
            yield f"Train, {kernel}", lambda kernel=kernel: train(kernel=kernel)
    if len(session.workspace.study.dataset.y) < 50_000:
        yield "Auto-tune", session.tuner.tune
        session.setup.use(Choices(Settings()))
    yield "Train, defaults", lambda: train(kernel="rbf")
    yield "Save a plot as PDF", lambda: as_drawing(window.tabs.current.plots[3].figure, "pdf")
    for title in ("Explore", "Diagnose", "Predict"):
        yield f"{title} tab", partial(window.tabs.show_page, title)
    yield "Why this value", lambda: session.views.change(asking="why")
    yield "Best inputs", lambda: session.views.change(asking="best")
    yield "Find the best", window.tabs.current.best.best.click
    yield "Suggest five experiments", window.tabs.current.best.suggest.click
    yield "Predict the table", lambda: session.batch.open(Source.file(table))
    yield (
        "Save the predictions",
        lambda: session.writer.save(
            folder / "p.csv", partial(save_predictions, [session.batch.found], folder / "p.csv")
        ),
    )
    for kind in ("krr", "py", "onnx"):
        yield f"Export .{kind}", partial(export, f"m.{kind}")
    yield "Training tab, with a run", lambda: window.tabs.show_page("Training")
    yield "Save the project", lambda: session.document.save(folder / "p.krrproj")
    yield "Open the project", lambda: window.open_file(folder / "p.krrproj")


def _time_steps(rows, inputs):
    bench = Bench()
    found = {}
    with tempfile.TemporaryDirectory() as name:
        table = write_csv(Path(name, "table.csv"), *synthetic(rows, inputs))
        for title, step in _steps(bench, Path(name), table):
            bench.rest()
            found[title] = f"{bench.run(step):.2f} s ({bench.pause * 1000:.0f})"
            notice = bench.session.notices.current
            assert notice is None or notice.kind == "info", notice
    bench.window.close()
    return found


def waits():
    columns = [in_fresh_process(_time_steps, *shape) for shape in SHAPES]
    print("\n| Wait (and longest pause, in ms) |", " | ".join(f"{rows:,} x {inputs:,}" for rows, inputs in SHAPES), "|")
    print("| --- |" + " ---: |" * len(SHAPES))
    for title in columns[0]:
        print(f"| {title} |", " | ".join(column.get(title, "") for column in columns), "|")
