"""Every command and snippet in the manual is run, in the order of its page."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields

import pytest
from reference import DATA, ROOT

from krr_gui import Settings
from krr_gui.ui.shell.manual import PAGES, Manual

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = {"python": [sys.executable], "krr-gui": [sys.executable, "-m", "krr_gui"]}


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page)], ids=lambda page: page.name)
def test_commands_and_snippets_run(page, tmp_path):
    shutil.copytree(DATA, tmp_path / "data")
    commands = []
    for language, text in blocks(page):
        assert language in ("sh", "python")
        commands += (
            [["python", "-c", text]]
            if language == "python"
            else [shlex.split(line, comments=True) for line in text.splitlines()]
        )
    for program, *arguments in commands:
        if arguments[0] == "resources/start.py":  # it is what runs these tests in CI
            assert "resources/start.py --test" in (ROOT / ".ci/run").read_text("utf-8")
            continue
        if arguments[0] == "benchmarks/run.py":  # they take half an hour, so only their arguments are checked
            arguments = [str(ROOT / arguments[0]), *arguments[1:], "--list"]
        done = subprocess.run(
            [*PROGRAMS[program], *arguments],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            env=os.environ,
            timeout=120,
            check=False,
        )
        assert done.returncode == 0, f"{arguments}\n{done.stderr}"


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
        assert not heading or f"#-{heading}\n" in (page.parent / target).read_text("utf-8").lower().replace(" ", "-")


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"(?m)^\| `(\w+)` \| `?([^|`]+)`? \|", (ROOT / "docs/scripting.md").read_text("utf-8")))
    for setting in fields(Settings):
        assert listed[setting.name] in (
            ("automatic", "none") if setting.default in (None, ()) else (str(setting.default),)
        )


def test_the_documented_kernel_works_everywhere(tmp_path):
    ((_, addition),) = blocks(ROOT / "docs/architecture.md")
    (tmp_path / "cauchy.py").write_text(
        addition
        + """
import runpy, krr_gui, onnxruntime

X = np.random.default_rng(0).normal(size=(40, 2)) * [1, 30]
model = krr_gui.fit(X, X[:, 0], kernel="cauchy", gamma=1, ridge=0.1, preprocess="none", intercept=False)
K = 1 / (1 + ((X[:, None] - X) ** 2).sum(axis=2))
expected = K @ np.linalg.solve(K + 0.1 * np.eye(40), X[:, 0])
model.save("m.py"), model.save("m.onnx")
graph = onnxruntime.InferenceSession("m.onnx").run(None, {"numbers": X})[0].ravel()
for got in (model.predict(X), runpy.run_path("m.py")["predict"](X), graph):
    np.testing.assert_allclose(got, expected, atol=1e-9)
assert krr_gui.tune(X, X[:, 0], kernel="cauchy").settings.kernel == "cauchy"
""",
        "utf-8",
    )
    done = subprocess.run([sys.executable, "cauchy.py"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_help_leads_to_every_page(user):
    assert set(PAGES) == {page.name for page in MANUAL[1:]}
    user.press("manual")
    manual = user.window.findChild(Manual)
    for title in PAGES.values():
        user.choose(manual.pages, title)
        assert manual.text.toPlainText().startswith(title)
