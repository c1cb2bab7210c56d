"""What every baseline shares: its checks, its interface and its randomness."""

import secrets
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fairrep.baselines.parts.checks import check_settings
from fairrep.baselines.parts.people import CPU, People, Task
from fairrep.data.images.store import Images
from fairrep.data.inputs import check_aligned
from fairrep.errors import InputError
from fairrep.estimators.features import as_features, encode
from fairrep.estimators.preparation import prepare
from fairrep.estimators.recipes import steps_in
from fairrep.training.schedule import Schedule


@dataclass(kw_only=True, eq=False, repr=False)
class Baseline(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that takes the same arguments as `DiffFair`.

    A subclass gives `_learn` and `_probabilities`, and `_release` if it has a representation.
    """

    # A few values of the main trade-off parameter, for tuning.
    search: ClassVar[dict[str, list[Any]]] = {}
    # Parameters that cut the published schedule to a few seconds of one core.
    shortened: ClassVar[dict[str, Any]] = {}
    takes_images: ClassVar[bool] = False
    takes_many_classes: ClassVar[bool] = True
    # Whether `predict` draws from `predict_proba`, as the method's fairness requires.
    draws_decisions: ClassVar[bool] = False
    library: ClassVar[str | None] = None  # from the `compare` extra

    positive: Any = None
    random_state: int | None = 0

    __metadata_request__fit = {"sensitive_features": True, "subjects": True}  # noqa: RUF012

    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None, subjects: Any = None) -> Self:
        name = type(self).__name__
        check_settings(self.get_params())
        features = as_features(X)
        images = isinstance(features, Images)
        if images and not self.takes_images:
            raise InputError(f"{name} takes tables, not images.")
        if self.library and not find_spec(self.library):
            raise InputError(f"{name} needs {self.library}: pip install 'fairrep[compare]'.")
        prepared = prepare(
            X,
            y,
            sensitive_features,
            subjects,
            positive=self.positive,
            validate=self.holds_out,
            reads_groups=False,
            device=CPU,
        )
        classes, shape = prepared.classes, prepared.data.shape
        if len(classes) > 2 and not self.takes_many_classes:
            raise InputError(f"{name} takes two classes, and the label has {len(classes)}.")
        seed = secrets.randbits(32) if self.random_state is None else self.random_state

        self.__dict__.pop("classes_", None)  # a failed refit must not leave a mix of two models
        self.epsilon_: float | None = None
        self._learn(Task.of(prepared, features, seed))
        self.encoding_ = prepared.encoding
        self.groups_, self.seed_ = prepared.groups, seed
        self.feature_names_in_ = np.array(prepared.feature_names, dtype=object)
        self.needs_groups_ = self._reads_groups(images)
        self.positive_ = classes.tolist()[shape.positive] if len(classes) == 2 else None
        self.classes_ = classes
        return self

    def predict(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        people = self._people(X, sensitive_features)
        probabilities = self._probabilities(people)
        if self.draws_decisions:
            drawn = people.rng().random(len(people)) < probabilities[:, 1]
            return self.classes_[drawn.astype(int)]
        return self.classes_[probabilities.argmax(1)]

    def predict_proba(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        return self._probabilities(self._people(X, sensitive_features))

    def transform(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """What the method would release: its representation, or else its probabilities."""
        return self._release(self._people(X, sensitive_features))

    @property
    def holds_out(self) -> bool:
        """Whether a fifth of the subjects is kept from training, for a later step."""
        return False

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def _reads_groups(self, images: bool) -> bool:
        return False

    def _learn(self, task: Task) -> None:
        raise NotImplementedError

    def _probabilities(self, people: People) -> np.ndarray:
        raise NotImplementedError

    def _release(self, people: People) -> np.ndarray:
        return self._probabilities(people)

    def _people(self, X: Any, sensitive_features: Any) -> People:
        check_is_fitted(self)
        check_aligned(X=X, sensitive_features=sensitive_features)
        X = as_features(X, list(self.feature_names_in_))
        rows = encode(self.encoding_, X, CPU, warn=True)
        if not len(X):
            raise InputError("X has no rows.")
        groups = np.zeros(len(X), dtype=int)
        if self.needs_groups_:
            groups = self.groups_.find(sensitive_features, X)
            groups = np.where(groups < 0, np.argmax(self.groups_.shares), groups)
        return People(X, rows, groups, self.seed_)


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkBaseline(Baseline):
    """A baseline trained for `epochs`, or for `max_steps` batches if that is less."""

    epochs: int = 1
    max_steps: int | None = None
    batch_size: int = 256
    learning_rate: float = 1e-3
    # A warm-up and a cosine decay, which let a short run use a high rate. No paper has them.
    one_cycle: bool = False

    def _schedule(self, n_rows: int) -> Schedule:
        batch_size = min(self.batch_size, n_rows)
        steps = steps_in(self.epochs, n_rows, batch_size)
        steps = min(steps, self.max_steps or steps)
        return Schedule(steps, batch_size, self.learning_rate, one_cycle=self.one_cycle, checks=4)
