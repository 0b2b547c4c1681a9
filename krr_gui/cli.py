"""The command line: `krr-gui [FILE]`, and the commands `train`, `predict` and `export`."""

import argparse
import errno
import json
import math
import os
import shlex
import sys
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, fields, replace
from pathlib import Path
from typing import Any, NoReturn

from krr_gui.core import cost, pipeline
from krr_gui.core.kernels.parts import Part
from krr_gui.core.monitor import Monitor
from krr_gui.core.planning import choose_solver, expected_cost
from krr_gui.core.settings import RULES, Settings
from krr_gui.core.tuning.search import tune
from krr_gui.core.types import KrrError
from krr_gui.export.models import PRIVACY_NOTE, export_model, model_format
from krr_gui.export.prediction_table import Tally, save_predictions
from krr_gui.storage.atomic import refuse_overwriting
from krr_gui.storage.model_file import load_model
from krr_gui.study.account import Line, account_for, left_out
from krr_gui.study.columns.roles import default_roles
from krr_gui.study.descriptions import (
    approximation_text,
    cost_text,
    equation_text,
    finding,
    method_name,
    settings_text,
    validation_text,
)
from krr_gui.study.predicting.predictions import predict_table, reading_for
from krr_gui.study.request import Request, selection_for
from krr_gui.study.selection import Split, Study, build_study
from krr_gui.tables.table import SEPARATORS, Ambiguous, Reading
from krr_gui.wording import shortened

LONG_SECONDS = 20


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise KrrError(message)

    def print_help(self, file: object = None) -> None:
        print(self.format_help(), end="", flush=True)  # argparse would hide a failure to write


class _Progress(Monitor):
    """One line that is written over, if someone is watching."""

    def progress(self, fraction: float, text: str) -> None:
        if sys.stderr.isatty():
            print(f"\r{f'{fraction:.0%} {text}' if text else '':79.79}\r", end="", file=sys.stderr, flush=True)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file (each is worked out unless given)")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook, or the variable of a .mat file")
    group.add_argument("--missing", metavar="VALUE", action="append", default=[], help="a code for missing values")
    group.add_argument("--keep", metavar="VALUE", action="append", default=[], help="a real value that looks missing")
    group.add_argument("--keep-rows", action="store_true", help="keep rows that look like totals or notes")
    group.add_argument("--separator", choices=SEPARATORS)
    group.add_argument("--decimal", choices=("point", "comma"))
    group.add_argument("--dates", choices=("day-first", "month-first"))
    group.add_argument("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    group.add_argument("--skip", metavar="LINES", type=int, help="lines above the table")
    group.add_argument("--encoding", metavar="NAME")
    group.add_argument("--short-rows", action="store_true", help="rows may lack their last cells")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="krr-gui",
        usage="krr-gui [FILE] | train ... | predict ... | export ...",
        description="Kernel ridge regression. Without a command, opens the window.",
    )
    commands = parser.add_subparsers(required=True, prog="krr-gui")
    train = commands.add_parser("train", help="train on a table and report the errors")
    train.set_defaults(run=_train)
    train.add_argument("file", metavar="FILE")
    train.add_argument(
        "--target", metavar="COL", help="a name or a 1-based number (default: y, or the last numeric column)"
    )
    train.add_argument("--inputs", metavar="COL", nargs="+", help="names, numbers or ranges such as 3-527")
    for role, meaning in (("group", "whose rows stay together"), ("time", "along which rows are predicted ahead")):
        train.add_argument(
            f"--{role}", metavar="COL", help=f"the column {meaning}, or none (default: one that plainly is)"
        )
    train.add_argument("--exclude", metavar="ROW", type=int, nargs="+", default=[], help="rows to leave out, from 1")
    testing = train.add_mutually_exclusive_group()
    testing.add_argument("--test", metavar="FILE", help="a separate file of test rows")
    testing.add_argument(
        "--split",
        default="auto",
        help="none, first:100 or random:0.2 (default: that, or none with a time or under 100 rows)",
    )
    train.add_argument("--tune", action="store_true", help="search for the best of the settings that are not given")
    train.add_argument("--out", metavar="MODEL", help="save the model as .krr, .py or .onnx")
    train.add_argument("--json", action="store_true", help="print the report as JSON")
    _add_reading_options(train)
    group = train.add_argument_group("settings")
    for name, rule in RULES.items():
        default = getattr(Settings(), name)
        text = rule.help + ("" if default in (None, ()) else f" (default: {default})")
        if rule.type is bool:
            group.add_argument(_flag(name), action=argparse.BooleanOptionalAction, help=text)
        elif rule.type is Part:
            how = " Repeat it for each: a kind, any inputs' names, and any of weight=, period= and fade=."
            group.add_argument(_flag(name), action="append", nargs="+", metavar="WORD", help=text + how)
        elif rule.type is tuple:
            group.add_argument(_flag(name), type=float, nargs="+", help=text)
        else:
            group.add_argument(_flag(name), type=rule.type, choices=rule.choices or None, help=text)
    predict = commands.add_parser("predict", help="print a table's rows as CSV, with predictions added")
    predict.set_defaults(run=_predict)
    predict.add_argument("model", metavar="MODEL")
    predict.add_argument("file", metavar="FILE")
    predict.add_argument("--level", type=float, default=0.9, help="of the intervals (default: 0.9)")
    predict.add_argument("--out", metavar="FILE", type=Path, help="save as .csv or .xlsx instead of printing")
    _add_reading_options(predict)
    export = commands.add_parser("export", help="convert a saved model to .py or .onnx")
    export.set_defaults(run=_export)
    export.add_argument("model", metavar="MODEL")
    export.add_argument("out", metavar="FILE")
    return parser


def _reading(options: argparse.Namespace) -> Reading:
    given: dict[str, Any] = {item.name: getattr(options, item.name) for item in fields(Reading) if item.name in options}
    if (options.skip or 0) < 0:
        raise KrrError("--skip must be 0 or more.")
    return replace(Reading(**given), missing=tuple(options.missing), keep=tuple(options.keep))


def _train(options: argparse.Namespace) -> Sequence[str]:
    given = {name: value for name in RULES if (value := getattr(options, name)) is not None}
    settings = Settings(**given)
    split = Split("file") if options.test else Split.parse(options.split, settings.seed)
    if options.out:
        model_format(options.out)
    named = {name: getattr(options, name) for name in ("target", "inputs", "group", "time", "test", "exclude")}
    selection = selection_for(Request(options.file, _reading(options), split, **named))
    study = None
    try:
        study = build_study(selection)
        _fit(study, settings, given, options)
    except KrrError:
        lines = account_for(selection, study)
        if any(line.is_notable for line in lines):
            _print_notes(map(_with_undo, lines))
        raise
    notes = [*map(_with_undo, account_for(selection, study)), *study.counts]
    if (
        not options.inputs
        and "target" in (usual := default_roles(selection.table))
        and usual.index("target") in selection.inputs
    ):
        notes.append(
            f"“{selection.table.names[usual.index('target')]}”, the default target, is an input. --inputs changes that."
        )
    return [*notes, PRIVACY_NOTE] if options.out else notes


def _fit(study: Study, settings: Settings, given: Collection[str], options: argparse.Namespace) -> None:
    started = time.perf_counter()
    if options.tune:
        settings = tune(study.dataset, settings, _Progress(), fixed=given)
    planned = choose_solver(settings, *study.dataset.shape)
    shape = study.dataset.shape
    if not planned.method.approximate and (text := approximation_text(planned, *shape)):
        print(f"note: {text}", file=sys.stderr)
    expected = expected_cost(planned, *shape)
    if expected.seconds > LONG_SECONDS and cost.fits_in_memory(expected.memory):
        print(f"note: {cost_text(expected)}", file=sys.stderr)
    result = pipeline.train(study.dataset, settings, _Progress())
    if options.tune:
        result = replace(result, seconds=time.perf_counter() - started)
        print(f"note: Auto-tune found {finding(settings, study.dataset)}.", file=sys.stderr)
    if options.out:
        export_model(result.model, options.out)
    _Progress().progress(1, "")
    print(json.dumps(_report(result, study), indent=2) if options.json else _summary(result))


def _predict(options: argparse.Namespace) -> Sequence[str]:
    from krr_gui.tables.pieces import read_pieces

    model = load_model(options.model)
    tally = Tally()
    tables = read_pieces(Path(options.file), reading_for(model, _reading(options)), _Progress())
    save_predictions((tally.add(predict_table(model, table, options.level)) for table in tables), options.out)
    return tally.remarks()


def _export(options: argparse.Namespace) -> Sequence[str]:
    export_model(load_model(options.model), options.out)
    return [PRIVACY_NOTE]


def _report(result: pipeline.TrainingResult, study: Study) -> dict[str, Any]:
    dataset = result.dataset
    report: dict[str, Any] = {
        "target": dataset.target.name,
        "inputs": [item.name for item in dataset.inputs],
        "validation": asdict(result.checks.validation(_Progress())),
        "left_out": left_out(study.selection),
        "rows": {"train": len(dataset.y), "test": len(dataset.y_test)},
        "settings": asdict(result.model.settings),
    }
    for part, scores in (("train", result.train), ("test", result.test)):
        report[part] = scores and {
            name: value if math.isfinite(value) else None for name, value in asdict(scores).items()
        }
    return report


def _summary(result: pipeline.TrainingResult) -> str:
    dataset = result.dataset
    settings = result.model.settings
    lines = [
        f"{method_name(settings)}: {settings_text(settings)}",
        f"Target: {dataset.target.name}. Inputs: {len(dataset.inputs):,}. Time: {result.seconds:.2f} s.",
        f"{'':6}{'rows':>10}" + "".join(f"{name:>12}" for name in ("MSE", "RMSE", "MAE", "R2", "accuracy")),
    ]
    for part, rows, scores in (("train", dataset.y, result.train), ("test", dataset.y_test, result.test)):
        if scores:
            lines.append(f"{part:6}{len(rows):>10,}" + "".join(f"{value:>12.5g}" for value in astuple(scores)[:5]))
    validation = result.checks.validation(_Progress())
    lines.append(f"Validation RMSE: {validation_text(validation)} ({validation.method})")
    if equation := equation_text(result.model):
        lines.append(equation)
    if dataset.target.is_binary and (judged := result.test or result.train):
        classes = " and ".join(map(str, dataset.target.classes))
        lines.append(f"Accuracy means the right class, of {classes}. AUC: {judged.auc:.4g}.")
    if (judged := result.test or result.train) and judged.accuracy_is_hollow:
        lines.append(f"The accuracy says little: guessing the mean scores {judged.accuracy_of_mean:.1%}.")
    return "\n".join(lines)


def _as_options(changes: Mapping[str, Any]) -> str:
    def spelled(flag: str, value: Any) -> str:
        if isinstance(value, tuple):
            return " ".join(f"{flag}={shlex.quote(each)}" for each in value)
        return {True: flag, False: "--no-" + flag[2:]}.get(value, f"{flag} {value}")

    return " ".join(spelled(_flag(name), value) for name, value in changes.items())


def _with_undo(line: Line) -> str:
    if line.reread:
        return f"{line.text} To undo, add {shortened(_as_options(line.reread), 120)}"
    return f"{line.text} To undo, add --{line.undo_role} none" if line.undo_role else line.text


def _print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print("note:", " ".join(note.split()), file=sys.stderr)


def _how_to_answer(error: Ambiguous) -> str:
    options = (f"{_as_options(changes)} ({meaning})" for meaning, changes in error.question.answers.items())
    return f"{error} Add {' or '.join(options)}."


def _abandon_output() -> None:
    """What cannot be written is dropped, or Python would try again at exit and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(arguments: Sequence[str] | None = None) -> int:
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # the one way to limit Apple's BLAS; we run tiles side by side
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if len(arguments) <= 1 and not any(
        word in ("train", "predict", "export") or word.startswith("-") for word in arguments
    ):
        from krr_gui.ui.launch import launch

        return launch(*arguments)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # Windows would otherwise fail on names outside its code page
            stream.reconfigure(encoding="utf-8")
    try:
        options = _parser().parse_args(arguments)
        refuse_overwriting(options.out, [getattr(options, name, None) for name in ("model", "file", "test")])
        notes = options.run(options)
        sys.stdout.flush()
        _Progress().progress(1, "")
    except (KrrError, MemoryError) as error:
        message = _how_to_answer(error) if isinstance(error, Ambiguous) else str(error) or "Out of memory."
        print("krr-gui:", " ".join(message.split()), file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        _abandon_output()
        return 0
    except OSError as error:  # files report their own failures, so this is nearly always standard output
        _abandon_output()
        if error.errno == errno.EINVAL and sys.platform == "win32":  # its word for a broken pipe
            return 0
        what = f"use {error.filename}" if error.filename else "write the output"
        print(f"krr-gui: Cannot {what}: {error.strerror or error}.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    _print_notes(notes)
    return 0
