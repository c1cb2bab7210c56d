import csv

import pandas as pd
import pytest

from fairrep.data.tables.reading import read_table
from fairrep.data.tables.scoring import score_file
from fairrep.errors import InputError
from tests.data.tables.loans import cohort_of, loans, save


def score(path, kinds, out="out.csv", **options):
    """The written file, and all that the model was given."""
    seen = []

    def predict(features, groups):
        seen.append(pd.concat([features, groups], axis="columns"))
        return pd.DataFrame({"prediction": ["yes"] * len(features)})

    score_file(path, path.with_name(out), predict, kinds, **options)
    return path.with_name(out), pd.concat(seen)


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_each_chunk_is_typed_as_the_whole_file_was_at_fit(tmp_path):
    table = loans(60).assign(income=lambda table: table.income.map("{:,}".format))
    path = save(tmp_path, table.to_csv(index=False, date_format="%d/%m/%Y"))
    cohort = cohort_of(path, sensitive=["age"], bands={"age": [40]}, categorical=["children"])
    kinds = {"opened": "date", "income": "number", "postcode": "category", "children": "category"}
    _, seen = score(path, kinds, sensitive=["age"], bands={"age": [40]}, chunk_cells=1)
    for name, column in cohort.features[list(kinds)].join(cohort.sensitive).items():
        assert seen[name].tolist() == column.tolist()


def test_cells_are_written_back_unchanged(tmp_path):
    text = ',Amount,note\n0, 1.50 ,"a, ""b""\nc"\n1,-2e3,NA\n2,007,\n'
    out, seen = score(save(tmp_path, text), {"amount": "number"})
    assert [row[:-1] for row in rows_of(out)] == rows_of(tmp_path / "loans.csv")
    assert [row[-1] for row in rows_of(out)] == ["prediction", "yes", "yes", "yes"]
    assert seen["amount"].tolist() == [1.5, -2000, 7]


def test_parquet_keeps_its_types(tmp_path):
    table = pd.DataFrame({"id": pd.array([2**60 + 1, None]), "x": [0.5, 1], "tags": [["a"], []]})
    table.to_parquet(tmp_path / "in.parquet")
    out, _ = score(tmp_path / "in.parquet", {"x": "number"}, "out.parquet", chunk_cells=1)
    written = pd.read_parquet(out, dtype_backend="pyarrow")
    assert written["id"][0] == 2**60 + 1
    assert written["tags"].tolist() == [["a"], []]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1"]
    table = pd.DataFrame({"x": range(7), "=name": [*formulas, "-5", "a;=1"]})
    out, _ = score(save(tmp_path, table), {"x": "number"})
    cells = [row[1] for row in rows_of(out)]
    assert cells == ["'=name", *(f"'{formula}" for formula in formulas), "-5", "a;=1"]
    assert '"a;=1"' in out.read_text()
    assert read_table(out)["'=name"][0] == "=1+1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,a\n2,b\n3,c\nfour,d\n", r"loans.csv: column 'x', data row 4: not a number"),
        ("y,z\n1,a\n", "has no column 'x'"),
        ("x,prediction\n1,a\n", "already has a column 'prediction'"),
    ],
)
def test_a_failure_leaves_the_earlier_output_whole(tmp_path, text, cause):
    save(tmp_path, "earlier", "out.csv")
    with pytest.raises(InputError, match=cause):
        score(save(tmp_path, text), {"x": "number"}, chunk_cells=2)
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_input_is_never_the_output(tmp_path):
    with pytest.raises(InputError, match="is the input"):
        score(save(tmp_path, "x\n1\n"), {"x": "number"}, "loans.csv")
