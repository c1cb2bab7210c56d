import numpy as np
import pandas as pd
import pytest
import torch

from fairrep import InputError
from fairrep.data import encoding
from fairrep.data.encoding import TableEncoding
from fairrep.data.knots import find_knots
from fairrep.training.rows import TableRows
from tests.simulations import loans


def learn(table, labels=None, rows=None):
    everyone = np.arange(len(table))
    labels = everyone % 2 if labels is None else labels
    return TableEncoding.learn(table, everyone if rows is None else rows, labels, everyone)


def widen(learned, table):
    rows = TableRows(learned.compact(table), learned.layout, torch.device("cpu"))
    return rows.take(torch.arange(len(table))).numpy()


def test_only_the_training_rows_shape_the_encoding():
    X, _, _ = loans(600)
    held = X.index >= 400
    changed = X.assign(debt=X.debt.mask(held, 1e9), job=X.job.mask(held, "pilot"))
    assert learn(changed, rows=np.arange(400)) == learn(X, rows=np.arange(400))
    assert learn(changed) != learn(X)


def test_categories_blanks_and_rare_values_get_the_right_indicators():
    learned = learn(pd.DataFrame({"c": ["2"] * 11 + ["NA"] * 11 + [None] * 11 + ["rare"] * 10}))
    new = pd.DataFrame({"c": [None, 2.0, "NA", "rare", "new"]})
    np.testing.assert_array_equal(widen(learned, new), np.eye(5, 3))


def test_a_blank_number_is_flagged_and_an_extreme_one_clipped():
    learned = learn(pd.DataFrame({"x": [*range(100), *[np.nan] * 20]}))
    blank, top, huge, infinite = widen(learned, pd.DataFrame({"x": [np.nan, 99, 1e30, np.inf]}))
    assert blank.tolist() == [0, 1]
    assert top.tolist() == huge.tolist() == infinite.tolist()


def test_a_step_in_the_label_gets_knots_and_a_line_gets_none():
    rng, everyone = np.random.default_rng(0), np.arange(3000)
    values = rng.integers(100, size=3000) + 1.7e9  # too fine for float32
    step = (values - 1.7e9 == 40) | (values - 1.7e9 >= 70)
    assert {39, 40, 41, 69, 70} <= set(find_knots(values, step.astype(int), everyone) - 1.7e9)
    line = (values - 1.7e9 - 50) / 20 + rng.logistic(size=3000) > 0
    assert len(find_knots(values, line.astype(int), everyone)) == 2


def test_a_table_past_the_width_limit_is_refused(monkeypatch):
    monkeypatch.setattr(encoding, "MAX_ENCODED_WIDTH", 20)
    with pytest.raises(InputError, match="need 30 inputs"):
        learn(pd.DataFrame({"code": pd.Categorical(np.arange(600) % 30)}))
