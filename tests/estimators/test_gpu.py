import numpy as np
import pytest
import torch

from fairrep import PFA, DiffFair, fit_stacked, load
from fairrep.training import optimizer
from tests.simulations import draw, stripes

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

TASKS = {"table": draw(2_000, 0), "images": stripes(600)}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("method", [DiffFair, PFA])
@pytest.mark.parametrize(("trained_on", "moved_to"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_model_moves_between_devices(task, method, trained_on, moved_to, tmp_path):
    X, y, s = TASKS[task]
    model = method(device=trained_on, epochs=8).fit(X, y, sensitive_features=s)
    risk = model.predict_risk(X)
    assert (risk.argmax(1) == y).mean() > 0.7
    model.save(tmp_path)
    # cuDNN convolves in TensorFloat-32 by default, which keeps ten bits.
    np.testing.assert_allclose(load(tmp_path, device=moved_to).predict_risk(X), risk, atol=0.01)


@pytest.mark.parametrize("method", [DiffFair, PFA])
def test_a_step_never_waits_for_the_gpu(method, monkeypatch):
    descend = optimizer.Optimizer.descend

    def watch_steps_two_and_three(self, objective, step):
        descend(self, objective, step)
        torch.cuda.set_sync_debug_mode("error" if step in (0, 1) else "default")

    monkeypatch.setattr(optimizer.Optimizer, "descend", watch_steps_two_and_three)
    X, y, s = TASKS["table"]
    models = [method(device="cuda", group_use="training_only", random_state=i) for i in range(2)]
    try:
        fit_stacked(models, X, y, sensitive_features=s)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(model.score(X, y) > 0.6 for model in models)
