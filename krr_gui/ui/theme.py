"""Colours, type and icons, in light, dark and presentation forms."""

import functools
from dataclasses import asdict, dataclass, replace
from string import Template

from PySide6.QtCore import QByteArray, QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from krr_gui.places import bundled

APPEARANCES = {"Follow the system": None, "Light": False, "Dark": True}


@dataclass(frozen=True)
class Look:
    window: str = "#f4f5f7"
    base: str = "#ffffff"
    text: str = "#1c2128"
    muted: str = "#5d6673"
    aside: str = "#868e9a"
    faint: str = "#a3aab5"
    border: str = "#d9dde3"
    hover: str = "#e9ecf0"
    accent: str = "#0b6bb3"
    link: str = "#0b62a4"
    selection: str = "#e1eefa"
    warning: str = "#855400"
    warning_ground: str = "#fdf2d7"
    error: str = "#b3261e"
    error_ground: str = "#fde7e5"
    # From the Okabe-Ito set, which colour-blind readers can tell apart
    train: str = "#0072b2"
    test: str = "#d96a00"
    exact: str = "#009e73"
    validation: str = "#a3508b"
    wave: str = "#c8283c"  # what is pointed at or has just changed
    variance: str = "#6f5bd0"
    zoom: float = 1.0  # of type and lines


LIGHT = Look()
PAPER = Look(text="#000000", muted="#333333", faint="#555555")
DARK = Look(
    window="#22262c", base="#181b20", text="#e4e7eb", muted="#9ba4b0", aside="#7f8996",
    faint="#5f6874", border="#383e47",
    hover="#2d323a", accent="#2479bd", link="#7cc0f5", selection="#20374d", warning="#efc264",
    warning_ground="#3d331c", error="#ff9088", error_ground="#462524", train="#56b4e9", test="#f0a030", exact="#3fcfa0",
    validation="#dd9ac4", wave="#ff7b88", variance="#a99bf5",
)  # fmt: skip


class Theme(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, appearance: str) -> None:
        super().__init__(parent)
        self.appearance = appearance
        self.presenting = False
        self._zoom = 1.0
        self.look = LIGHT
        if isinstance(application := QApplication.instance(), QApplication) and not application.styleSheet():
            application.setStyle("Fusion")  # the one style that takes a palette and a style sheet alike everywhere
        QApplication.styleHints().colorSchemeChanged.connect(self.apply)

    @property
    def font_size(self) -> float:
        return QApplication.font().pointSizeF() * self.look.zoom

    def choose(self, appearance: str) -> None:
        self.appearance = appearance
        self.apply()

    def present(self, screen: QSize | None) -> None:
        """With type as large as this screen has room for. None ends it."""
        self.presenting = screen is not None
        self._zoom = min(max(min(screen.width() / 1024, screen.height() / 576), 1.0), 1.55) if screen else 1.0
        self.apply()

    def apply(self) -> None:
        dark = APPEARANCES.get(self.appearance)
        if dark is None:
            dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.look = look = replace(DARK if dark else LIGHT, zoom=self._zoom)
        knob = 2 * round(6 * look.zoom)
        sizes = {"font": self.font_size, "small": self.font_size * 0.92, "large": self.font_size * 1.35}
        slider = {"knob": knob, "overhang": knob // 2, "radius": knob // 2 + 2, "handle": knob + 6}
        folder = bundled("resources")
        sheet = Template((folder / "style.qss").read_text("utf-8")).substitute(
            asdict(look), icons=(folder / "icons").as_posix(), **sizes, **slider
        )
        application = QApplication.instance()
        if isinstance(application, QApplication) and application.styleSheet() != sheet:
            application.setPalette(_palette(look))
            application.setStyleSheet(sheet)
        self.changed.emit()

    def icon(self, name: str, colour: str | None = None) -> QIcon:
        icon = QIcon(_picture(name, colour or self.look.text))
        icon.addPixmap(_picture(name, self.look.faint), QIcon.Mode.Disabled)
        return icon


@functools.cache
def _drawing(name: str) -> str:
    return (bundled("resources") / "icons" / f"{name}.svg").read_text("utf-8")


def _picture(name: str, colour: str) -> QPixmap:
    size = 256 if name == "app" else 36
    picture = QPixmap(size, size)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        QSvgRenderer(QByteArray(_drawing(name).replace("currentColor", colour).encode())).render(painter)
    return picture


def _palette(look: Look) -> QPalette:
    palette = QPalette(QColor(look.window))
    role = QPalette.ColorRole
    lettering = (role.WindowText, role.Text, role.ButtonText)
    for colour, roles in (
        (look.text, (*lettering, role.HighlightedText, role.ToolTipText)),
        (look.base, (role.Base, role.ToolTipBase)),
        (look.window, (role.Window, role.Button, role.AlternateBase)),
        (look.selection, (role.Highlight,)),
        (look.muted, (role.PlaceholderText,)),
        (look.link, (role.Link,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in lettering:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(look.faint))
    return palette
