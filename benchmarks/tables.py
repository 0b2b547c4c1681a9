"""Reading files, against pandas told the right options."""

import contextlib
import io
import tempfile
from pathlib import Path

from measure import in_fresh_process, line, peak_memory, slower, synthetic, timed, weighed, write_csv

from krr_gui.cli import main


def _read(path):
    from krr_gui.tables.read import read_table
    from krr_gui.tables.table import Source

    read_table(Source("warm", b"a,b\n1,2\n"))
    return weighed(lambda: len(read_table(Source.file(path))), 3)[:2]


def reading():
    import pandas as pd

    X, y = synthetic(600_000, 19)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for form, ours, theirs in (
            ("semicolons and decimal commas", {"separator": ";", "decimal_comma": True}, {"sep": ";", "decimal": ","}),
            ("spaces", {"separator": " "}, {"sep": r"\s+"}),
            ("commas", {}, {}),
        ):
            seconds, memory = in_fresh_process(_read, write_csv(path, X, y, **ours))
            slower(
                f"Reading 100 MB with {form}", seconds, timed(lambda theirs=theirs: pd.read_csv(path, **theirs), 3)[0]
            )
        less_time, less_memory = in_fresh_process(_read, write_csv(path, X[:60_000], y[:60_000]))
        ratios = seconds / less_time, memory / less_memory
        line("Reading ten times the rows", f"{ratios[0]:.1f}x time, {ratios[1]:.1f}x memory")


def _command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        seconds, code = timed(lambda: main(list(map(str, arguments))))
    assert code == 0
    return seconds, peak_memory()


def _train(path):
    return _command("train", path, "--out", path.with_suffix(".krr"))


def predicting():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.csv")
        out = Path(folder, "out.csv")
        _train(write_csv(path, *synthetic(2500, 10)))
        (_, less), (seconds, memory) = (
            in_fresh_process(
                _command, "predict", path.with_suffix(".krr"), write_csv(path, *synthetic(rows, 10)), "--out", out
            )
            for rows in (100_000, 1_000_000)
        )
    line(
        "Predicting a file of 1,000,000 rows, with intervals",
        f"{memory / 1e9:.2f} GB, {seconds:.0f} s; {less / 1e9:.2f} GB for 100,000",
    )


def million():
    with tempfile.TemporaryDirectory() as folder:
        (short, _), (seconds, memory) = (
            in_fresh_process(_train, write_csv(Path(folder, "t.csv"), *synthetic(rows, 10)))
            for rows in (100_000, 1_000_000)
        )
    measured = f"{memory / 1e9:.2f} GB, {seconds:.0f} s, {seconds / short:.1f}x the time of 100,000 rows"
    line("1,000,000 rows of 10 inputs, file to model", measured)
