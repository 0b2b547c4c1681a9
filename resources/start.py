"""Set krr-gui up in an environment inside this checkout, then run it. Needs only Python 3.11 or newer.

python resources/start.py [ARGUMENTS]    open the window, or pass the arguments on to krr-gui
python resources/start.py --test         run the tests
python resources/start.py --with EXTRAS  only install, with the extras that pyproject.toml names
"""

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# iCloud hides the files in a dot-folder, and Python and Qt then skip some. It leaves a .nosync folder alone.
ENVIRONMENT = ROOT / ("venv.nosync" if sys.platform == "darwin" else ".venv")
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install_system_packages(command: str, purpose: str) -> None:
    """As root, do it. Anyone else gets the line to run."""
    if os.geteuid() != 0:
        sys.exit(f"{purpose} Install with:\n\n    sudo {command}\n\nand run this again.")
    if command.startswith("apt-get"):
        subprocess.run(["apt-get", "update"], check=False)
    subprocess.run(command.split(), check=True, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})


def create_environment() -> None:
    create = [sys.executable, "-m", "venv", "--clear", str(ENVIRONMENT)]
    if subprocess.run(create, check=False).returncode:
        if not shutil.which("apt-get"):
            sys.exit("This Python cannot create a virtual environment. Install its venv module, and run this again.")
        install_system_packages(
            f"apt-get install -y python3.{sys.version_info.minor}-venv", "Python lacks its venv module."
        )
        subprocess.run(create, check=True)


def pip(*arguments: str) -> None:
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", *arguments], check=True, cwd=ROOT, stdout=sys.stderr)


def point_at_checkout() -> None:
    """Python 3.11 reads this file in the locale's code page, which garbles a folder such as José unless it is ASCII."""
    for pattern in ("Lib/site-packages", "lib/*/site-packages"):
        for pointer in ENVIRONMENT.glob(f"{pattern}/*krr_gui*.pth"):
            pointer.write_text(f"import sys; sys.path.append({str(ROOT)!a})\n")


def install(extras: list[str]) -> None:
    """Quick when nothing has changed since the last time."""
    record = ENVIRONMENT / "installed.txt"
    version = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    installed = record.read_text().split() if record.exists() and PYTHON.exists() else []
    if not installed:
        create_environment()
    if not {version, *extras} <= set(installed):
        print("Installing the Python packages. This takes a minute or two, once.", file=sys.stderr, flush=True)
        # The tests need one small package that has no wheel.
        pip(
            "--prefer-binary" if extras else "--only-binary=:all:",
            "--editable",
            f".[{','.join(extras)}]" if extras else ".",
        )
        point_at_checkout()
        probe = subprocess.run(
            [PYTHON, "-W", "error::RuntimeWarning", "-c", "import polars"], capture_output=True, check=False
        )
        if probe.returncode:  # the processor lacks AVX2
            pip("--only-binary=:all:", "polars[rtcompat]")
        record.write_text(" ".join([version, *extras, *(installed[1:] if version in installed else [])]))


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036  (this script is what an older Python would run)
        sys.exit("krr-gui needs Python 3.11 or newer.")
    mode = arguments[0] if arguments else ""
    if mode in ("--test", "--with"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    command = runpy.run_path(str(ROOT / "krr_gui/ui/system_libraries.py"))["install_command"]()
    if command and mode not in ("train", "predict", "export"):
        install_system_packages(command, "Qt needs system libraries that are missing.")
    install({"--test": ["test"], "--with": arguments[1:]}.get(mode, []))
    if mode == "--test":
        return subprocess.run([PYTHON, "-m", "pytest", "-n", "2", *arguments[1:]], check=False, cwd=ROOT).returncode
    return 0 if mode == "--with" else subprocess.run([PYTHON, "-m", "krr_gui", *arguments], check=False).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Set-up failed at: {' '.join(map(str, error.cmd))}")
