"""Qt aborts on Linux without certain system libraries. This says how to install them instead.

It uses only the standard library, so that the set-up script can run it before anything is installed.
"""

import ctypes
import os
import shutil
import sys

# library: its package for apt, dnf, pacman and zypper
ALWAYS = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd", "libglvnd"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig", "libfontconfig1"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus", "libdbus-1-3"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2", "libglib-2_0-0"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon", "libxkbcommon0"),
}
FOR_X11 = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor", "libxcb-cursor0"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm", "libxcb-icccm4"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms", "libxcb-keysyms1"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb", "libxcb-shape0"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11", "libxkbcommon-x11-0"),
}
INSTALLERS = {
    "apt-get": "apt-get install -y",
    "dnf": "dnf install -y",
    "pacman": "pacman -S --needed --noconfirm",
    "zypper": "zypper install -y",
}


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _needs_x11() -> bool:
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    return platform.startswith("xcb") or not (platform or os.environ.get("WAYLAND_DISPLAY"))


def install_command() -> str | None:
    """The command that installs what is missing, or None if nothing is."""
    if not sys.platform.startswith("linux"):
        return None
    wanted = ALWAYS | (FOR_X11 if _needs_x11() else {})
    missing = [packages for library, packages in wanted.items() if not _loads(library)]
    column, tool = next(
        ((column, tool) for column, tool in enumerate(INSTALLERS) if shutil.which(tool)), (0, "apt-get")
    )
    return " ".join([INSTALLERS[tool], *dict.fromkeys(packages[column] for packages in missing)]) if missing else None


def obstacle() -> str | None:
    """Why the window cannot open here, with the remedy."""
    if command := install_command():
        return f"The window needs system libraries that are missing. Install them with:\n\n    sudo {command}\n"
    if sys.platform.startswith("linux") and _needs_x11() and not os.environ.get("DISPLAY"):
        return "There is no display to open the window on. Without one, use: krr-gui train FILE"
    return None
