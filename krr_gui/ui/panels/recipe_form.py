"""The controls that make up data: a shape, a size and some noise."""

from PySide6.QtWidgets import QWidget

from krr_gui.core.types import KrrError
from krr_gui.session.lessons.sketch import Sketch
from krr_gui.session.notices import Notices
from krr_gui.study.generators import SHAPES, Recipe
from krr_gui.ui.widgets.basics import button, label
from krr_gui.ui.widgets.choices import Choice
from krr_gui.ui.widgets.layout import STRETCH, column, row
from krr_gui.ui.widgets.number_box import NumberBox


class RecipeForm(QWidget):
    """Stands in for the file's details in the side panel while the data is made up."""

    def __init__(self, notices: Notices, sketch: Sketch) -> None:
        super().__init__()
        self._sketch = sketch
        self.shape = Choice("Shape", "The true function behind the points.", {name: name for name in SHAPES})
        self.shape.chosen.connect(lambda shape: sketch.regenerate(shape=shape))
        self.points = NumberBox("Points", "How many training points to draw.", self._set_size, whole=True)
        self.noise = NumberBox(
            "Noise",
            "The standard deviation of the noise that is added.",
            lambda noise: sketch.regenerate(noise=noise or 0),
        )
        self.again = button(
            "Draw again",
            "Draw other random points.",
            lambda: sketch.regenerate(seed=(sketch.recipe or Recipe()).seed + 1),
        )
        for number_box in (self.points, self.noise):
            number_box.refused.connect(notices.refuse)
        top = row(self.shape, self.again)
        top.setStretch(0, 1)
        self.setLayout(column(top, row(label("Points"), self.points, STRETCH, label("Noise"), self.noise), spacing=5))

    def display(self, shape: str) -> None:
        self.shape.display(shape)
        recipe = self._sketch.recipe
        self.points.display(recipe.size if recipe else None)
        self.noise.display(recipe.noise if recipe else None)

    def _set_size(self, size: float | None) -> None:
        if size is None or not size.is_integer():
            raise KrrError("Type a whole number of points.")
        self._sketch.regenerate(size=int(size))
