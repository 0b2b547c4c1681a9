"""Build the Windows installer into dist/: python packaging/windows.py

It runs on Linux, in the project's environment, and needs micromamba and NSIS (Debian's package `nsis`). The installer
holds a private Python with ordinary wheels, so child processes and numba work as they do anywhere else.
"""

import compileall
import io
import json
import py_compile
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distributions
from pathlib import Path

from krr_gui import __version__

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"  # the same as here, so that this one can compile for it
# pip judges markers by the system that it runs on, so Windows' own requirements are named. This Qt runs under Wine too.
PINNED = ("PySide6-Essentials==6.9.*", "polars[rtcompat]", "colorama", "tzdata")
UNUSED = (
    "conda-meta", "include", "libs", "Library", "Scripts", "Tools", "etc", "share", "*.pdb", "DLLs/*.pdb",
    "Lib/test", "Lib/idlelib", "Lib/tkinter", "Lib/ensurepip", "Lib/site-packages/bin", "Lib/site-packages/**/tests",
    "Lib/site-packages/onnx/backend", "Lib/site-packages/*polars_runtime_32*",  # which needs AVX2
    *(f"Lib/site-packages/PySide6/{name}" for name in ("qml", "translations", "metatypes", "*.exe", "*.pyi")),
    *(f"Lib/site-packages/PySide6/*{name}*" for name in ("Quick", "Qml", "Designer", "opengl32sw")),
)  # fmt: skip


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True)


def add_python(app: Path) -> None:
    run("micromamba", "create", "-yq", "-p", app, "--platform", "win-64", "-c", "conda-forge", f"python={PYTHON}")
    for record in (app / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if (texts := Path(package["extracted_package_dir"], "info", "licenses")).is_dir():
            shutil.copytree(texts, app / "licences" / package["name"])
    for library in (app / "Library" / "bin").glob("*.dll"):
        if not library.name.startswith(("tcl", "tk")):
            shutil.copy(library, app)
    for folder in (app / "Lib" / "site-packages", app / "lib", app / "bin"):  # they hold pip
        shutil.rmtree(folder, ignore_errors=True)
    # With this file, Python ignores any other Python's packages and variables.
    (app / f"python{PYTHON.replace('.', '')}._pth").write_text(".\nDLLs\nLib\nLib\\site-packages\n")


def add_packages(app: Path, scratch: Path) -> None:
    packages, pip = app / "Lib" / "site-packages", (sys.executable, "-m", "pip", "--quiet")
    run(*pip, "wheel", "--no-deps", "--wheel-dir", scratch, ROOT)
    target = ("--target", packages, "--platform", "win_amd64", "--python-version", PYTHON, "--only-binary", ":all:")
    run(*pip, "install", "--no-compile", *target, next(scratch.glob("*.whl")), *PINNED)
    lines = ["krr-gui comes with Python and these packages. Their licences are in the folders beside this file.\n"]
    for package in sorted(distributions(path=[str(packages)]), key=lambda each: each.name.lower()):
        about = package.metadata
        terms = about.get("License-Expression") or (about.get("License") or "see its folder").splitlines()[0]
        lines.append(f"{package.name} {package.version}: {terms}")
        (folder := app / "licences" / package.name).mkdir(exist_ok=True)
        (folder / "METADATA.txt").write_text(package.read_text("METADATA") or "", "utf-8")
        for place, file in enumerate(package.files or ()):
            if any(word in file.name.upper() for word in ("LICEN", "COPYING", "NOTICE")) and file.suffix != ".py":
                shutil.copy(file.locate(), folder / f"{place}-{file.name}")
    for name in ("LGPL-3", "GPL-3"):  # Qt's wheels name these without including them
        shutil.copy(f"/usr/share/common-licenses/{name}", app / "licences" / "PySide6_Essentials" / f"{name}.txt")
    (app / "licences" / "README.txt").write_text("\n".join(lines) + "\n", "utf-8")


def add_icon(app: Path) -> None:
    from PIL import Image
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QGuiApplication, QImageReader

    from krr_gui.ui.plotting.pictures import as_png

    _ = QGuiApplication(["icon", "-platform", "offscreen"])
    reader = QImageReader(str(ROOT / "resources" / "icons" / "app.svg"))
    reader.setScaledSize(QSize(256, 256))
    Image.open(io.BytesIO(as_png(reader.read()))).save(app / "krr-gui.ico")


def main() -> None:
    if missing := [tool for tool in ("micromamba", "makensis") if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(missing)} first.")
    (installer := ROOT / "dist" / f"krr-gui-{__version__}-setup.exe").parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        app = Path(scratch, "app")
        add_python(app)
        add_packages(app, Path(scratch))
        add_icon(app)
        for path in [path for pattern in UNUSED for path in app.glob(pattern)]:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH  # installing changes the files' times
        compileall.compile_dir(app / "Lib", stripdir=app, force=True, quiet=2, workers=0, invalidation_mode=unchecked)
        kilobytes = sum(path.stat().st_size for path in app.rglob("*")) // 1024
        values = {"APP": app, "VERSION": __version__, "OUT": installer, "KILOBYTES": kilobytes}
        run("makensis", "-V2", *(f"-D{name}={value}" for name, value in values.items()), HERE / "installer.nsi")
    print(f"{installer}: {installer.stat().st_size / 1e6:.0f} MB, and {kilobytes / 1000:.0f} MB once installed")


if __name__ == "__main__":
    main()
