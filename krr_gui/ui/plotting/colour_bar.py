"""The scale beside a coloured plot."""

import pyqtgraph as pg

from krr_gui.ui.plotting.axes import PlainAxis, placed
from krr_gui.ui.plotting.figure import Axis
from krr_gui.ui.plotting.items import colour_map


class ColourBar(pg.GraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self.scale = PlainAxis("right")
        self._box = pg.ViewBox(enableMouse=False, enableMenu=False)
        self._image = pg.ImageItem()
        self._box.addItem(self._image)
        self._box.setFixedWidth(12)
        self.scale.linkToView(self._box)
        layout = pg.QtWidgets.QGraphicsLinearLayout(self)
        layout.setContentsMargins(8, 0, 0, 0)
        layout.setSpacing(0)
        layout.addItem(self._box)
        layout.addItem(self.scale)

    def fill(self, scale: Axis) -> None:
        low, high = placed(scale.range, scale)
        self.scale.setGrid(False)
        self.scale.setWidth(self.scale.fixedWidth * 0.9)
        self._image.setImage(
            colour_map(scale.log).getLookupTable(nPts=64)[None], autoLevels=False, axisOrder="col-major"
        )
        self._image.setRect(0, low, 1, (high - low) or 1)
        self._box.setRange(xRange=(0, 1), yRange=(low, high), padding=0)
