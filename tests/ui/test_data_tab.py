import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel
from reference import DATA, sample, save_csv

from krr_gui.storage.model_file import save_model
from krr_gui.ui.tabs.data.reading_form import ReadingDialog


def cells(view, row):
    return [view.model().index(row, column).data() for column in range(view.model().columnCount())]


def test_it_shows_the_table_and_each_column(user):
    user.open(DATA / "penguins.csv")
    page = user.tab("Data")
    assert cells(page.rows, 0)[:3] == ["Adelie", "Torgersen", "39.1"]
    assert cells(page.columns.list, 6) == ["7", "sex", "input", "category", "11", "2 values"]
    assert page.reading.choices["separator"].currentText() == "Comma (auto)"
    user.type(page.columns.search, "mass")
    user.click(page.columns.roles["target"])
    assert "2 rows with no target" in user.window.data_panel.account.toolTip()
    user.type(page.columns.search, "year")
    user.choose(page.columns.kind, "Category")
    dataset = user.session.workspace.study.dataset
    assert dataset.target.name == "body_mass_g"
    assert dataset.inputs[-1].levels == ("2007", "2008", "2009")


def test_hundreds_of_roles_at_once(user):
    user.open(DATA / "solubility_lab.txt")
    columns = user.tab("Data").columns
    user.type(columns.search, "10-400")
    user.click(columns.roles["ignored"])
    assert len(user.session.workspace.study.dataset.inputs) == 525 - 391


def test_overrides(user, write):
    user.open(write("5,1.5\n-200,2.5\n7,4\n9,1\n8,3\n"))
    form = user.tab("Data").reading
    user.type(form.missing, "-200")
    user.choose(form.choices["header"], "Names")
    table = user.session.workspace.selection.table
    assert table.names == ("5", "1.5")
    assert np.isnan(table.columns[0][0])


def test_an_ambiguity_is_asked_about_before_anything_changes(user):
    before = user.session.workspace.study
    QApplication.clipboard().setText("when\ty\n03/04/2026\t1.5\n05/06/2026\t2\n07/08/2026\t4\n")
    user.press("paste")
    assert "03/04/2026" in user.message
    assert user.session.workspace.study is before
    user.click("Month first")
    assert user.session.workspace.selection.table.cell(0, 0) == "2026-03-04"


def test_a_file_that_fails_can_be_read_by_hand(user, write):
    user.open(write("a,b\n1,2,3\n4,5,7\n2,9,1\n4,1,1\n"))
    user.click("Choose how to read it…")
    dialog = user.window.findChild(ReadingDialog)
    user.type(dialog.form.skip, 1)
    user.until(lambda: user.session.workspace.selection.table.name == "table.csv")
    assert len(user.session.workspace.selection.table.names) == 3


def test_loading_can_be_cancelled(user, tmp_path):
    before = user.session.workspace.study
    user.window.open_file(save_csv(tmp_path / "t.csv", *sample(5000)))
    user.press("stop")
    assert user.session.workspace.study is before
    assert user.action("train").isEnabled()
    assert not user.message.startswith("t.csv")


def test_markup_in_names_stays_text(user, write):
    user.open(write("x,a<b (mg)\n1.5,2\n2.5,3\n4,1\n7,2\n"))
    user.train()
    assert user.tab("Training").plots[3].axes["bottom"].label.toPlainText().strip() == "Actual a<b (mg)"
    for title in user.window.tabs.titles:
        user.tab(title)
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText for label in user.window.centralWidget().findChildren(QLabel)
    )


UNTIDY = "remark,a,b,y\n" + "".join(f"walk {k},{k * 0.37 % 1:.2f},{k % 5},{-9999 if k < 3 else k}\n" for k in range(30))


def test_the_summary_accounts_for_everything_and_undoes_it(user, write, command):
    user.open(path := write(UNTIDY))
    said = ["UTF-8", "The target is “y”", "“remark”: text that seldom repeats", "-9999", "3 rows with no target"]
    assert all(part in user.message for part in said)
    for options in ([], ["--split", "first:99"]):
        assert all(part in command("train", path, *options)[2] for part in said)
    user.click("Keep -9999")
    page = user.tab("Data")
    user.click("Use remark", page)
    dataset = user.session.workspace.study.dataset
    assert len(dataset.inputs) == 3
    assert len(dataset.y) + len(dataset.y_test) == 30


def test_a_renamed_column_is_saved_and_still_matches_its_file(user, write, command, tmp_path):
    user.open(path := write(UNTIDY))
    grid = user.tab("Data").columns.list.model()
    grid.setData(grid.index(1, 1), "b")
    assert "already a column" in user.message
    grid.setData(grid.index(1, 1), "depth")
    user.wait()
    user.session.workspace.reread(missing=("4",))
    user.wait()
    model = user.train().model
    assert [item.name for item in model.inputs] == ["depth", "b"]
    save_model(model, tmp_path / "m.krr")
    assert command("predict", tmp_path / "m.krr", path)[0] == 0


@pytest.mark.parametrize(("last", "role"), [("Diet", "input"), ("age", "input"), ("protein", "ignored")])
def test_the_old_target_is_learned_from_only_if_it_is_a_given_condition(user, write, last, role):
    user.open(write(f"a,weight,{last}\n" + "".join(f"{i * 7 % 11},{i / 3},{i % 4}\n" for i in range(30))))
    user.choose(user.window.data_panel.target, "weight")
    assert user.session.workspace.selection.roles == ("input", "target", role)


def test_other_results_beside_a_spectrum_are_pointed_out(user, write):
    names = [*(f"{1100 + 2 * i} nm" for i in range(60)), "water", "fat"]
    rows = np.random.default_rng(0).random((30, 62))
    user.open(write("\n".join(",".join(map(str, row)) for row in (names, *rows))))
    assert "also learns from “water”" in user.message
    user.click("Use the spectrum alone")
    assert user.session.workspace.selection.inputs == list(range(60))
