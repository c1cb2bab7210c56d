"""What earlier releases stored still opens, whole. The files come from synthetic people."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fairrep import load
from fairrep.report.page import render

STORED = Path(__file__).parent / "stored"


def name(path):
    return str(path.parent.relative_to(STORED))


@pytest.mark.parametrize("manifest", sorted(STORED.glob("*/*/model.json")), ids=name)
def test_a_stored_model_gives_the_answers_that_it_gave(manifest):
    model, folder = load(manifest.parent), manifest.parent
    if model.image_size_:
        rows = np.load(folder.parent / "images.npy")
    else:
        rows = pd.DataFrame(json.loads((folder.parent / "rows.json").read_text()))
    expected = json.loads((folder / "answers.json").read_text())
    outputs = model.outputs(rows)
    assert outputs.decision.tolist() == expected["decision"]
    for output in ("probabilities", "code", "risk"):
        # Another processor may round differently.
        np.testing.assert_allclose(getattr(outputs, output), expected[output], atol=1e-4)


@pytest.mark.parametrize("path", sorted(STORED.glob("*/metrics.json")), ids=name)
def test_stored_metrics_still_make_a_report(path):
    metrics = json.loads(path.read_text())
    page = render(metrics)
    assert f"{100 * metrics['accuracy']['value']:.1f}%" in page
    assert "SYNTHETIC" in page
