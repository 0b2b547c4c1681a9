"""The main job, from a built wheel: open a table, tune, look at every tab, export, and predict."""

import runpy
import sys
from pathlib import Path

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

import krr_gui
from krr_gui.cli import main
from krr_gui.places import bundled
from krr_gui.ui import MainWindow

assert Path(krr_gui.__file__).is_relative_to(sys.argv[1]), "this is the checkout, not the wheel"
table = bundled("data") / "penguins.csv"
application, window = QApplication([]), MainWindow()
window.show()
window.open_file(table)
for name in ("tune", "view_explore", "view_diagnose", "view_predict", "view_data", "manual"):
    while not window.session.idle:
        application.processEvents()
    window.findChild(QAction, name).trigger()
notice = window.session.notices.current
assert window.session.runs.current.result.complete and not (notice and notice.kind == "error"), notice
window.close()

assert main(["train", str(table), "--target", "body_mass_g", "--out", "m.krr"]) == 0
assert main(["export", "m.krr", "m.py"]) == main(["export", "m.krr", "m.onnx"]) == 0
row = [["Adelie", "Torgersen", 39.1, 18.7, 181, "male", 2007]]
np.testing.assert_allclose(runpy.run_path("m.py")["predict"](row), krr_gui.load_model("m.krr").predict(row))
