"""Take the manual's pictures from the real window: python docs/images/record.py. Needs a display and Pillow."""

import io
import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent.parent / "benchmarks"))


def main():
    from PIL import Image
    from window import Bench

    from krr_gui.ui.plotting.pictures import as_png

    bench = Bench()
    window, session = bench.window, bench.session
    window.resize(1280, 800)

    def picture():
        bench.run()
        return Image.open(io.BytesIO(as_png(window.grab().toImage()))).convert("RGB")

    def keep(name):
        session.notices.show(None)
        picture().save(HERE / f"{name}.png", optimize=True)

    session.trainer.change(decay=1e-3)
    bench.press("train")
    session.trainer.change(decay=1e-5)
    bench.press("train")
    keep("window")
    bench.press("example_penguins")
    bench.press("view_data")
    keep("data")
    for action in ("example_solubility", "tune", "view_diagnose"):
        bench.press(action)
    keep("diagnose")
    session.runs.replace_all([])
    for action in ("appearance_dark", "example_gamma"):
        bench.press(action)
    page = window.tabs.current
    page.interval.click()
    page.beside.display("map")
    bench.run(page.refresh)
    keep("explore")

    page.interval.click()
    page.beside.display("gamma")
    for action in ("appearance_light", "present"):
        bench.press(action)
    window.showNormal()
    window.resize(1400, 700)
    bench.run(page.refresh)
    slider, frames = window.settings_panel.controls["gamma"].slider, []
    slider.setSliderDown(True)
    for position in [*range(0, -72, -4), *range(-72, 100, 4), *range(100, 0, -4)]:
        slider.setValue(position)
        frames.append(picture().resize((980, 490), Image.Resampling.LANCZOS))
    palette = frames[0].quantize(96)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(HERE / "gamma.gif", save_all=True, append_images=rest, duration=80, loop=0, optimize=True)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KRR_GUI_HOME"] = folder
        main()
