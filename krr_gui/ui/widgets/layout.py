"""Rows, columns and boxes of widgets."""

from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QVBoxLayout, QWidget

from krr_gui.ui.widgets.basics import label

STRETCH = None


def _filled(
    layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], margins: tuple[int, int, int, int], spacing: int
) -> None:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)


def row(
    *items: QWidget | QLayout | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 6
) -> QHBoxLayout:
    _filled(layout := QHBoxLayout(), items, margins, spacing)
    return layout


def column(
    *items: QWidget | QLayout | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 6
) -> QVBoxLayout:
    _filled(layout := QVBoxLayout(), items, margins, spacing)
    return layout


def box(layout: QLayout, style: str = "") -> QWidget:
    made = QWidget()
    made.setObjectName(style)
    made.setLayout(layout)
    return made


def field(name: str, *controls: QWidget) -> QWidget:
    """A line of the side panel."""
    caption = label(name)
    caption.setFixedWidth(caption.fontMetrics().horizontalAdvance("Learning rate") + 4)
    layout = row(caption, *controls)
    layout.setStretch(1, 1)
    return box(layout)
