"""Names for arrays, and the one error that users see."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Label = str | int  # This names a class.


class KrrError(ValueError):
    """Bad input, described in one line with its cause and remedy. `about` names the setting at fault, if any."""

    def __init__(self, message: str, about: str = "") -> None:
        super().__init__(message)
        self.about = about
