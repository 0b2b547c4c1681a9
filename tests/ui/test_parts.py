"""Sums of kernels, reshaped inputs and transformed targets."""

import pytest
from cases import skewed_with_gaps
from numpy.testing import assert_array_equal
from reference import save_csv

from krr_gui import Settings
from krr_gui.ui.panels.parts_editor import PartDialog


def test_parts_by_hand_in_the_window_match_the_command_line(user, tmp_path, report):
    path = save_csv(tmp_path / "t.csv", *skewed_with_gaps(120))
    user.open(path)
    user.click(user.window.settings_panel.more)
    user.choose(user.controls["power"], "Log")
    user.click(user.controls["reshape"])
    user.choose(user.controls["parts"].chosen, "Add a part…")
    dialog = user.window.findChild(PartDialog)
    user.choose(dialog.kind, "Periodic")
    user.click("OK", dialog)
    assert "needs one input" in dialog.problem.text()
    dialog.inputs.item(0).setSelected(True)
    dialog.period.setText("3.14")
    user.click("OK", dialog)
    told = report(path, "--power", 0, "--reshape", "--parts", "periodic", "x0", "period=3.14")
    run = user.train()
    assert run.result.test.mse == pytest.approx(told["test"]["mse"])
    assert run.model.settings.parts[0].period == 3.14
    explore = user.tab("Explore")
    for view in ("Spectrum", "Kernel matrix", "Sweep gamma", "Map gamma × ridge"):
        user.choose(explore.beside, view)
        assert explore.upper_plot.figure.layers
    assert user.tab("Diagnose").importance.view.model().index(0, 0).data() in ("x0", "x2")
    user.session.document.save(tmp_path / "p.krrproj")
    user.wait()
    user.open(tmp_path / "p.krrproj")
    assert user.session.setup.settings.parts == run.model.settings.parts
    assert_array_equal(
        user.session.runs.current.model.predict(run.result.dataset.X_test), run.model.predict(run.result.dataset.X_test)
    )
    user.click("Reset")
    assert user.session.setup.settings == Settings()
