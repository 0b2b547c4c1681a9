"""Background work for the teaching views. As in `Analyses`, each method returns the value so far."""

from functools import partial

from PySide6.QtCore import QObject

from krr_gui.core.analysis.slices import Cut, Slice, slice_model
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import Settings
from krr_gui.core.teaching import bias_variance, directions, similarity, updates
from krr_gui.session.tasks import Analysis, Job
from krr_gui.study.generators import Recipe, world_of


class Teaching:
    def __init__(self, parent: QObject) -> None:
        self.filter: Analysis[directions.Filter] = Analysis(parent)
        self.wave: Analysis[Slice | None] = Analysis(parent)
        self.matrix: Analysis[similarity.KernelMatrix] = Analysis(parent)
        self.fits: Analysis[bias_variance.Fits] = Analysis(parent)
        self.tradeoff: Analysis[bias_variance.Tradeoff] = Analysis(parent)
        self.update: Analysis[tuple[updates.Update, Slice | None]] = Analysis(parent)
        self.all = (self.filter, self.wave, self.matrix, self.fits, self.tradeoff, self.update)

    def filter_of(self, result: TrainingResult) -> directions.Filter | None:
        return self.filter.request(result, partial(directions.filter_of, result, self.filter.value), follow=True)

    def wave_of(self, found: directions.Filter, direction: int, cut: Cut) -> Slice | None:
        def work(job: Job) -> Slice | None:
            wave = directions.wave(found, direction)
            return slice_model(wave, cut.bare, None, job) if wave else None

        return self.wave.request((found.directions, direction, cut), work, follow=True)

    def matrix_of(self, result: TrainingResult) -> similarity.KernelMatrix | None:
        earlier = self.matrix.value
        key = (result.dataset, result.model.settings.of_kernel)
        return self.matrix.request(
            key, lambda _: similarity.kernel_matrix(result.dataset, result.model, earlier), follow=True
        )

    def fits_of(self, recipe: Recipe, settings: Settings) -> bias_variance.Fits | None:
        world = world_of(recipe)
        found = self.fits.request((world, settings), partial(bias_variance.fit_each, world, settings), follow=True)
        return found if found and found.world is world else None

    def tradeoff_of(self, recipe: Recipe, settings: Settings, name: str) -> bias_variance.Tradeoff | None:
        # What is varied is left out of the request, so that dragging it only moves the marker.
        world = world_of(recipe)
        fixed = settings.but(**{name: getattr(Settings(), name)})
        return self.tradeoff.request((world, fixed, name), partial(bias_variance.tradeoff, world, fixed, name))

    def update_of(
        self, result: TrainingResult, taken: int, cut: Cut | None
    ) -> tuple[updates.Update, Slice | None] | None:
        def work(job: Job) -> tuple[updates.Update, Slice | None]:
            found = updates.update(result, taken, job)
            return found, slice_model(found.before, cut.bare, None, job) if cut else None

        return self.update.request((result, taken, cut), work, follow=True)
