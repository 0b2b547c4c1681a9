"""Bringing the manifest of an older format up to the present one. Its form is checked afterwards."""

from typing import Any


def _entries(value: Any) -> list[dict[str, Any]]:
    """Whatever is out of shape is passed over here, and refused by the check."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def from_version_1(manifest: dict[str, Any]) -> None:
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
