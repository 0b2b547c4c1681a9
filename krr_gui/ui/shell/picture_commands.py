"""Copying and saving plots."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu

from krr_gui.core.types import KrrError
from krr_gui.session.chosen_rows import ChosenRows
from krr_gui.session.notices import Notices
from krr_gui.session.saving.writer import Writer
from krr_gui.storage.atomic import write_bytes
from krr_gui.ui.plotting.pictures import PICTURE_FORMATS, as_drawing, as_image, as_png
from krr_gui.ui.plotting.view import PlotView
from krr_gui.ui.widgets.file_dialogs import ask_to_save
from krr_gui.wording import counted


def show_plot_menu(chosen: ChosenRows, notices: Notices, writer: Writer, view: PlotView, position: QPoint) -> None:
    menu = QMenu(view)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if (point := view.point_at(view.mapFromGlobal(position).toPointF())) and point[0].choose and not chosen.rows:
        point[0].choose([point[1]], False)
    if count := len(chosen.rows):
        menu.addAction(f"E&xclude the {counted(count, 'highlighted row')}", chosen.exclude)
        menu.addSeparator()
    menu.addAction("&Copy picture", partial(copy_plot, notices, view))
    menu.addAction("&Save picture…", partial(save_plot, notices, writer, view))
    menu.addAction("Show &everything", view.show_everything)
    menu.setEnabled(bool(view.figure and view.figure.layers))
    menu.popup(position)


def copy_plot(notices: Notices, view: PlotView) -> None:
    if view.figure:
        QApplication.clipboard().setImage(as_image(view.figure, view.chosen_ranges))
        notices.confirmed.emit("Copied the plot.")


def save_plot(notices: Notices, writer: Writer, view: PlotView) -> None:
    if (figure := view.figure) is None:
        return
    ranges = view.chosen_ranges

    def save(path: Path) -> None:
        if (kind := path.suffix[1:].lower()) == "png":
            image = as_image(figure, ranges)
            writer.export(path, lambda _: write_bytes(path, as_png(image)))
        elif kind in PICTURE_FORMATS:
            drawing = as_drawing(figure, kind, ranges)
            writer.export(path, lambda _: write_bytes(path, drawing))
        else:
            notices.report(KrrError(f"Cannot save a plot as “{path.name}”: the name must end in .png, .svg or .pdf."))

    ask_to_save(view.window(), "Save the plot", figure.title.split(",")[0].lower(), PICTURE_FORMATS, save)
