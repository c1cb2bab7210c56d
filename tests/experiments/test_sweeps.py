import pytest

from fairrep.errors import InputError
from fairrep.experiments.designs import Sweep
from fairrep.experiments.sweeps import run_sweeps
from tests.trials import cohort, plan

TRAIN, TEST = cohort(800, 0), cohort(800, 1)


def rows_of(folder, **design):
    sweep = Sweep(title="A sweep", figures=["accuracy"], **design)
    metrics = run_sweeps("ablate", TRAIN, TEST, plan(folder, model={"epochs": 5}), {"it": sweep})
    return metrics["sweeps"]["it"]["rows"]


def test_label_noise_touches_training_labels_only(tmp_path):
    # Had the test labels been turned over too, the second model would be as right as the first.
    variants = [{"name": "clean"}, {"name": "turned over", "label_noise": 1}]
    clean, turned = rows_of(
        tmp_path, method="plain", settings={"constraint": None}, variants=variants
    )
    assert clean["accuracy"]["value"] > 0.65
    assert turned["accuracy"]["value"] < 0.35


def test_each_value_of_a_parameter_is_a_row_that_trains_with_it(tmp_path):
    without, within = rows_of(tmp_path, method="difffair", vary={"classification_weight": [0, 1]})
    assert without["name"] == "classification_weight = 0"
    assert within["accuracy"]["value"] > without["accuracy"]["high"]
    assert within["seeds"] == [0, 1]


def test_a_misspelt_setting_is_refused_before_any_training(tmp_path):
    with pytest.raises(InputError, match="'privacy_wieght', which pfa lacks"):
        rows_of(tmp_path, method="pfa", variants=[{"name": "first"}], vary={"privacy_wieght": [0]})
    assert not list(tmp_path.iterdir())
