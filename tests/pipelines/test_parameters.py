import pytest

from fairrep.errors import InputError
from fairrep.pipelines.config import ConfigLoader
from fairrep.pipelines.parameters import DiffFairParameters
from tests.commands import ROOT

ENVIRONMENTS = ["adult", "german", "compas", "diabetes", "meps", "gpg", "mimic3", "mimic4"]


def loader(env=None, conf=ROOT / "conf", **overrides):
    from fairrep.settings import CONFIG_LOADER_ARGS

    return ConfigLoader(conf, env, overrides, **CONFIG_LOADER_ARGS)


@pytest.mark.parametrize("env", ENVIRONMENTS)
def test_each_environment_is_valid_and_has_folders_of_its_own(env):
    catalog = loader(env)["catalog"]
    assert catalog["raw"]["path"] == f"data/01_raw/{env}"
    assert catalog["pfa.model"]["path"] == f"data/06_models/{env}/pfa"
    assert catalog["difffair.report"]["path"] == f"data/08_reporting/{env}/difffair/report.html"
    assert all(f"/{env}" in entry["path"] for entry in catalog.values())


def test_no_environment_means_adult():
    assert loader()["parameters"] == loader("adult")["parameters"]
    assert loader()["catalog"] == loader("adult")["catalog"]


def test_overriding_one_key_keeps_its_siblings():
    model = loader("mimic3", model={"max_gap": 0.1})["parameters"]["model"]
    assert model["max_gap"] == 0.1
    assert model["constraint"] == "false_positive_rate"  # the environment's
    assert model["group_use"] == "inferred"  # base's


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"sead": 1}, "Unknown parameter sead. Did you mean seed?"),
        ({"max_gap": 0.1}, "Unknown parameter max_gap. Did you mean model.max_gap?"),
        ({"model": {"epohcs": 1}}, "Unknown parameter model.epohcs. Did you mean model.epochs?"),
        ({"difffair": {"paper_weights": {"x": 1}}}, "Unknown parameter difffair.paper_weights.x."),
        ({"cohort": {"synthetic": {"stay": 1}}}, "Did you mean cohort.synthetic.stays?"),
        ({"cohort": {"source": "folder"}}, "there is no source 'folder'. Choose from adult,"),
        ({"model": {"max_gap": 5}}, "Parameter model.max_gap: Input should be less than"),
        ({"model": {"epochs": True}}, "Parameter model.epochs:"),
        ({"model": {"constraint": "parity"}}, "'demographic_parity'"),
        ({"raw_dir": None}, "raw_dir is empty"),
    ],
)
def test_a_wrong_parameter_is_named_in_one_line(overrides, message):
    with pytest.raises(InputError) as refused:
        loader("mimic3", **overrides)["parameters"]
    assert message in str(refused.value)
    assert "\n" not in str(refused.value)


def test_broken_yaml_names_its_file(tmp_path):
    (tmp_path / "adult").mkdir()
    (tmp_path / "base").mkdir()
    (tmp_path / "base/parameters.yml").write_text("model: [1,\nseed: {")
    with pytest.raises(InputError, match=r"base/parameters\.yml"):
        loader(conf=tmp_path)["parameters"]


def test_the_papers_weights_apply_to_its_preset_only_and_yield_to_the_users():
    chosen = loader("german", difffair={"information_weight": 0.5})["parameters"]["difffair"]
    difffair = DiffFairParameters(**chosen)
    assert difffair.weights("default") == {"information_weight": 0.5}
    assert difffair.weights("paper")["information_weight"] == 0.5
    assert difffair.weights("paper")["classification_weight"] == 1.67
