"""Small cohorts, quick plans and made-up outcomes, for the tests of experiments."""

from fairrep.data.cohort import Cohort, Provenance
from fairrep.experiments.trials.plan import Plan
from fairrep.experiments.trials.store import TrialStore
from fairrep.experiments.trials.trial import Outcome, Trial
from tests.simulations import draw


def cohort(n_rows, seed, **world):
    features, label, group = draw(n_rows, seed, **world)
    return Cohort(features, label, group.to_frame(), Provenance("Simulated", synthetic=True))


def plan(folder, **options):
    model = {"epochs": 2, "device": "cpu"} | options.pop("model", {})
    return Plan(TrialStore(folder), model, **{"n_seeds": 2} | options)


def outcome(figures=None, **found):
    values = {name: {"value": v, "low": None, "high": None} for name, v in (figures or {}).items()}
    sound = {"informative": True, "one_class": False, "variety": 1.0}
    return Outcome(Trial("pfa", {}, 0), sound | found | {"figures": values})


def untimed(value):
    """Results, less the one thing that differs between two runs."""
    if isinstance(value, dict):
        return {k: untimed(v) for k, v in value.items() if not k.startswith("seconds")}
    return [untimed(v) for v in value] if isinstance(value, list) else value
