import numpy as np
import pandas as pd
import pytest

from fairrep import attack
from fairrep.auditing.membership import membership_auc
from fairrep.auditing.proxies import proxies
from fairrep.data.groups import intersection

N = 3000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def result(release, groups, **options):
    [found] = attack(release, sensitive_features=groups, **options).values()
    return found


def test_a_planted_leak_is_found_in_each_grouping_that_has_it(rng):
    groups = pd.DataFrame({"sex": rng.integers(2, size=N), "race": rng.integers(3, size=N)})
    release = rng.normal(size=(N, 6))
    release[:, 3] += 3 * groups["sex"]
    found = attack(release, sensitive_features=groups)
    assert [each.chance for each in found.values()] == [1 / 2, 1 / 3, 1 / 6]
    assert found["sex"].balanced_accuracy > 0.9  # the best possible is 0.933
    assert found["sex"].auc > 0.96
    assert found["race"].balanced_accuracy == pytest.approx(1 / 3, abs=0.04)
    assert found["sex & race"].balanced_accuracy > 0.27
    confidence = found["sex"].confidence
    assert (confidence.iloc[:, -1] > confidence.sum(axis=1) / 2).all()


def test_noise_tells_nothing_of_a_lopsided_attribute(rng):
    found = result(rng.normal(size=(N, 8)), rng.random(N) < 0.1)
    interval = found.estimates["balanced_accuracy"]
    assert interval.low < found.chance == 0.5 < interval.high
    assert found.auc == pytest.approx(0.5, abs=0.06)
    assert found.accuracy == pytest.approx(found.majority_share, abs=0.01)
    assert found.majority_share > 0.88


def test_a_lopsided_attribute_does_not_hide_a_weak_leak(rng):
    rare = rng.random(3 * N) < 0.05
    assert result(rng.normal(size=3 * N) + rare, rare).balanced_accuracy > 0.65  # at best 0.69


def test_leaks_that_no_single_column_shows(rng):
    x = rng.normal(size=(N, 4))
    assert result(x, x[:, 0] * x[:, 1] > 0).balanced_accuracy > 0.93
    groups = rng.integers(2, size=N)
    x[:, 1] = x[:, 0] + 0.002 * groups
    assert result(x, groups).balanced_accuracy > 0.95


def test_raw_features_with_text_dates_and_blanks(rng):
    postcode = rng.integers(200, size=N)
    groups = rng.integers(2, size=200)[postcode]
    features = pd.DataFrame(
        {
            "income": np.where(rng.random(N) < 0.2, np.nan, rng.normal(size=N)),
            "job": rng.choice(np.array(["nurse", "clerk", None]), N),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(99, size=N), "D"),
            "empty": np.nan,
        }
    )
    assert result(features.assign(postcode=postcode.astype(str)), groups).balanced_accuracy > 0.95
    assert result(features, features["income"].isna()).balanced_accuracy > 0.99


def test_recognising_a_person_is_not_reading_their_group(rng):
    people = np.repeat(np.arange(400), 8)
    release, groups = rng.normal(size=(400, 5))[people], rng.integers(2, size=400)[people]
    assert result(release, groups).balanced_accuracy > 0.9
    interval = result(release, groups, subjects=people).estimates["balanced_accuracy"]
    assert interval.low < 0.5 < interval.high
    assert interval.high - interval.low > 0.12  # that of 160 people, not of 1,280 rows


def test_tiny_groups_are_left_out_and_listed(rng):
    groups = np.array(["a", "b"] * 150 + ["c", "d", "d"])
    found = result(rng.normal(size=303) + 6 * (groups == "a"), groups)
    assert (found.left_out, found.chance) == (("c", "d"), 0.5)
    assert found.balanced_accuracy > 0.95


@pytest.mark.parametrize("groups", [["a"], ["a", "b"] * 3, ["a"] * 50, ["a"] * 50 + ["b"]])
def test_too_few_people_give_no_figure(rng, groups):
    found = result(rng.normal(size=len(groups)), groups)
    assert np.isnan(found.balanced_accuracy)
    assert found.confidence.empty


def test_many_intersections(rng):
    groups = pd.DataFrame({"site": rng.integers(30, size=N), "sex": rng.integers(2, size=N)})
    found = attack(rng.normal(4 * groups["sex"]), sensitive_features=groups)
    assert found["sex"].balanced_accuracy > 0.95
    assert found["site"].balanced_accuracy < 0.06


def test_a_few_distinct_values_are_counted(rng):
    groups = rng.integers(2, size=N)
    found = result(np.where(rng.random(N) < 0.8, groups, 1 - groups).astype(str), groups)
    assert found.attacker == "frequency table"
    assert found.balanced_accuracy == pytest.approx(0.8, abs=0.03)
    assert result(np.ones(N), groups).balanced_accuracy == 0.5


def test_membership_is_found_only_where_members_fit_better(rng):
    others = rng.beta(4, 2, N)
    alike = membership_auc(rng.beta(4, 2, N), others)
    assert alike.low < 0.5 < alike.high
    assert membership_auc(rng.beta(12, 2, N), others).low > 0.7


def test_proxies_are_ranked_and_noise_is_not_listed(rng):
    sex = rng.integers(2, size=N)
    features = pd.DataFrame(
        {
            "noise": rng.normal(size=N),
            "height": rng.normal(sex),
            "title": np.where(rng.random(N) < 0.95, sex, 1 - sex).astype(str),
        }
    )
    found = proxies(features, intersection(sex), np.arange(N))
    assert [proxy.feature for proxy in found] == ["title", "height"]
