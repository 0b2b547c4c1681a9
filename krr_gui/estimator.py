"""krr-gui as a scikit-learn estimator. Only this module needs scikit-learn."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from krr_gui import api
from krr_gui.core.settings import RULES
from krr_gui.core.types import Floats

# scikit-learn reads an estimator's parameters from its __init__, which is made here from the list of settings.
_PARAMETERS = {"tune": False, "time": None, **dict.fromkeys(RULES)}
_WithParameters: Any = dataclass(eq=False, repr=False, kw_only=True, match_args=False)(
    type("_WithParameters", (), {"__annotations__": dict.fromkeys(_PARAMETERS, Any), **_PARAMETERS})
)


class KernelRidgeRegressor(_WithParameters, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Kernel ridge regression. It takes any setting by keyword, and one that is None keeps its default.

    With `tune=True`, Auto-tune searches for those that are None. `time` is as for `krr_gui.fit`.
    After fitting, `model_` is the `krr_gui.Model`, with its intervals, explanations and exports.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        if hasattr(X, "columns"):  # a dataframe may hold text and dates
            validate_data(self, X, y, skip_check_array=True)
            y = column_or_1d(y, dtype=float, warn=True)
        else:
            X, y = validate_data(self, X, y, y_numeric=True, ensure_all_finite="allow-nan", ensure_min_samples=2)
        settings = {name: value for name in RULES if (value := getattr(self, name)) is not None}
        self.model_ = (api.tune if self.tune else api.fit)(
            X, y.astype(float), groups=groups, time=self.time, **settings
        )
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        is_frame = hasattr(X, "columns") and hasattr(self, "feature_names_in_")
        X = validate_data(self, X, reset=False, skip_check_array=is_frame, ensure_all_finite="allow-nan")
        return self.model_.predict(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
