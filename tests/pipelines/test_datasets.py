import numpy as np
import pandas as pd
import pytest
from kedro.io import DatasetError

from fairrep.data.cohort import Cohort, Provenance
from fairrep.pipelines.datasets import CohortDataset, MetricsDataset


def test_a_cohort_comes_back_as_it_was_saved(tmp_path):
    cohort = Cohort(
        features=pd.DataFrame(
            {
                "label": [1.5, np.nan, 3.0],  # named like one of the cohort's own parts
                "code": pd.Categorical(["01", None, "NA"]),
                "day": pd.to_datetime(["2020-01-01", None, "2021-06-30"]),
            }
        ),
        label=pd.Series([0, 1, 1], name="died"),
        sensitive=pd.DataFrame({"sex": ["F", None, "M"]}),
        provenance=Provenance("three", synthetic=True, flow={"Rows read": np.int64(3)}),
        subjects=pd.Series(["a", "a", "b"], name="id"),
        positive=np.int64(1),
        held_out=pd.Series([False, False, True]),
    )
    dataset = CohortDataset(str(tmp_path / "cohort"))
    dataset.save(cohort)
    dataset.save(cohort)
    loaded = dataset.load()

    pd.testing.assert_frame_equal(loaded.features, cohort.features)
    assert loaded.fingerprint() == cohort.fingerprint()
    assert (loaded.provenance, loaded.positive) == (cohort.provenance, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["cohort"]


def test_metrics_that_are_not_strict_json_leave_the_earlier_file(tmp_path):
    dataset = MetricsDataset(str(tmp_path / "metrics.json"))
    dataset.save({"gap": None})
    with pytest.raises(DatasetError):
        dataset.save({"gap": float("nan")})
    assert dataset.load() == {"gap": None}
