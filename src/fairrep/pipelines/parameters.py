"""The shape of parameters.yml. An unknown key, at any level, is an error."""

import difflib
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from fairrep.auditing.criteria import Criterion
from fairrep.errors import InputError
from fairrep.pipelines.experimenting.parameters import (
    CompareParameters,
    SweepParameters,
    TrialParameters,
    TuneParameters,
)
from fairrep.pipelines.sections import Count, Section, Weight
from fairrep.pipelines.sources import source_named


class SplitParameters(Section):
    test_share: float = Field(gt=0, lt=1)


class ModelParameters(Section):
    constraint: Criterion | None
    max_gap: float = Field(ge=0, le=1)
    group_use: Literal["inferred", "observed", "training_only"]
    preset: Literal["default", "paper"]
    n_codes: Annotated[Count, Field(ge=2)] | None
    epochs: Count | None
    batch_size: Count | None
    learning_rate: Annotated[float, Field(gt=0)] | None
    device: str


class DiffFairWeights(Section):
    classification_weight: Weight | None = None
    information_weight: Weight | None = None
    intersection_weight: Weight | None = None
    false_positive_weight: Weight | None = None


class DiffFairParameters(DiffFairWeights):
    paper_weights: DiffFairWeights

    def weights(self, preset: str) -> dict[str, float]:
        """The weights that were set, over the paper's own if this is the paper's recipe."""
        chosen = self.model_dump(exclude={"paper_weights"}, exclude_none=True)
        published = self.paper_weights.model_dump(exclude_none=True) if preset == "paper" else {}
        return published | chosen


class PFAParameters(Section):
    prediction_weight: Weight | None
    fairness_weight: Weight | None
    privacy_weight: Weight | None


class ReportParameters(Section):
    reference_group: str | None


class Parameters(Section):
    raw_dir: Annotated[str, Field(min_length=1)] | None
    download: bool
    checkpoint_dir: Annotated[str, Field(min_length=1)] | None = None
    seed: int = Field(ge=0, lt=2**32, strict=True)
    experiment: str | None
    cohort: dict[str, Any]  # its shape is the source's own
    split: SplitParameters
    model: ModelParameters
    difffair: DiffFairParameters
    pfa: PFAParameters
    report: ReportParameters
    trials: TrialParameters
    compare: CompareParameters
    tune: TuneParameters
    ablate: SweepParameters
    robustness: SweepParameters


def checked(parameters: dict[str, Any]) -> dict[str, Any]:
    """`parameters` with every default filled in, or an InputError that lists what is wrong."""
    whole = _validated(Parameters, parameters, ())
    cohort = cohort_settings(whole.cohort)
    if hasattr(cohort, "check_constraint"):
        cohort.check_constraint(whole.model.constraint)
    settings = cohort.model_dump(mode="json")
    return whole.model_dump() | {"cohort": {"source": whole.cohort["source"], **settings}}


def cohort_settings(cohort: dict[str, Any]) -> Any:
    """The `cohort:` block, as the Settings of the source that it names."""
    settings = {key: value for key, value in cohort.items() if key != "source"}
    return _validated(source_named(cohort.get("source")).Settings, settings, ("cohort",))


def _validated(shape: type[BaseModel], values: dict[str, Any], within: tuple[str, ...]) -> Any:
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        known = _keys(shape, within)
        lines = [_described((*within, *fault["loc"]), fault, known) for fault in error.errors()]
        raise InputError("\n".join(lines)) from None


def _described(location: tuple[Any, ...], fault: Any, known: list[str]) -> str:
    key = ".".join(map(str, location))
    if fault["type"] != "extra_forbidden":
        return f"Parameter {key}: {fault['msg'].removeprefix('Value error, ')}"
    misplaced = [name for name in known if name.endswith(f".{location[-1]}")]
    misspelt = difflib.get_close_matches(key, known, n=1, cutoff=0.9)
    near = misspelt or misplaced or difflib.get_close_matches(key, known, n=1, cutoff=0.7)
    return f"Unknown parameter {key}." + (f" Did you mean {near[0]}?" if near else "")


def _keys(shape: type[BaseModel], within: tuple[str, ...]) -> list[str]:
    keys = []
    for name, field in shape.model_fields.items():
        keys.append(".".join((*within, name)))
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            keys += _keys(field.annotation, (*within, name))
    return keys
