import os
import tempfile

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if windows := os.environ.get("WINDIR"):  # where offscreen Qt would find no fonts
    os.environ.setdefault("QT_QPA_FONTDIR", f"{windows}/Fonts")
os.environ["KRR_GUI_HOME"] = tempfile.mkdtemp(prefix="krr-gui-tests-")

import json
import logging

import pytest
from hypothesis import HealthCheck, settings

from krr_gui.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KRR_GUI_HOME", str(tmp_path / "state"))


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def command(capsys):
    """Runs krr-gui, and returns its exit code, output and error output."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def report(command):
    def report(*arguments):
        code, out, err = command("train", *arguments, "--json")
        assert code == 0, err
        return json.loads(out)

    return report


@pytest.fixture
def user(qtbot, qapp, caplog):
    """Someone at a freshly opened window. Fails the test if a widget leaks or an unexpected error is logged."""
    from driver import User

    person = User(qtbot)
    yield person
    person.leave()
    assert not [widget for widget in qapp.topLevelWidgets() if widget.isVisible() or widget.inherits("QMainWindow")]
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
