"""The same values give the same predictions, however they arrive."""

from PySide6.QtWidgets import QApplication
from reference import DATA, sample


def test_rows_are_not_scored_by_position_against_another_tables_model(user):
    user.train()
    page = user.tab("Predict").many
    user.click("Many rows")
    user.click(page.open)
    user.give_file(DATA / "synthetic_test_40.txt")
    user.tab("Training")
    QApplication.clipboard().setText("\n".join("\t".join(map(str, row)) for row in sample(30, 6)[0]))
    user.press("paste")
    user.train()
    user.tab("Predict")
    assert "another table's model" in page.problem.text()
    assert "RMSE" not in page.summary.text()
