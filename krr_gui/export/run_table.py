"""The Runs table as text."""

import csv
import io
import math
import re
from collections.abc import Sequence

from krr_gui.export.spreadsheets import as_plain_text
from krr_gui.study.descriptions import settings_text
from krr_gui.study.run import Run
from krr_gui.study.selection import Study
from krr_gui.wording import counted, number

HEADINGS = ("#", "Method", "Settings", "Data", "Train MSE", "Validation RMSE", "±", "Test MSE", "Test R²", "Seconds")
TEXT_COLUMNS = (1, 2, 3)
FORMATS = {"tsv": "Tab-separated", "csv": "CSV", "md": "Markdown", "tex": "LaTeX"}
Value = str | float


def data_letters(runs: Sequence[Run]) -> dict[str, str]:
    """A letter for each dataset and split. Only runs that share one can be compared."""
    prints = dict.fromkeys(run.study.fingerprint for run in runs if run.study)
    return {fingerprint: chr(65 + place % 26) + str(place // 26 or "") for place, fingerprint in enumerate(prints)}


def values_of(run: Run, letters: dict[str, str]) -> tuple[Value, ...]:
    described = (run.number, run.title, settings_text(run.model.settings))
    found = run.validation
    validation = (
        (found.rmse, math.nan if found.uncertainty is None else found.uncertainty) if found else (math.nan, math.nan)
    )
    if not (run.result and run.study):
        return (*described, "Saved model", math.nan, *validation, *[math.nan] * 3)
    selection = run.study.selection
    result = run.result
    inputs = len(result.dataset.inputs)
    study = (
        f"{letters[run.study.fingerprint]}{_exclusions(run.study)}: {selection.table.name}, "
        f"predicting {run.model.target.name} from {counted(inputs, 'input')}, {selection.split_text}"
    )
    train = result.train.mse if result.train else math.nan
    return (
        *described,
        study,
        train,
        *validation,
        *((result.test.mse, result.test.r2) if result.test else (math.nan, math.nan)),
        result.seconds,
    )


def _exclusions(study: Study) -> str:
    """It comes first, so that dropping hard test rows cannot pass for progress."""
    count = sum(map(len, study.selection.excluded))
    tested = f" ({study.excluded_tests:,} test)" if study.excluded_tests else ""
    return f" −{counted(count, 'row')}{tested}" if count else ""


def as_text(value: Value, column: int, figures: int = 4) -> str:
    return value if isinstance(value, str) else number(value, 2 if HEADINGS[column] in ("Seconds", "±") else figures)


def format_runs(runs: Sequence[Run], letters: dict[str, str], kind: str) -> str:
    spreadsheet = kind in ("tsv", "csv")
    rows = [
        [as_text(value, column, 10 if spreadsheet else 4) for column, value in enumerate(values_of(run, letters))]
        for run in runs
    ]
    if spreadsheet:
        rows = [
            [
                as_plain_text(" ".join(cell.split())) if i in TEXT_COLUMNS else cell.replace("–", "")
                for i, cell in enumerate(row)
            ]
            for row in rows
        ]
        csv.writer(out := io.StringIO(), delimiter="\t" if kind == "tsv" else ",", lineterminator="\n").writerows(
            [HEADINGS, *rows]
        )
        return out.getvalue()
    sides = ["l" if column in TEXT_COLUMNS else "r" for column in range(len(HEADINGS))]
    if kind == "md":
        head, *body = ("| " + " | ".join(map(_markdown, row)) + " |" for row in (HEADINGS, *rows))
        return "\n".join([head, "|" + "".join(" --- |" if side == "l" else " ---: |" for side in sides), *body, ""])
    head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in (HEADINGS, *rows))
    return "\n".join(
        [rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""]
    )


def _markdown(cell: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(cell.split()))


def _latex(cell: str) -> str:
    names = {
        "\\": "textbackslash",
        "~": "textasciitilde",
        "^": "textasciicircum",
        "<": "textless",
        ">": "textgreater",
        "|": "textbar",
    }
    escapes = (
        {sign: rf"\{name}{{}}" for sign, name in names.items()}
        | {sign: "\\" + sign for sign in "&%$#_{}"}
        | {"²": "$^2$", "–": "--", "±": r"$\pm$", "−": "$-$"}
    )
    return " ".join(cell.split()).translate(str.maketrans(escapes))
