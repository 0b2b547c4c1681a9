"""A run as one HTML file."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from string import Template

from krr_gui.core.analysis.diagnosis import Diagnosis, coverage, diagnose
from krr_gui.core.asking.effects import effect
from krr_gui.core.asking.optimum import Proposals
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.scaling.transform import POWERS
from krr_gui.core.settings import RULES
from krr_gui.core.types import Floats
from krr_gui.export.run_table import HEADINGS, as_text, data_letters, values_of
from krr_gui.places import bundled
from krr_gui.study.account import account_for, left_out
from krr_gui.study.descriptions import part_text, score_texts, setting_title, validation_text
from krr_gui.study.predicting.proposals import as_table, request_text
from krr_gui.study.run import Run
from krr_gui.study.verdict import possible_groups, verdict
from krr_gui.wording import number, shortened

MOST_EFFECTS = 9


def _table(rows: Iterable[Iterable[object]], head: Iterable[str] = ()) -> str:
    lines = ["".join(f"<th>{escape(cell)}</th>" for cell in head)] if head else []
    lines += ["".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"


@dataclass(frozen=True, eq=False)
class Findings:
    diagnosis: Diagnosis
    verdict: list[str]
    effects: dict[int, tuple[Floats, Floats]]  # of the inputs that matter most


def examine(run: Run, level: float, monitor: Monitor) -> Findings:
    assert run.result and run.study
    monitor.progress(0, "Preparing the report")
    quiet = Quiet(monitor)
    found = diagnose(run.result, possible_groups(run.study), quiet)
    ranked = [place for each in found.importance or () for place in each.inputs[:3]][:MOST_EFFECTS]
    texts = [each.text for each in verdict(run.study, found, coverage(run.result, level, quiet), run.is_tuned)]
    return Findings(found, texts, {place: effect(run.model, place, quiet) for place in ranked})


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>\n" for text in texts)


def _proposed(found: Proposals) -> str:
    names, cell = as_table(found)
    heading = "What to try next" if found.are_experiments else "The best inputs"
    table = _table(([cell(row, column) for column in range(len(names))] for row in range(len(found.rows))), names)
    return f'<h2>{heading}</h2>\n{_paragraphs([request_text(found)])}<div class="wide">{table}</div>'


def report_html(
    run: Run,
    runs: Sequence[Run],
    found: Findings,
    pictures: Sequence[tuple[str, str, bytes]],
    notes: str,
    proposals: Proposals | None,
) -> str:
    """`pictures` are sections, titles and PNG images."""
    assert run.result and run.study
    study = run.study
    result = run.result
    settings = run.model.settings
    names = [item.name for item in result.dataset.inputs]
    unused = left_out(study.selection)
    runs = [each for each in runs if each.is_on(study)]
    facts = {
        "Table": study.selection.table.name,
        "Target": result.dataset.target.name,
        f"Inputs ({len(names):,})": shortened(", ".join(names), 2000),
        "Rows": (
            f"{len(result.dataset.y):,} for training, {len(result.dataset.y_test):,} "
            f"for testing ({study.selection.split_text})"
        ),
        "Validation RMSE": f"{validation_text(run.validation)} ({run.validation.method})" if run.validation else "–",
        "Columns left out": shortened("; ".join(f"{name}: {why}" for name, why in unused.items()), 4000) or "none",
        "How it was read": " ".join(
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
    errors = {
        part: score_texts(scores, run.model.target) for part, scores in (("Train", result.train), ("Test", result.test))
    }
    letters = data_letters(runs)
    plots = dict.fromkeys(("effects", "checks", "fitting"), "")
    for section, title, image in pictures:
        plots[section] += (
            f'<img alt="{escape(title)}" src="data:image/png;base64,{base64.b64encode(image).decode()}">\n'
        )
    return Template((bundled("resources") / "report.html").read_text("utf-8")).substitute(
        plots,
        notes=_paragraphs(filter(None, notes.strip().split("\n\n"))),
        verdict=_paragraphs(found.verdict),
        proposals=_proposed(proposals) if proposals else "",
        title=escape(f"{run.title}: {result.dataset.target.name}"),
        data=_table(facts.items()),
        settings=_table(
            (
                setting_title(name),
                number(value, 6) if isinstance(value, float) else {"True": "yes", "False": "no"}.get(str(value), value),
            )
            for name, value in values.items()
        ),
        errors=_table(([part, *texts.values()] for part, texts in errors.items()), ["", *errors["Train"]]),
        runs=_table(
            ([as_text(value, column) for column, value in enumerate(values_of(each, letters))] for each in runs),
            HEADINGS,
        ),
    )
