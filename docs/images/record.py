"""Take the manual's pictures from the real window: python docs/images/record.py. Needs a display."""

import io
import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent.parent / "benchmarks"))


def made_up_sales():
    import numpy as np

    months, noise = np.arange(132), np.random.default_rng(3).normal(size=(2, 132))
    season = 0.12 * np.sin(months * np.pi / 6) + 0.15 * (months % 12 == 11)
    sales = 200 * np.exp(months / 150 + season + 0.02 * noise[0] + 0.008 * noise[1].cumsum())
    lines = [f"{np.datetime64('2015-01') + month}-01,{value:.0f}" for month, value in enumerate(sales)]
    (path := Path(os.environ["KRR_GUI_HOME"], "made_up_sales.csv")).write_text("\n".join(["month,sales", *lines]))
    return path


def main():
    from PIL import Image
    from window import Bench

    from krr_gui.study.display import Display
    from krr_gui.ui.plotting.pictures import as_png
    from krr_gui.ui.shell.animation import Camera

    bench = Bench()
    window, session = bench.window, bench.session
    window.resize(1280, 800)

    def picture():
        bench.run()
        return Image.open(io.BytesIO(as_png(window.grab().toImage()))).convert("RGB")

    def keep(name):
        session.notices.show(None)
        picture().save(HERE / f"{name}.png", optimize=True)

    session.setup.change(decay=1e-3)
    bench.press("train")
    session.setup.change(decay=1e-5)
    bench.press("train")
    keep("window")
    bench.press("example_penguins")
    bench.press("view_data")
    keep("data")
    for action in ("example_solubility", "tune", "view_diagnose"):
        bench.press(action)
    keep("diagnose")
    for action in ("example_penguins", "tune", "view_predict"):
        bench.press(action)
    keep("profiler")
    bench.run(lambda: window.open_file(made_up_sales()))
    for action in ("tune", "view_explore"):
        bench.press(action)
    keep("forecast")
    session.runs.replace_all([])
    for action in ("appearance_dark", "example_gamma"):
        bench.press(action)
    bench.run(lambda: session.views.use(Display(interval=True, beside="map")))
    keep("explore")

    for action in ("appearance_light", "example_spectrum", "lesson_next"):
        bench.press(action)
    window.resize(1280, 720)
    bench.run()
    (gif := HERE / "gamma.gif").unlink()
    Camera(window.tabs.current, session, "gamma", gif)
    while not gif.exists():
        bench.run()
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KRR_GUI_HOME"] = folder
        main()
