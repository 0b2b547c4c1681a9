"""What each lesson says and shows. A step that asks a question is followed by the one that answers it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from krr_gui.core.solvers.table import SGD
from krr_gui.study.display import BIAS, EPOCHS, MATRIX, SPECTRUM, UPDATE, Display


@dataclass(frozen=True)
class Step:
    text: str
    display: Display = field(default_factory=Display)
    settings: Mapping[str, Any] = field(default_factory=dict)  # those that differ from the lesson's
    plays: bool = False  # the run is watched as it trains
    tab: str = "Explore"

    @property
    def asks(self) -> bool:
        return self.text.endswith("?")


_SPECTRUM = Display(beside=SPECTRUM)
_BIAS = Display(beside=BIAS)
_EPOCHS = Display(beside=EPOCHS)
_BY_SGD = {"solver": SGD, "learning_rate": 0.01, "decay": 1e-3, "epochs": 2000}

GAMMA = (
    Step(
        "The model is a sum of bumps, one on each training point, and gamma sets how narrow they are. "
        "What will the curve do if gamma falls from 1 to 0.02?",
        Display(bumps=True),
    ),
    Step(
        "It underfits. Every row now looks like every other, so the kernel matrix is nearly all ones, "
        "and the curve is too stiff to follow the points. And if gamma rises to 100?",
        Display(beside=MATRIX),
        {"gamma": 0.02},
    ),
    Step(
        "It overfits. Each row is like only itself, so the matrix is nearly the identity. "
        "The bumps chase the noise, and the curve drops away between them.",
        Display(beside=MATRIX, bumps=True),
        {"gamma": 100},
    ),
    Step(
        "The training error always favours a larger gamma. The validation error, on rows that were held out, "
        "is lowest in between. Drag gamma to find the bottom.",
        Display(beside="gamma"),
    ),
)
MOONS = (
    Step(
        "The two classes are fitted as 0 and 1, and the boundary lies where the model gives a half. "
        "What will it look like if gamma falls from 0.5 to 0.003?"
    ),
    Step(
        "It is all but straight, and cuts the tip off each moon. And if gamma rises to 50?", settings={"gamma": 0.003}
    ),
    Step(
        "Nearly every training point is on its right side, but the boundary breaks into islands, "
        "and more test points are wrong.",
        settings={"gamma": 50},
    ),
    Step("The validation error finds the gamma in between. Drag gamma to its lowest point.", Display(beside="gamma")),
)
SPECTRUM_STEPS = (
    Step(
        "The kernel splits the target into waves, called directions. Smooth waves have large eigenvalues λ, "
        "and fast ones tiny. Point along the plots on the right to see each wave.",
        Display(beside=SPECTRUM, pointed=3),
    ),
    Step(
        "The model keeps the share λ / (λ + ridge) of each wave, so it keeps those above the ridge line "
        "and cuts the rest. What will happen if the ridge falls to a millionth?",
        _SPECTRUM,
    ),
    Step(
        "The eigenvalues stay, and the cut moves to the right. Fast waves that hold only noise get in, "
        "and the curve starts to wiggle.",
        Display(beside=SPECTRUM, pointed=14),
        {"ridge": 1e-6},
    ),
    Step(
        "The ridge is back at 0.1. If gamma rises from 1 to 30, which moves: the line, or the eigenvalues?", _SPECTRUM
    ),
    Step(
        "The eigenvalues. They flatten, so many more of them clear the same ridge, "
        "and the effective number of parameters nears the number of points.",
        _SPECTRUM,
        {"gamma": 30},
    ),
    Step(
        "Now SGD learns the same points, and has run for one epoch. Which waves will it learn first?",
        Display(beside=SPECTRUM, epoch=1),
        {**_BY_SGD, "gamma": 3},
    ),
    Step(
        "The smooth ones. Each epoch pushes the cut to the right, until decay halts it on the closed form's "
        "dashed curve. Drag the timeline to see it again: stopping early is a ridge too.",
        _SPECTRUM,
        {**_BY_SGD, "gamma": 3},
        plays=True,
    ),
)
DECAY = (
    Step(
        "SGD pulls the curve to the points, and after each epoch, decay shrinks every weight a little. "
        "The two balance on the dashed closed form, with ridge = decay / learning rate.",
        plays=True,
    ),
    Step(
        "Here that ridge is 0.003 / 0.01 = 0.3, and it cuts the waves whose eigenvalues lie below it. "
        "What will thirty times the decay do?",
        _SPECTRUM,
    ),
    Step(
        "The ridge becomes 9, above all the eigenvalues. Under half of each wave is kept, "
        "so SGD and the closed form flatten together.",
        _SPECTRUM,
        {"decay": 0.09},
    ),
    Step(
        "Keep that decay, and make the learning rate thirty times as large too. Will the curve be flatter still?",
        _SPECTRUM,
        {"decay": 0.09},
    ),
    Step(
        "No, it comes back. Only the ratio counts, and it is 0.3 again. The steps are coarser, "
        "so the measured shares stray further from the formula.",
        _SPECTRUM,
        {"decay": 0.09, "learning_rate": 0.3},
    ),
)
EARLY_STOPPING = (
    Step(
        "With no decay, SGD will fit these points ever more closely, noise and all. After 10 epochs both errors "
        "are falling. Will the error on held-out rows keep falling?",
        Display(beside=EPOCHS, epoch=10),
    ),
    Step(
        "No. The validation error, from training rows held out in turn, bottoms out and climbs "
        "while the training error falls on.",
        _EPOCHS,
        plays=True,
    ),
    Step(
        "Drag the timeline to the star, and press Stop here. Choose by validation, never by the test rows: "
        "they judge the model fairly only if they had no say in it.",
        _EPOCHS,
    ),
)
BIAS_STEPS = (
    Step(
        "The thin curves are fits to 20 other samples of the dashed truth. With a small gamma they agree "
        "with each other, and are all wrong in the same way. That is bias.",
        _BIAS,
        {"gamma": 0.03},
    ),
    Step("If gamma rises to 30, will their average come nearer the truth? Will each of them?", _BIAS, {"gamma": 0.03}),
    Step(
        "The average does, but each fit follows its own noise, so they scatter. That is variance.",
        _BIAS,
        {"gamma": 30},
    ),
    Step(
        "The error on new rows is bias² + variance + noise. It is least between the two faults, "
        "and never below the noise. What will a large ridge do to each part?",
        _BIAS,
    ),
    Step(
        "It pulls the fits together, and away from the truth: less variance, more bias. "
        "Drag either slider, or raise the noise, and the plot follows.",
        Display(beside=BIAS, dragged="ridge"),
        {"ridge": 10},
    ),
)
ONE_UPDATE = (
    Step(
        "SGD visits one row at a time. It predicts that row, and changes that row's weight against the error. "
        "Press Next row a few times. Will the other rows' predictions change too?",
        Display(beside=UPDATE),
    ),
    Step(
        "Those of its neighbours do, because the weight raises or lowers a whole bump. "
        "That is why each row must be visited again and again.",
        Display(beside=UPDATE, bumps=True, updates=1),
    ),
    Step(
        "When every row has had its turn, the epoch ends, and decay shrinks all the weights at once.",
        Display(beside=UPDATE, updates=10),
    ),
)
DIVERGENCE = (
    Step("Each step corrects this share of its row's error. What will a learning rate of 1.5 do?", tab="Training"),
    Step(
        "Each step overshoots, but leaves a smaller error than it found, so training is noisy and still works. "
        "And at 2.1?",
        settings={"learning_rate": 1.5},
        tab="Training",
    ),
    Step(
        "Past 2, each step leaves a larger error than it found, and the errors explode.",
        settings={"learning_rate": 2.1},
        tab="Training",
    ),
)
