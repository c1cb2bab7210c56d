import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp, norm

from fairrep.baselines.input_noise import gaussian_scale
from fairrep.baselines.parts.dpsgd import PrivateLearner, calibrate
from fairrep.baselines.parts.reject_option import fit_offsets
from fairrep.baselines.parts.repair import Repair
from fairrep.errors import InputError
from tests.baselines.support import Sample, attack, fit, people, score


@pytest.mark.filterwarnings("ignore:Optimal order")
@pytest.mark.parametrize("epsilon", [0.1, 3.0])
@pytest.mark.parametrize("name", ["pfairdp", "fairdp"])
def test_the_steps_taken_spend_no_more_than_was_asked(name, epsilon, monkeypatch):
    """A second accountant, of another kind, counts what each optimiser really did."""
    from opacus.accountants import PRVAccountant
    from opacus.optimizers import DPOptimizer

    steps, add_noise = {}, DPOptimizer.add_noise

    def counted(optimizer):
        step = optimizer.noise_multiplier, len(optimizer.grad_samples[0])
        steps.setdefault(id(optimizer), []).append(step)
        add_noise(optimizer)

    monkeypatch.setattr(DPOptimizer, "add_noise", counted)
    settings = {"max_steps": 50, "reject_option": False} if name == "pfairdp" else {}
    model = fit(name, epsilon=epsilon, **settings)
    assert 0.98 * epsilon <= model.epsilon_ <= epsilon
    populations = [3_000] if name == "pfairdp" else np.bincount(people().s)
    for taken, n_rows in zip(steps.values(), populations, strict=True):
        noise, sizes = np.array(taken).T
        assert sizes.std() > 0  # Poisson sampling
        accountant = PRVAccountant()
        accountant.history = [(noise.min(), sizes.mean() / n_rows, len(taken))]
        assert (
            0.6 * epsilon
            < accountant.get_epsilon(model.delta, eps_error=epsilon / 30)
            < 1.02 * epsilon
        )


def test_an_epsilon_too_small_to_certify_is_refused():
    with pytest.raises(InputError, match="too small"):
        calibrate(1e-5, 1e-5, 0.1, 10)


def noisy_gradient(x, noise, rate=1.0):
    network = torch.nn.Linear(x.shape[1], 2)
    torch.nn.init.zeros_(network.weight), torch.nn.init.zeros_(network.bias)
    labels, rng = torch.zeros(len(x), dtype=torch.long), np.random.default_rng(0)
    settings = {"rate": rate, "noise": noise, "clip": 0.5, "learning_rate": 0.1, "rng": rng}
    PrivateLearner(network, x, labels, **settings).step()
    return torch.cat([weight.grad.flatten() for weight in network.parameters()])


def test_one_row_moves_the_gradient_by_at_most_the_clip():
    x = torch.zeros(10, 3)
    x[0] = 1e4
    others = noisy_gradient(x[1:], 0) * 9
    assert (noisy_gradient(x, 0) * 10 - others).norm() == pytest.approx(0.5, rel=1e-3)


def test_an_empty_batch_still_gets_its_noise():
    assert noisy_gradient(torch.ones(5, 2_000), 3, rate=1e-9).std() == pytest.approx(1.5, rel=0.05)


def test_fairdp_gives_small_groups_an_equal_say():
    """Two small groups' labels follow one column, and a large group's follow another."""
    X = people(6_000).X.iloc[:, :2]
    s = np.minimum(np.arange(6_000) % 10, 2)
    y = np.where(s < 2, X.x0 > 0, X.x1 > 0)

    def accuracy_in_small_groups(groups):
        return np.mean((fit("fairdp", Sample(X, y, groups), epsilon=8).predict(X) == y)[s < 2])

    assert accuracy_in_small_groups(s * 0) < 0.6 < 0.8 < accuracy_in_small_groups(s)


def test_fairdp_bounds_its_last_layer():
    X = people().X
    bounded, free = (fit("fairdp", weight_bound=b).predict_proba(X) for b in (0.5, None))
    # Weights and bias of norm 0.5, on inputs of length 1, move the log-odds by at most 1.
    assert bounded.max() <= 1 / (1 + np.exp(-1)) < free.max()


def test_repair_aligns_groups_and_ranks_new_rows_among_the_training_rows():
    rng = np.random.default_rng(0)
    groups = np.arange(6_000) % 3
    training, new = rng.normal(groups, 1 + groups, (2, 6_000))[:, :, None]
    repair = Repair(training, groups, 1)
    repaired = repair(new, groups)[:, 0]
    assert ks_2samp(new[groups == 0, 0], new[groups == 2, 0]).statistic > 0.3
    assert ks_2samp(repaired[groups == 0], repaired[groups == 2]).statistic < 0.06
    assert repair(new[:1], groups[:1])[0, 0] == repaired[0]
    np.testing.assert_array_equal(Repair(training, groups, 0)(new, groups), new)


@pytest.mark.parametrize(("n_classes", "n_groups"), [(2, 2), (2, 5), (4, 3)])
def test_offsets_bring_every_rate_within_the_gap(n_classes, n_groups):
    rng = np.random.default_rng(0)
    groups = rng.integers(n_groups, size=6_000)
    logits = rng.normal(size=(6_000, n_classes)) + np.eye(n_classes)[groups % n_classes]

    def gap(scores):
        decided = np.eye(n_classes)[scores.argmax(1)]
        return np.ptp([decided[groups == g].mean(0) for g in range(n_groups)], axis=0).max()

    offsets = fit_offsets(logits, logits.argmax(1), groups, n_groups, 0.05)
    assert gap(logits + offsets[groups]) < 0.055 < 0.12 < gap(logits)


def test_each_fair_step_of_pfairdp_narrows_the_gap():
    control = fit("pfairdp", reject_option=False)
    assert not control.needs_groups_
    assert score(control)[1] > 0.4
    for settings in ({"reject_option": True}, {"reject_option": False, "repair": 1}):
        accuracy, gap = score(fit("pfairdp", **settings))
        assert accuracy > 0.62
        assert gap < 0.13


@pytest.mark.parametrize("epsilon", [0.2, 1, 8, 300])
def test_the_gaussian_scale_keeps_its_delta(epsilon):
    scale = gaussian_scale(epsilon, 1e-5)
    x, step = np.linspace(-12 * scale, 1 + 12 * scale, 200_001, retstep=True)
    excess = norm.pdf(x, 0, scale) - np.exp(epsilon + norm.logpdf(x, 1, scale))
    delta = excess.clip(min=0).sum() * step
    assert (0.99e-5 if epsilon >= 1 else 0) < delta < 1.001e-5


@pytest.mark.parametrize("per_feature", [False, True])
def test_laplace_noise_has_the_scale_of_its_sensitivity(per_feature):
    X, y, s = people()
    X = X.iloc[:, :2].assign(ward=np.where(X.x2 > 0, "a", "b"))
    model = fit("laplace_noise", Sample(X, y, s), epsilon=2, per_feature=per_feature)
    released = model.transform(X.iloc[[0] * 20_000])
    scales = np.array([1, 1, 2, 2, 2]) if per_feature else 2 + 2
    np.testing.assert_allclose(released.std(0), np.sqrt(2) * scales / 2, rtol=0.04)
    assert (model.epsilon_, model.feature_epsilon_) == ((None, 2) if per_feature else (2, None))


def test_tables_that_differ_in_one_row_share_no_noise():
    X, _, _ = people()
    model = fit("laplace_noise", epsilon=1)
    other = X.copy()
    other.iloc[7, 0] += 1
    assert abs(np.corrcoef(model.transform(X)[:, 1], model.transform(other)[:, 1])[0, 1]) < 0.1


@pytest.mark.parametrize("name", ["gaussian_noise", "laplace_noise"])
def test_noise_hides_the_group_along_with_the_label(name):
    strong, weak = fit(name, epsilon=0.5), fit(name, epsilon=2_000)
    assert attack(strong) < 0.54 < 0.9 < attack(weak)
    assert score(strong)[0] < 0.54 < 0.7 < score(weak)[0]
