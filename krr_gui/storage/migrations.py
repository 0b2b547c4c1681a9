"""Bringing the manifest of an older format up to the present one. Its form is checked afterwards."""

from typing import Any

from krr_gui.core.settings import Settings
from krr_gui.study.choices import tuned_names


def _entries(value: Any) -> list[dict[str, Any]]:
    """Whatever is out of shape is passed over here, and refused by the check."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def _from_version_1(manifest: dict[str, Any]) -> None:
    models = [model for run in _entries(manifest.get("runs")) for model in _entries(run.get("model"))]
    for model in [manifest] if manifest["format"] == "model" else models:
        model["spelling"] = {"missing": model.get("missing")}
        for intervals in _entries(model.get("intervals")):
            intervals["validation"] = {"method": "held out", "rmse": intervals.get("rmse")}
    for result in (result for run in _entries(manifest.get("runs")) for result in _entries(run.get("result"))):
        for held in _entries(result.get("left_out")):
            held["method"] = "held out"
    for table in _entries(manifest.get("tables")):
        table["spelling"] = {"missing": table.get("missing")}
        if isinstance(notes := table.get("notes"), list):
            table["notes"] = [{"kind": "other", "text": text} for text in notes]
        for question in _entries(table.get("questions")):
            question["answers"] = {}


def _from_settings_2(manifest: dict[str, Any]) -> None:
    """Version 2 had no batches. It also filled in SGD's settings for every solver, where they are now left open."""
    unused = {"decay": 1e-5, "learning_rate": 0.05, "epochs": 2000}
    runs = manifest.get("runs", [])
    for settings in (
        manifest["settings"],
        *(run["requested"] for run in runs),
        *(run["model"]["settings"] for run in runs),
    ):
        if settings.get("solver") == "sgd":
            settings["batch"] = 1
        elif unused.items() <= settings.items():
            settings.update(dict.fromkeys(unused))


def _from_odds_2(manifest: dict[str, Any]) -> None:
    """Version 2 kept the odds of two classes with the intervals, and they had no constant."""
    for model in [manifest] if manifest["format"] == "model" else [run["model"] for run in manifest["runs"]]:
        if odds := (model.get("intervals") or {}).get("odds"):
            model["odds"] = [*odds, 0.0]


def _from_project_2(manifest: dict[str, Any]) -> None:
    """Version 2 mixed what Auto-tune had learned into the settings, and knew columns by their present names."""

    def table_of(data: int | None) -> dict[str, Any]:
        selection = manifest["unfinished_selection"] if data is None else manifest["datasets"][data]
        return dict(manifest["tables"][selection["table"]]) if selection else {}

    def keys_of(names: list[Any], data: int | None) -> list[Any]:
        aliases = table_of(data).get("spelling", {}).get("aliases", {})
        return [aliases.get(name, name) for name in names]

    def choices_of(settings: dict[str, Any], data: int | None, is_tuned: bool) -> dict[str, Any]:
        parts = [part | {"inputs": keys_of(part["inputs"], data)} for part in settings.get("parts", ())]
        settings = settings | {"parts": parts}
        has_scales = any(each.get("scales") for each in (settings, *parts))
        if not (is_tuned or has_scales or settings.get("gain", 1) != 1 or settings.get("optimism", 1) != 1):
            return {"asked": settings}
        learned = tuned_names(Settings().but(**settings))
        asked = {name: value for name, value in settings.items() if name not in learned}
        return {
            "asked": asked,
            "tuning": None if data is None else {"data": data, "found": settings, "edited": settings},
        }

    data = manifest["data"]
    manifest["choices"] = choices_of(manifest["settings"], data, is_tuned=False)
    for run in manifest["runs"]:
        run["choices"] = choices_of(run["requested"], run["data"], run["name"].endswith((", tuned", ", tried")))
        if run["requested"] == manifest["settings"] and run["data"] is not None and data in (None, run["data"]):
            manifest["choices"] = run["choices"]
    for table in manifest["tables"]:
        renamed = {key: name for name, key in table["spelling"].get("aliases", {}).items()}
        table["asked"] = {"missing": table["spelling"]["missing"], "renamed": renamed}
    display = manifest.get("display", {})
    display["row_of"] = keys_of(display.get("row_of", []), data)
    display["bounds"] = [[*keys_of(bound[:1], data), *bound[1:]] for bound in display.get("bounds", [])]
    manifest["notes"] = {table_of(data).get("name", ""): manifest["notes"]} if manifest.get("notes") else {}


def upgrade(manifest: dict[str, Any], version: int) -> None:
    """Change a manifest in place."""
    if version < 2:
        _from_version_1(manifest)
    if version < 3:
        _from_settings_2(manifest)
        _from_odds_2(manifest)
    if version < 3 and manifest["format"] == "project":
        _from_project_2(manifest)
