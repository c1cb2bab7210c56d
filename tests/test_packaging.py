"""The package as users install it: outside the checkout, from a wheel or from a git URL."""

import re
import shutil
import subprocess
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.commands import QUICK, ROOT, loans, python, snapshot

SECRETS = ("conf/local/parameters.yml", "conf/base/credentials.yml", "data/01_raw/mimic3/A.csv")
# The libraries are this environment's own, so nothing is downloaded.
PIP = ["-m", "pip", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository with the checkout's sources, in which a user has left private files."""
    clone = tmp_path_factory.mktemp("clone")
    for folder in ("src", "conf", "data/embedded"):
        shutil.copytree(ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / file, clone)
    for secret in SECRETS:
        (clone / secret).parent.mkdir(parents=True, exist_ok=True)
        (clone / secret).write_text("password: zqsecret")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        subprocess.run([*git, *command], cwd=clone, check=True, capture_output=True)
    return clone


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    python(*PIP, "wheel", *OFFLINE, clone, cwd=dist)
    return next(dist.glob("*.whl"))


def test_the_wheel_carries_every_environment_and_nothing_private(clone, wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        assert not [name for name in names if b"password: zqsecret" in archive.read(name)]
    tracked = subprocess.check_output(["git", "ls-files", "conf"], cwd=clone, text=True).split()
    # A new file in conf/ needs a line under force-include in pyproject.toml.
    assert {name for name in names if "/conf/" in name} == {f"fairrep/{name}" for name in tracked}
    assert "fairrep/embedded/adult/adult.data.gz" in names


def install(source, site):
    python(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, source, cwd=site.parent)
    return site


def test_a_git_url_installs_the_same_files_as_the_wheel(clone, wheel, tmp_path):
    by_git = install(f"git+{clone.as_uri()}", tmp_path / "git")
    by_wheel = install(wheel, tmp_path / "wheel")
    for folder in ("fairrep", "bin"):
        assert snapshot(by_git / folder) == snapshot(by_wheel / folder) != {}


def test_installed_elsewhere_it_runs_and_fits_in_an_empty_folder(clone, tmp_path):
    site, folder = install(f"git+{clone.as_uri()}", tmp_path / "site"), tmp_path / "empty"
    folder.mkdir()
    installed = {"cwd": folder, "env": {"PYTHONPATH": str(site)}}
    where = python("-c", "import fairrep; print(fairrep.__file__)", **installed)
    assert where.stdout.startswith(str(site))

    run = ["run", "--pipeline", "pfa", "--env", "german", "--params", QUICK]
    assert "Saving data" not in python(site / "bin/fairrep", *run, **installed).stdout
    assert (folder / "data/08_reporting/german/pfa/report.html").exists()

    loans(400).to_csv(folder / "loans.csv", index=False)
    fit = ["fit", "loans.csv", "--target=default", "--sensitive=sex", "--epochs=2", "--out=run1"]
    python(site / "bin/fairrep", *fit, **installed)
    assert (folder / "run1/report.html").exists()


def test_the_constraints_pin_every_dependency_and_name_no_host():
    constraints = (ROOT / "constraints.txt").read_text()
    assert "://" not in constraints
    assert "+cpu" not in constraints
    pins = re.findall(r"^([\w.-]+)==(\S+)", constraints, re.MULTILINE)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for extra in project["optional-dependencies"].values() for line in extra]
    for wanted in map(Requirement, [*project["dependencies"], *extras]):
        if wanted.name != "fairrep":
            versions = [version for name, version in pins if name == canonicalize_name(wanted.name)]
            assert versions, f"{wanted.name} is not pinned: run `make constraints`"
            assert all(version in wanted.specifier for version in versions), wanted
