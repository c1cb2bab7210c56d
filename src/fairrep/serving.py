"""A saved model's answers as a table, the same for a file and for a request."""

from typing import Any

import pandas as pd

from fairrep.data.tables.notation import Notation, typed
from fairrep.data.tables.protected import protected_kinds, with_bands


def protected_columns(model: Any) -> list[str]:
    """The protected columns that prediction needs: for most models, none."""
    return model.sensitive_names_ if model.needs_groups_ else []


def bands_of(model: Any) -> dict[str, list[float]]:
    return model.metadata_.get("bands", {})


def input_kinds(model: Any) -> dict[str, Any]:
    return model.feature_kinds_ | protected_kinds(protected_columns(model), bands_of(model))


def probability_columns(model: Any) -> list[str]:
    return [f"probability_{value}" for value in model.classes_]


def answers(model: Any, features: pd.DataFrame, groups: pd.DataFrame | None) -> pd.DataFrame:
    """`prediction`, in the label's own values, and then a probability for each class."""
    probabilities = model.predict_proba(features, sensitive_features=groups)
    table = pd.DataFrame(probabilities, features.index, probability_columns(model))
    table.insert(0, "prediction", model.classes_[probabilities.argmax(axis=1)])
    return table


def answer_request(model: Any, rows: pd.DataFrame) -> pd.DataFrame:
    """Answers for values of any type, which are read as a file's cells would be."""
    cells = rows.reset_index(drop=True)
    cells.attrs = {"file": "The request"}
    table = typed(cells, input_kinds(model), Notation())
    protected = protected_columns(model)
    groups = with_bands(table[protected], bands_of(model)) if protected else None
    return answers(model, table[list(model.feature_kinds_)], groups).set_axis(rows.index)
