import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairrep import InputError
from fairrep.data.groups import groupings, intersection
from fairrep.data.inputs import subject_codes
from fairrep.data.splits import holdout

awkward = st.sampled_from(
    ["a", "b", "a & b", '"a & b"', "b & a", "&", "a &", "& b", "(blank)", None]
)


@given(st.lists(st.tuples(awkward, awkward), min_size=1, max_size=60))
def test_different_people_never_share_a_group_or_its_name(rows):
    grouping = intersection(pd.DataFrame(rows, columns=["x", "y"]))
    names = [grouping.labels[code] for code in grouping.codes]
    assert len(set(names)) == len(set(rows)) == len(set(zip(names, rows, strict=True)))


def test_blanks_are_a_visible_group_and_spellings_of_a_code_are_one():
    found = groupings(pd.DataFrame({"code": [2, 2.0, "2", None, " ", 10], "sex": list("FFMFMM")}))
    assert list(found) == ["code", "sex", "code & sex"]
    assert found["code"].labels == ("2", "10", "(blank)")
    assert found["code"].codes.tolist() == [0, 0, 0, 2, 2, 1]


@given(st.integers(0, 999), st.integers(1, 30), st.floats(0.05, 0.5))
def test_a_split_is_stratified_and_never_divides_a_subject(seed, n_strata, share):
    rng = np.random.default_rng(seed)
    subjects = rng.integers(300, size=1000)
    strata = rng.integers(n_strata, size=300)[subjects]
    held = holdout(strata, subjects, share, seed)
    assert not set(subjects[held]) & set(subjects[~held])
    for stratum in set(strata):
        people = len(set(subjects[strata == stratum]))
        assert abs(len(set(subjects[(strata == stratum) & held])) - share * people) <= 1


def test_a_blank_subject_is_refused():
    with pytest.raises(InputError, match="'patient' has blanks"):
        subject_codes(pd.Series([1, None], name="patient"), 2)
