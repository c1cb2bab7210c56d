from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairrep.experiments.trials import rows
from tests.trials import cohort


@pytest.mark.parametrize("n_classes", [2, 4])
def test_label_noise_changes_exactly_its_share_of_a_copy(n_classes):
    clean = cohort(500, 0, n_classes=n_classes)
    clean = replace(clean, label=clean.label.map("class {}".format).astype("category"))
    before = clean.fingerprint()
    noisy = rows.with_label_noise(clean, 0.3, seed=0)
    assert (noisy.label != clean.label).sum() == 150
    assert set(noisy.label) == set(clean.label)
    assert clean.fingerprint() == before


def test_balancing_evens_out_the_first_attribute():
    people = cohort(500, 0)
    sex = np.where(np.arange(500) < 100, "F", "M")
    skewed = replace(people, sensitive=pd.DataFrame({"sex": sex, "other": people.label}))
    assert rows.balanced(skewed, 0).sensitive["sex"].value_counts().tolist() == [100, 100]


def test_validation_rows_are_whole_subjects_even_if_the_source_fixed_the_split():
    subjects, held_out = pd.Series(np.arange(600) // 3), pd.Series(np.zeros(600, dtype=bool))
    train = replace(cohort(600, 0), subjects=subjects, held_out=held_out)
    fit, validation = rows.validation_split(train, 0.25, seed=0)
    assert (len(fit), len(validation)) == (450, 150)
    assert not set(fit.subjects) & set(validation.subjects)
