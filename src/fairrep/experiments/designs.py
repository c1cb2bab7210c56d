"""How a sweep is described in the parameters."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Method = Literal["difffair", "pfa", "plain"]
Value = bool | int | float | str | None
Figure = Literal[
    "accuracy",
    "balanced_accuracy",
    "gap",
    "gap.demographic_parity",
    "gap.error_rate",
    "gap.equal_opportunity",
    "gap.false_positive_rate",
    "gap.equalized_odds",
    "false_positive_rate",
    "ratio",
    "ratio.each",
    "attack",
    "attack.each",
    "attack_auc",
    "label_auc",
    "seconds",
]


class Variant(BaseModel):
    """A row of a sweep's table."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str
    method: Method | None = None  # by default the sweep's
    settings: dict[str, Value] = {}
    label_noise: float = Field(default=0.0, ge=0, le=1)
    balance: bool = False


class Sweep(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str
    note: str = ""
    method: Method
    settings: dict[str, Value] = {}  # of every row
    figures: Annotated[list[Figure], Field(min_length=1)]
    confidence: bool = False  # whether to draw the confidence plots
    variants: list[Variant] = []
    vary: dict[str, list[Value]] = {}  # more rows: each parameter's values, one at a time

    def rows(self) -> list[Variant]:
        return self.variants + [
            Variant(name=f"{name} = {value}", settings={name: value})
            for name, values in self.vary.items()
            for value in values
        ]

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        if not self.rows():
            raise ValueError("a sweep needs `variants` or `vary`")
        return self
