"""The one estimator interface."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeVar

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fairrep.auditing.criteria import Criterion
from fairrep.data.inputs import check_aligned
from fairrep.estimators import storage
from fairrep.estimators.features import GROUP, ImageEncoding, as_features, encode, with_groups
from fairrep.estimators.fitting import fit_stacked
from fairrep.estimators.predictor import Outputs, Predictor
from fairrep.estimators.scores import Scores
from fairrep.training.batches import Shape, TrainingData
from fairrep.training.devices import pick_device
from fairrep.training.method import Method
from fairrep.training.schedule import Schedule
from fairrep.training.streams import Streams

W = TypeVar("W")


@dataclass(kw_only=True, eq=False, repr=False)
class FairClassifier(ClassifierMixin, BaseEstimator):
    """Encoding, a method's networks and a release, as a scikit-learn classifier.

    Parameters
    ----------
    constraint
        The fairness criterion of the budget, or `None` for no budget.
    max_gap
        The largest difference in the criterion's rates between any two intersectional groups.
    group_use
        `"inferred"` adjusts decisions by an estimate of the group from the features. `"observed"`
        uses the true group, which prediction then needs. `"training_only"` uses it in losses alone.
    positive
        With two classes, the one whose rates the criterion compares. By default the last in order.
    n_codes
        The most code vectors that `transform` returns. By default 16, or two for each class.
    preset
        `"paper"` is the paper's recipe with raw outputs: no budget and no certifiable release.
    epochs, batch_size, learning_rate
        `None` takes the preset's value.
    device
        `"auto"`, `"cpu"`, `"cuda"` or `"cuda:N"`.
    random_state
        The seed of initial weights, batches and noise. `None` draws a new one.
    verbose
        Whether to show a progress bar on a terminal.
    checkpoint_dir
        A folder for checkpoints. A fit that was killed resumes from it; one that ends clears it.
    """

    method_name: ClassVar[str]
    design_type: ClassVar[type]

    constraint: Criterion | None = "demographic_parity"
    max_gap: float = 0.05
    group_use: Literal["inferred", "observed", "training_only"] = "inferred"
    positive: Any = None
    n_codes: int | None = None
    preset: Literal["default", "paper"] = "default"
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    device: str = "auto"
    random_state: int | None = 0
    verbose: bool = True
    checkpoint_dir: str | os.PathLike[str] | None = None

    # With scikit-learn's metadata routing on, these arrive without being asked for.
    __metadata_request__fit = {"sensitive_features": True, "subjects": True}  # noqa: RUF012
    __metadata_request__predict = {"sensitive_features": True}  # noqa: RUF012
    __metadata_request__predict_proba = __metadata_request__predict
    __metadata_request__transform = __metadata_request__predict

    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None, subjects: Any = None) -> Self:
        """Train on raw rows. A fifth of the subjects is set aside for stopping and calibration."""
        fit_stacked([self], X, y, sensitive_features=sensitive_features, subjects=subjects)
        return self

    def predict(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Decisions within the budget, in the label's own values."""
        return self._gather(X, sensitive_features, "decision")[0]

    def predict_proba(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Probabilities in the order of `classes_`. The largest is always the decision."""
        return self._gather(X, sensitive_features, "probabilities")[0]

    def transform(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """One of a few code vectors for each row: the release that `certify` can bound."""
        return self._gather(X, sensitive_features, "code")[0]

    def predict_risk(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Calibrated class probabilities, before any adjustment. They can reveal the group."""
        return self._gather(X, sensitive_features, "risk")[0]

    def latent(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """The papers' continuous representation. It can reveal the group."""
        return self._gather(X, sensitive_features, "latent")[0]

    def outputs(self, X: Any, *, sensitive_features: Any = None) -> Outputs:
        """All five outputs in one pass."""
        return Outputs(*self._gather(X, sensitive_features, *Outputs._fields))

    def relaxed_decisions(
        self, X: Any, strengths: Sequence[float], *, sensitive_features: Any = None
    ) -> list[np.ndarray]:
        """Decisions with the budget's adjustment scaled by each strength, if there is one."""
        if self.constraint is None or not self.adjusts:
            return []
        blocks = [[s.relaxed(k) for k in strengths] for s in self._score(X, sensitive_features)]
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write one folder of JSON and safetensors, which `fairrep.load` reads."""
        check_is_fitted(self)
        storage.write(self, Path(folder))

    @property
    def adjusts(self) -> bool:
        """Whether outputs pass through the solver's prices."""
        return self.preset == "default" and self.group_use != "training_only"

    @property
    def reads_groups(self) -> bool:
        """Whether the network has the group among its inputs."""
        return self.group_use == "observed"

    @property
    def decides_by_code(self) -> bool:
        return False

    @property
    def needs_groups_(self) -> bool:
        return self.predictor_.reads_groups

    @property
    def sensitive_names_(self) -> list[str]:
        return self.predictor_.groups.attributes

    @property
    def feature_kinds_(self) -> dict[str, str]:
        """The columns that prediction needs, each a number, a date or a category."""
        encoding = self.predictor_.encoding
        columns = [] if isinstance(encoding, ImageEncoding) else encoding.columns
        return {column.name: column.kind for column in columns if column.name != GROUP}

    @property
    def image_size_(self) -> int | None:
        """The side to which images are resized, or `None` for a model of tables."""
        encoding = self.predictor_.encoding
        return encoding.image_size if isinstance(encoding, ImageEncoding) else None

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)

    def design(self, shape: Shape, n_rows: int) -> Any:
        """The preset's architecture, as a dataclass that is saved with the model."""
        raise NotImplementedError

    def schedule(self, shape: Shape, n_rows: int) -> Schedule:
        raise NotImplementedError

    def networks(
        self, shape: Shape, design: Any, stack: Sequence[Self], streams: Streams
    ) -> Method:
        """Untrained networks for the estimators in `stack`, which differ in seed or weights."""
        raise NotImplementedError

    def training_rows(self, data: TrainingData) -> np.ndarray:
        """The rows of one epoch. A recipe may repeat some."""
        return data.training

    def with_user_weights(self, preset: W) -> W:
        """A method's dataclass of loss weights, with each `<name>_weight` that the user set."""
        chosen = {k: v for k, v in self.get_params().items() if k.endswith("_weight")}
        given = {k.removesuffix("_weight"): v for k, v in chosen.items() if v is not None}
        return type(preset)(**vars(preset) | given)

    def adopt(
        self,
        predictor: Predictor,
        *,
        classes: np.ndarray,
        positive: Any,
        feature_names: list[str],
        history: dict[str, list[float]],
        metadata: dict[str, Any],
    ) -> None:
        """Become fitted, all at once: after training, or from a saved folder."""
        self.predictor_ = predictor
        self.classes_ = classes
        self.positive_ = positive
        self.feature_names_in_ = np.array(feature_names, dtype=object)
        self.history_ = history
        self.metadata_ = metadata

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "predictor_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _gather(self, X: Any, sensitive_features: Any, *names: str) -> list[np.ndarray]:
        blocks = [[getattr(s, name) for name in names] for s in self._score(X, sensitive_features)]
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]

    def _score(self, X: Any, sensitive_features: Any) -> Iterator[Scores]:
        if not self.__sklearn_is_fitted__():  # scikit-learn's own check is slow for one row
            check_is_fitted(self)
        check_aligned(X=X, sensitive_features=sensitive_features)
        predictor, device = self.predictor_, pick_device(self.device)
        features = as_features(X, list(self.feature_names_in_))
        groups = predictor.groups.find(sensitive_features, features) if self.needs_groups_ else None
        rows = encode(predictor.encoding, with_groups(features, groups), device, warn=True)
        index = torch.arange(len(rows), device=device)
        for block in predictor.blocks(len(rows)):
            known = None if groups is None else groups[block]
            yield Scores(predictor, self.classes_, rows, index[block], known)
