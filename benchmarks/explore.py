"""Dragging sliders, and maps of two settings."""

import statistics
import time

import numpy as np
from measure import faster, in_fresh_process, slower, synthetic, timed
from window import Bench

import krr_gui


def _moves(bench, name, painted, count=40):
    """The median time from a slider's move until its result has arrived, or has been painted."""
    slider = bench.window.settings_panel.controls[name].slider
    session = bench.session
    arrivals = []
    times = []
    session.preview.changed.connect(lambda: arrivals.append(time.perf_counter()))
    slider.setSliderDown(True)
    for step in range(count):
        start = time.perf_counter()
        bench.run(lambda step=step: slider.setValue(slider.value() + (-1) ** step))
        times.append((time.perf_counter() if painted else arrivals[-1]) - start)
    slider.setSliderDown(False)
    return statistics.median(times[5:])


def bare_redraw(bench):
    """pyqtgraph alone, given the same curves and points at the same size and with the same pens."""
    import pyqtgraph as pg

    from krr_gui.ui.plotting.figure import Band, Field, Line, Points

    page = bench.window.tabs.current
    canvas = pg.GraphicsLayoutWidget()
    drawn = []
    for place, view in enumerate(view for view in page.plots if view.isVisible()):
        plot = canvas.addPlot(
            *divmod(place, 2 if len(page.plots) < 6 else 4),
            title=view.figure.title,
            labels={"left": view.figure.y.name, "bottom": view.figure.x.name},
        )
        plot.setLogMode(x=bool(view.figure.x.log), y=view.figure.y.log)
        for layer in view.figure.layers:
            if isinstance(layer, Line):
                drawn.append((plot.plot(layer.x, layer.y, pen=pg.mkPen("b", width=2)), layer))
            elif isinstance(layer, Band):
                edges = [pg.PlotCurveItem(layer.x, edge) for edge in (layer.low, layer.high)]
                plot.addItem(pg.FillBetweenItem(*edges, brush="k"))
                drawn += [(edge, Line(layer.x, edge.yData, "")) for edge in edges]
            elif isinstance(layer, Points):
                drawn.append((plot.plot(layer.x, layer.y, pen=None, symbol="o", symbolSize=6), layer))
            elif isinstance(layer, Field):
                plot.addItem(image := pg.ImageItem(layer.values, colorMap="viridis"))
                drawn.append((image, layer))
    canvas.resize(page.size())
    canvas.show()
    bench.run()
    for plot in canvas.ci.items:
        plot.disableAutoRange()

    def redraw():
        for item, layer in drawn:
            if isinstance(layer, Field):
                item.setImage(layer.values * np.random.uniform(0.99, 1.01))
            else:
                item.setData(layer.x, layer.y * np.random.uniform(0.99, 1.01))

    seconds = statistics.median(bench.run(redraw) for _ in range(40))
    canvas.close()
    return seconds


def _drag_demo(solver):
    bench = Bench()
    bench.session.setup.change(solver=solver, ridge=1e-3)
    bench.press("train")
    times = _moves(bench, "gamma", painted=True), bare_redraw(bench)
    bench.window.close()
    return times


def _drag_with_view(example, view):
    bench = Bench()
    bench.session.setup.set_pace("Full speed")
    for action in (f"example_{example}", "train", "view_explore"):
        bench.press(action)
    bench.run(lambda: bench.session.views.show_beside(view))
    times = _moves(bench, "gamma", painted=True), bare_redraw(bench)
    bench.window.close()
    return times


def _drag_ridge():
    from sklearn.kernel_ridge import KernelRidge

    bench = Bench()
    bench.open(*synthetic(2500, 8))
    bench.press("train")
    data = bench.session.workspace.study.dataset
    times = _moves(bench, "ridge", painted=False), _moves(bench, "ridge", painted=True)
    bench.window.close()
    return *times, timed(
        lambda: KernelRidge(kernel="rbf", gamma=0.1, alpha=0.01).fit(data.X, data.y).predict(data.X_test), 5
    )[0]


def dragging():
    for solver, title in (("closed-form", "closed form"), ("sgd", "2,000 SGD epochs")):
        slower(f"Slider to repainted plots, {title}, against a bare redraw", *in_fresh_process(_drag_demo, solver))
    fitted, painted, theirs = in_fresh_process(_drag_ridge)
    faster("Ridge move to new model, 2,000 rows, against a refit", fitted, theirs, f"; {painted:.3g} s until painted")


def views():
    lessons = [("spectrum", "spectrum"), ("gamma", "matrix"), ("bias", "bias"), ("update", "update")]
    for example, view in [*lessons, ("demo", "spectrum"), ("demo", "matrix")]:
        title = f"Slider to repainted plots, {example} example with the {view} view, against a bare redraw"
        slower(title, *in_fresh_process(_drag_with_view, example, view))


def maps():
    from himalaya.kernel_ridge import KernelRidgeCV
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.model_selection import GridSearchCV, KFold

    X, y = synthetic(1000, 8)
    gammas = np.logspace(-3, 0, 10)
    ridges = np.logspace(-5, 1, 25)
    ours = timed(lambda: krr_gui.error_map(X, y, gammas, ridges), 3)[0]
    folds = KFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(KernelRidge(kernel="rbf"), {"gamma": gammas, "alpha": ridges}, cv=folds, n_jobs=2)
    faster("10 x 25 map, 1,000 rows, against GridSearchCV", ours, timed(lambda: search.fit(X, y), 3)[0])

    def himalaya():
        for gamma in gammas:
            KernelRidgeCV(ridges, kernel="rbf", kernel_params={"gamma": gamma}, cv=folds).fit(X, y[:, None])

    faster("10 x 25 map, 1,000 rows, against himalaya", ours, timed(himalaya, 3)[0])
