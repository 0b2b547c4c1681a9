"""A run as one HTML file."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from string import Template

from krr_gui.core.settings import RULES
from krr_gui.core.transform import POWERS
from krr_gui.export.run_table import HEADINGS, as_text, data_letters, values_of
from krr_gui.places import bundled
from krr_gui.study.account import account_for
from krr_gui.study.descriptions import part_text, score_texts, setting_title, validation_text
from krr_gui.study.run import Run
from krr_gui.wording import number, shortened


def _table(rows: Iterable[Iterable[object]], head: Iterable[str] = ()) -> str:
    lines = ["".join(f"<th>{escape(cell)}</th>" for cell in head)] if head else []
    lines += ["".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"


def report_html(run: Run, runs: Sequence[Run], pictures: Sequence[tuple[str, bytes]]) -> str:
    """`pictures` are titles and PNG images."""
    assert run.result and run.study
    study, result, settings = run.study, run.result, run.model.settings
    names = [item.name for item in result.dataset.inputs]
    facts = {
        "Table": study.selection.table.name,
        "Target": result.dataset.target,
        f"Inputs ({len(names):,})": shortened(", ".join(names), 2000),
        "Rows": (
            f"{len(result.dataset.y):,} for training, {len(result.dataset.y_test):,} "
            f"for testing ({study.selection.split_text})"
        ),
        "Validation RMSE": f"{validation_text(run.validation)} ({run.validation.method})" if run.validation else "–",
        "Notes": " ".join(
            [*(line.text for line in account_for(study.selection, study)), *(f"{note}." for note in study.counts)]
        ),
    }
    values = {
        name: getattr(settings, name)
        for name in RULES
        if settings.applies(name) and getattr(settings, name) is not None
    }
    if settings.scales:
        values["scales"] = ", ".join(
            f"{name} {number(scale)}" for name, scale in zip(names, settings.scales, strict=True)
        )
    values["parts"] = "; ".join(part_text(part, result.dataset.inputs) for part in settings.parts) or "none"
    values["power"] = POWERS[settings.power]
    errors = {part: score_texts(scores, settings) for part, scores in (("Train", result.train), ("Test", result.test))}
    letters = data_letters(runs)
    return Template((bundled("resources") / "report.html").read_text("utf-8")).substitute(
        title=escape(f"{run.title}: {result.dataset.target}"),
        data=_table(facts.items()),
        settings=_table(
            (
                setting_title(name),
                number(value, 6) if isinstance(value, float) else {"True": "yes", "False": "no"}.get(str(value), value),
            )
            for name, value in values.items()
        ),
        errors=_table(([part, *texts.values()] for part, texts in errors.items()), ["", *errors["Train"]]),
        plots="\n".join(
            f'<img alt="{escape(title)}" src="data:image/png;base64,{base64.b64encode(image).decode()}">'
            for title, image in pictures
        ),
        runs=_table(
            ([as_text(value, column) for column, value in enumerate(values_of(each, letters))] for each in runs),
            HEADINGS,
        ),
    )
