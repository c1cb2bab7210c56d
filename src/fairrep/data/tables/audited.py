"""A file of any model's predictions, ready to audit."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field

from fairrep.data.cohort import Provenance
from fairrep.data.tables.classes import check_classes, positive_class, read_classes
from fairrep.data.tables.columns import resolve
from fairrep.data.tables.identifiers import find_subjects
from fairrep.data.tables.notation import naming, typed
from fairrep.data.tables.protected import check_groups, protected_kinds, resolve_bands, with_bands
from fairrep.data.tables.reading import read_cells
from fairrep.data.tables.roles import Roles, check_distinct, plain, rows_with
from fairrep.errors import InputError


class AuditSettings(Roles):
    prediction: str
    scores: list[str] = Field(default_factory=list)  # one column, or one for each class in order


@dataclass(frozen=True)
class AuditedRows:
    label: pd.Series
    prediction: pd.Series  # in the label's own values
    sensitive: pd.DataFrame
    scores: pd.Series | pd.DataFrame | None
    subjects: pd.Series | None
    positive: Any
    provenance: Provenance


def read_audited(
    path: str | Path, settings: AuditSettings, *, sheet: str | None = None
) -> AuditedRows:
    """Only the named columns are typed, so a fault in another does not stop an audit."""
    cells, file = read_cells(path, sheet=sheet), str(path)

    def columns(*names: str | None) -> list[str]:
        return list(dict.fromkeys(resolve(cells.columns, filter(None, names), file)))

    target, predicted = resolve(cells.columns, [settings.target, settings.prediction], file)
    protected, scores = columns(*settings.sensitive), columns(*settings.scores)
    subject = columns(settings.subject)
    bands = resolve_bands(settings.bands, protected, file)
    with naming(file):
        check_distinct(
            {
                "--target": [target],
                "--prediction": [predicted],
                "--sensitive": protected,
                "--scores": scores,
                "--subject": subject,
            }
        )
        label, prediction = read_classes(cells[target], cells[predicted])
        kept, flow = rows_with(label, prediction)
        cells, label, prediction = cells[kept], plain(label[kept]), plain(prediction[kept])
        classes = _shared_classes(label, prediction)
        table = typed(
            cells, protected_kinds(protected, bands) | dict.fromkeys(scores, "number"), settings
        )
        groups = with_bands(table[protected], bands)
        check_groups(groups, columns(*settings.categorical))
        _check_scores(table[scores], len(classes))
        subjects = find_subjects(cells, next(iter(subject), None), cells.columns.drop(protected))
        positive = positive_class(classes, settings.positive, target)
    notes = [] if subjects is None else [f"Rows with the same {subjects.name} are one person."]
    return AuditedRows(
        label,
        prediction,
        groups,
        table[scores].squeeze(axis="columns") if scores else None,
        subjects,
        positive,
        Provenance(Path(path).name, flow=flow, notes=notes),
    )


def _shared_classes(label: pd.Series, prediction: pd.Series) -> list[Any]:
    classes, predicted = check_classes(label), set(prediction.unique().tolist())
    unknown = predicted - set(classes)
    # A small file may lack a class that the model predicts, but a pair of classes has no third.
    if unknown and (len(unknown) > 1 or len(classes) == 2 or unknown == predicted):
        row = prediction.index[prediction.isin(unknown).argmax()] + 1
        raise InputError(
            f"column {prediction.name!r}, data row {row}: not a class of {label.name!r}. Write "
            "decisions in the label's own values, and give probabilities with --scores."
        )
    if len(classes) + len(unknown) < 2:
        raise InputError(f"columns {label.name!r} and {prediction.name!r} hold only one class.")
    return sorted([*classes, *unknown])


def _check_scores(scores: pd.DataFrame, n_classes: int) -> None:
    width = scores.shape[1]
    if width not in (0, n_classes) and (width, n_classes) != (1, 2):
        raise InputError(f"--scores needs a column for each of the {n_classes} classes.")
    for name, column in scores.items():
        if column.hasnans:
            row = column.index[column.isna().argmax()] + 1
            raise InputError(f"column {name!r}, data row {row}: no score.")
