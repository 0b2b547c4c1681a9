"""The bundled examples, each with its own roles, split and settings."""

from dataclasses import dataclass, field, replace

from krr_gui.core.settings import Settings
from krr_gui.io.roles import default_roles, find_columns
from krr_gui.io.selection import Selection, Split
from krr_gui.io.table import Reading, Source, Table
from krr_gui.session.lab import LAB_RUNS, TRAINING_ROWS
from krr_gui.session.places import bundled
from krr_gui.session.tasks import Job
from krr_gui.session.workspace import read


@dataclass(frozen=True)
class Example:
    title: str
    advice: str  # two sentences on what to try
    file: str
    settings: Settings = field(default_factory=Settings)
    target: str | None = None
    split: Split = field(default_factory=Split)
    test_file: str | None = None
    names: tuple[str, ...] = ()

    @property
    def source(self) -> Source:
        return Source.file(bundled("data") / self.file)

    def arrange(self, table: Table) -> Selection:
        test = read(Source.file(bundled("data") / self.test_file), Reading(), Job()) if self.test_file else None
        table = replace(table, names=self.names or table.names)
        return Selection(
            table, default_roles(table, *find_columns(table, [self.target] if self.target else [])), self.split, test
        )


DEMO = Example(
    "Demo",
    "200 rows to train on and 40 to test, from James McCaffrey's article on kernel ridge regression with SGD. "
    "Press Train, then drag gamma or decay.",
    "synthetic_train_200.txt",
    Settings(solver="sgd", gamma=0.3, decay=1e-5, learning_rate=0.05, epochs=2000, preprocess="none", intercept=False),
    split=Split("file"),
    test_file="synthetic_test_40.txt",
    names=("x1", "x2", "x3", "x4", "x5", "y"),
)
RIDGE_LAB = Example(
    "Ridge lab",
    "Ridge, dual ridge and kernel ridge on 197 molecules: select a run and "
    "press Show the maths to see how they differ. "
    "The file stands in for the course's Aqua-all.txt, so its errors are not the course's.",
    "solubility_lab.txt",
    LAB_RUNS[0],
    target="2",
    split=Split("first", count=TRAINING_ROWS),
    names=("id", "log solubility", *(f"descriptor {number}" for number in range(1, 526))),
)
