import numpy as np
import pandas as pd
import pytest
from cases import patients
from driver import layers
from sklearn.metrics import confusion_matrix, roc_auc_score

from krr_gui.ui.plotting.figure import Line, Note


def test_two_classes_in_the_window(user, tmp_path):
    X, labels, _ = patients(200)
    frame = pd.DataFrame({"a": X[:, 0], "ill": labels, "b": X[:, 1], "total": X.sum(axis=1)})
    frame.to_csv(tmp_path / "t.csv", index=False)
    user.open(tmp_path / "t.csv")
    user.choose(user.window.data_panel.target, "ill")
    result = user.train().result
    page = user.tab("Training")
    expected = confusion_matrix(result.dataset.y_test, result.predicted > 0.5)
    assert [int(note.text.split()[0]) for note in layers(page.plots[4], Note)] == expected.ravel().tolist()
    assert page.scores.rows["test"]["Right class"].startswith(f"{expected.trace() / expected.sum():.1%}")
    (roc,) = layers(page.plots[3], Line, legend="test")
    assert np.trapezoid(roc.y, roc.x) / 1e4 == pytest.approx(roc_auc_score(result.dataset.y_test, result.predicted))
    (boundary,) = layers(user.tab("Explore").view, Line, legend="boundary")
    points = np.column_stack([boundary.x, boundary.y])[~np.isnan(boundary.x)]
    assert len(points) > 50
    assert result.model.predict(points) == pytest.approx(0.5, abs=0.01)
    assert "Chance of yes" in user.tab("Predict").one_row.interval.text()
    page = user.tab("Diagnose")
    (fair,) = layers(page.plots[0], Line, legend="validation")
    assert np.mean(fair.y) == pytest.approx(100 * result.dataset.y.mean())
    assert np.abs(fair.y - fair.x).mean() < 15
    assert not page.coverage.isVisible()
    assert page.worst.model().index(0, 3).data().endswith("%")
    assert "Confusion table" in user.report(tmp_path / "report.html")
