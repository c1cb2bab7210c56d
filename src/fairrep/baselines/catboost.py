"""CatBoost with no constraint: the accuracy that fairness is paid from."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch

from fairrep.baselines.base import Baseline
from fairrep.baselines.parts.columns import Columns
from fairrep.baselines.parts.people import People, Task


@dataclass(kw_only=True, eq=False, repr=False)
class CatBoost(Baseline):
    """CatBoost's defaults on numbers and native categories. It sets its own learning rate."""

    search: ClassVar[dict[str, list[Any]]] = {"depth": [4, 6]}
    shortened: ClassVar[dict[str, Any]] = {"iterations": 400, "one_hot_max_size": 255}

    iterations: int = 1000
    depth: int = 6
    one_hot_max_size: int | None = None

    def _learn(self, task: Task) -> None:
        from catboost import CatBoostClassifier

        self.columns_ = Columns(task.encoding, task.features)
        table = self._table(task)
        self.model_ = CatBoostClassifier(
            iterations=self.iterations,
            depth=self.depth,
            one_hot_max_size=self.one_hot_max_size,
            cat_features=list(table.columns[self.columns_.n_numbers :]),
            random_seed=task.seed,
            thread_count=torch.get_num_threads(),
            allow_writing_files=False,
            verbose=False,
        ).fit(table, task.labels)

    def _probabilities(self, people: People) -> np.ndarray:
        return self.model_.predict_proba(self._table(people), thread_count=torch.get_num_threads())

    def _table(self, people: People) -> pd.DataFrame:
        parts = map(pd.DataFrame, self.columns_.read(people.features))
        return pd.concat(parts, axis=1, ignore_index=True)
