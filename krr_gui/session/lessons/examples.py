"""The Examples menu: lessons and real data, each with its own roles, split and settings."""

from dataclasses import dataclass, field, replace

from krr_gui.core.settings import Settings
from krr_gui.core.solvers.table import CLOSED_FORM, SGD
from krr_gui.places import bundled
from krr_gui.session.lessons import steps
from krr_gui.session.lessons.lab import LAB_RUNS, TRAINING_ROWS
from krr_gui.session.lessons.steps import Step
from krr_gui.session.tasks import Job
from krr_gui.session.workspace import read
from krr_gui.study.columns.roles import default_roles, find_columns
from krr_gui.study.generators import Recipe
from krr_gui.study.selection import Selection, Split
from krr_gui.tables.table import Reading, Source, Table


@dataclass(frozen=True)
class Bundled:
    """A file in data/."""

    file: str
    target: str
    split: Split = field(default_factory=Split)
    test_file: str | None = None
    names: tuple[str, ...] = ()

    @property
    def source(self) -> Source:
        return Source.file(bundled("data") / self.file)

    def arrange(self, table: Table) -> Selection:
        test = read(Source.file(bundled("data") / self.test_file), Reading(), Job()) if self.test_file else None
        return Selection(table, default_roles(table, *find_columns(table, [self.target])), self.split, test)


@dataclass(frozen=True)
class Example:
    title: str
    advice: str  # what to try, or for a lesson, what it shows
    rows: Bundled | Recipe
    settings: Settings = field(default_factory=Settings)
    view: str = "Training"
    trains: bool = True
    overlay: bool = False
    slow: bool = False
    steps: tuple[Step, ...] = ()  # which make it a lesson
    controls: tuple[str, ...] = ()  # that Present keeps, beyond the sliders


_SYNTHETIC = Bundled(
    "synthetic_train_200.txt", "y", Split("file"), "synthetic_test_40.txt", ("x1", "x2", "x3", "x4", "x5", "y")
)
_PUBLISHED = Settings(
    solver=SGD, gamma=0.3, decay=1e-5, learning_rate=0.05, epochs=2000, preprocess="none", intercept=False
)
# These targets cross zero, where a relative tolerance would mislead.
_DRAWN = Settings(solver=CLOSED_FORM, preprocess="none", tolerance=0.5, absolute_tolerance=True)
_LAB_NAMES = ("id", "log solubility", *(f"descriptor {number}" for number in range(1, 526)))

LESSONS = {
    "demo": Example(
        "Demo",
        "This is James McCaffrey's example of 200 training and 40 test rows. Press Train, then drag gamma or decay.",
        _SYNTHETIC,
        _PUBLISHED,
        trains=False,
    ),
    "gamma": Example(
        "Gamma too small and too large",
        "From a curve that is too stiff to one that chases the noise.",
        Recipe(),
        replace(_DRAWN, gamma=1, ridge=0.1),
        steps=steps.GAMMA,
    ),
    "moons": Example(
        "Two classes: moons",
        "Gamma decides how tightly a boundary can bend.",
        Recipe("Moons", 160, 0.35),
        replace(_DRAWN, gamma=0.5, ridge=0.1),
        steps=steps.MOONS,
    ),
    "spirals": Example(
        "Two classes: spirals",
        "This boundary must turn tightly. Drag gamma up until it follows both arms, and then too far.",
        Recipe("Spirals", 240, 0.15),
        replace(_DRAWN, gamma=0.03, ridge=0.1),
        view="Explore",
    ),
    "spectrum": Example(
        "The spectrum",
        "Gamma, ridge and early stopping in one picture.",
        Recipe(),
        replace(_DRAWN, gamma=1, ridge=0.1, intercept=False),
        steps=steps.SPECTRUM_STEPS,
        controls=("solver",),
    ),
    "bias": Example(
        "Bias and variance",
        "What twenty other samples would have taught the same model.",
        Recipe(),
        replace(_DRAWN, gamma=1, ridge=0.01),
        steps=steps.BIAS_STEPS,
        controls=("recipe",),
    ),
    "update": Example(
        "One update, slowly",
        "A single step of SGD, with its numbers.",
        Recipe(size=10, noise=0.15),
        replace(_DRAWN, solver=SGD, intercept=False, gamma=2, decay=0.2, learning_rate=0.5, epochs=1),
        steps=steps.ONE_UPDATE,
    ),
    "decay": Example(
        "Decay as ridge",
        "SGD settles on the closed form whose ridge is the decay over the learning rate.",
        Recipe(),
        replace(_DRAWN, solver=SGD, intercept=False, gamma=2, decay=3e-3, learning_rate=0.01, epochs=1000),
        overlay=True,
        steps=steps.DECAY,
    ),
    "early_stopping": Example(
        "Early stopping",
        "The training error keeps falling, but the validation error turns back up.",
        Recipe(size=30, noise=0.45, seed=6),
        replace(_DRAWN, solver=SGD, intercept=False, gamma=8, decay=0, learning_rate=0.01, epochs=5000),
        slow=True,
        steps=steps.EARLY_STOPPING,
    ),
    "divergence": Example(
        "Learning rate to divergence",
        "Training gets quicker, then noisier, and then explodes.",
        _SYNTHETIC,
        replace(_PUBLISHED, learning_rate=0.01, epochs=200),
        steps=steps.DIVERGENCE,
    ),
    "sketch": Example(
        "Sketch pad",
        "Click to add a point, drag to move one, and right-click to remove one. "
        "The fit follows, and Undo takes a step back.",
        Recipe(size=12, noise=0.15),
        replace(_DRAWN, gamma=1, ridge=0.03),
        view="Explore",
    ),
}
REAL_DATA = {
    "ridge_lab": Example(
        "Ridge lab",
        "Fill the lab's table of ridge, dual ridge and kernel ridge, then select a run and press Show the maths. "
        "This file stands in for the course's Aqua-all.txt, so its errors are not the course's.",
        Bundled("solubility_lab.txt", "log solubility", Split("first", count=TRAINING_ROWS), names=_LAB_NAMES),
        LAB_RUNS[0],
        trains=False,
    ),
    "solubility": Example(
        "Solubility of molecules",
        "Twenty descriptors predict the solubility that Huuskonen gathered for 1,282 molecules. "
        "Press Auto-tune, then find the worst predictions in Diagnose.",
        Bundled("solubility.csv", "23"),
    ),
    "penguins": Example(
        "Palmer penguins",
        "Body mass from size, species and sex, with a few gaps in the records. Slice along "
        "flipper length in Explore, then compare the linear kernel.",
        Bundled("penguins.csv", "body_mass_g"),
    ),
}
DEMO = LESSONS["demo"]
RIDGE_LAB = REAL_DATA["ridge_lab"]
