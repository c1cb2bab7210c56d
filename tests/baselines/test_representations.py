import numpy as np
import pytest
import torch
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from fairrep.baselines.fsns import confusion_loss, margin_loss
from fairrep.baselines.parts.independence import dependence
from fairrep.baselines.parts.latent_models import gan_codes
from fairrep.baselines.parts.people import MatrixRows
from fairrep.baselines.tabfairgan import label_gap
from fairrep.data.images.store import Images
from fairrep.training.batches import Shape, TrainingData
from fairrep.training.schedule import Schedule
from fairrep.training.streams import Streams
from tests.baselines.support import Sample, attack, fit, people, probe, score


def test_dependence_is_the_squared_distance_between_densities():
    rng = np.random.default_rng(0)
    mean, spread = rng.normal(size=(9, 2)), rng.uniform(0.5, 1, (9, 2))
    groups = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2])
    grid, step = np.linspace(-9, 9, 301, retstep=True)
    across, down = (norm.pdf(grid, mean[:, [d]], spread[:, [d]]) for d in (0, 1))
    densities = across[:, :, None] * down[:, None, :]
    integral = sum(
        ((densities[rows].sum(0) / 9 - rows.mean() * densities.mean(0)) ** 2).sum() * step**2
        for rows in (groups == g for g in range(3))
    )
    moments = [torch.tensor(values, requires_grad=True) for values in (mean, spread**2)]
    assert dependence(*moments, torch.tensor(groups)).item() == pytest.approx(integral)
    assert torch.autograd.gradcheck(
        lambda *m: dependence(*m, torch.tensor(groups)), moments, atol=1e-9
    )


def entangled(n_rows, seed):
    """Columns that share a merit and a group, which is what an autoencoder can find."""
    rng = np.random.default_rng(seed)
    X, _, s = people(n_rows, seed)
    merit = rng.normal(size=n_rows)
    X = 0.4 * X.iloc[:, :4] + (merit + 1.5 * s.to_numpy())[:, None]
    return Sample(X, (merit + s > 0.5).astype(int).rename("y"), s)


def test_fairdisco_hides_the_group_and_keeps_the_label():
    X, y, s = entangled(6_000, 1)
    codes = {
        weight: fit(
            "fairdisco", entangled(3_000, 0), independence_weight=weight, max_steps=300
        ).transform(X, sensitive_features=s)
        for weight in (0, 1e6)
    }
    assert probe(X.to_numpy(), s) > 0.8
    assert probe(codes[1e6], s) < min(0.54, probe(codes[0], s))
    assert probe(codes[1e6], y) > 0.7


def test_fairdisco_never_sees_the_label():
    X, y, s = people(500)
    first, second = (
        fit("fairdisco", Sample(X, v, s), max_steps=10) for v in (y, y[::-1].to_numpy())
    )
    np.testing.assert_array_equal(*(m.transform(X, sensitive_features=s) for m in (first, second)))


def test_fairdisco_keeps_the_shape_of_an_image_and_drops_its_colour():
    rng = np.random.default_rng(0)
    y, s = rng.integers(2, size=(2, 2_000))
    pixels = rng.integers(40, size=(2_000, 3, 16, 16), dtype=np.uint8)
    for image, side, colour in zip(pixels, y, s, strict=True):
        image[colour, :, 8 * side : 8 * side + 8] += 200
    images = Images.from_array(pixels)
    settings = {"max_steps": 150, "batch_size": 48, "learning_rate": 3e-3}
    leaks = {}
    for weight in (0, 1e8):
        model = fit("fairdisco", Sample(images, y, s), independence_weight=weight, **settings)
        assert np.mean(model.predict(images) == y) > 0.9
        leaks[weight] = probe(model.transform(images), s)
    assert leaks[1e8] < 0.65 < 0.8 < leaks[0], leaks


@pytest.mark.parametrize(("wasserstein", "rate"), [(False, 2e-4), (True, 2e-3)])
def test_a_gan_learns_each_class_of_codes(wasserstein, rate):
    rng = np.random.default_rng(0)
    y, codes = rng.integers(2, size=3_000), rng.normal(size=(3_000, 8))
    codes[:, 0] += 2 * y - 1  # centred, as codes are
    labels, rows = torch.tensor(y), np.arange(3_000)
    data = TrainingData(MatrixRows(codes), labels, labels * 0, Shape((8,), 2, 1), rows, rows)
    schedule = Schedule(600, 96, rate, one_cycle=wasserstein)
    made = gan_codes(data, schedule, Streams([0]), wasserstein=wasserstein)
    shifts = made[y == 1].mean(0) - made[y == 0].mean(0)
    assert shifts[0] > 1.2 > abs(shifts[1:]).max()
    np.testing.assert_allclose(made[y == 0].std(0), 1, atol=0.4)


def test_fldgm_generates_codes_that_teach_nearly_what_real_ones_do():
    X, y, s = entangled(3_000, 1)
    model = fit("fldgm", entangled(3_000, 0), max_steps=200, batch_size=96, generator_steps=200)
    real = model.transform(X, sensitive_features=s)
    ceiling = LogisticRegression().fit(real, y).score(real, y)
    assert LogisticRegression().fit(*model.synthetic_).score(real, y) > ceiling - 0.05 > 0.6
    assert score(model, Sample(X, y, s))[1] < 0.1 < y.groupby(s).mean().diff().iloc[1] / 3


def test_the_margin_loss_is_zero_only_near_a_lead_of_one():
    scores = torch.tensor([[1.0, 0, -5], [0, 0, -5], [3.5, 1, 0]])[:, None]
    losses = margin_loss(scores, torch.zeros(3, 1, dtype=torch.long))
    assert losses.tolist() == pytest.approx([0, 0.25 / 0.25, 0.3 / 0.25])


def test_the_confusion_loss_weighs_groups_equally_and_skips_absent_ones():
    guess = torch.tensor([[[0.0, 0, 0]] * 3 + [[2.0, 0, 0]]])
    each = -guess[0].log_softmax(1).mean(1)
    loss = confusion_loss(guess, torch.tensor([[0, 0, 0, 2]]))
    assert loss.item() == pytest.approx((each[0] + each[3]).item() / 2 / 3)


def test_fsns_makes_the_group_harder_to_read():
    controls, models = (
        [
            fit("fsns", confusion_weight=weight, max_steps=400, random_state=seed)
            for seed in range(3)
        ]
        for weight in (0, 10)
    )
    assert min(score(model)[0] for model in models) > 0.7
    assert np.mean([*map(attack, models)]) < np.mean([*map(attack, controls)]) - 0.03


def test_the_label_gap_is_signed_only_for_two_by_two():
    labels, groups = torch.eye(2)[[1, 1, 1, 0]], torch.eye(2)[[0, 0, 1, 1]]
    assert label_gap([labels, groups], torch.tensor(1.0)) == -0.5
    assert label_gap([labels, groups], None) == 0.25


def test_tabfairgan_takes_away_the_favoured_groups_lead_in_labels():
    def synthetic(weight):
        model = fit("tabfairgan", entangled(3_000, 0), fairness_weight=weight, max_steps=500)
        features, labels, groups = model.sample(5_000)
        return probe(features, labels), labels[groups == 1].mean() - labels[groups == 0].mean()

    (signal, gap), (_, control) = synthetic(100), synthetic(0)
    assert signal > 0.65
    assert gap < control / 2  # the published penalty is signed, so it can overshoot past zero
    assert control > 0.25
