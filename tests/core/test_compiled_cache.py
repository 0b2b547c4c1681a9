"""The cache of compiled code never serves one kernel's for another's."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from reference import ROOT

SCRIPT = """
import sys
import numpy as np
from numba.core.caching import IndexDataCacheFile
from krr_gui.core.kernels.families import KERNELS

def full_disk(*_):
    raise OSError

if sys.argv[2] == "full":
    IndexDataCacheFile._save_data = full_disk
basis = KERNELS[sys.argv[1]]().basis(np.zeros((1, 1)), rows=10**9)
print(basis.combine(np.array([[2.0]]), np.ones(1))[0])
"""


def test_after_an_update_and_a_failed_write(tmp_path):
    shutil.copytree(ROOT / "krr_gui", tmp_path / "krr_gui", ignore=shutil.ignore_patterns("*.nb?"))

    def value(kernel, disk="free"):
        return float(subprocess.check_output([sys.executable, "-c", SCRIPT, kernel, disk], cwd=tmp_path))

    assert value("laplacian") == pytest.approx(np.exp(-2))
    assert list(tmp_path.rglob("fused*.nbc"))
    os.utime(tmp_path / "krr_gui" / "core" / "numerics" / "fused.py", (1e9, 1e9))
    assert value("rbf", "full") == pytest.approx(np.exp(-4))
    assert value("rbf") == pytest.approx(np.exp(-4))
