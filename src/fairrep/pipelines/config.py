"""Kedro's configuration loader, with checked parameters that the catalog can refer to."""

from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from kedro.config import MissingConfigException, OmegaConfigLoader
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from fairrep.errors import InputError
from fairrep.pipelines.parameters import checked


class ConfigLoader(OmegaConfigLoader):
    """Adds the resolvers `${environment:}` and `${parameter:KEY}` to the catalog."""

    @property
    def environment(self) -> str:
        return self.env or self.default_run_env

    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "catalog":
            self._register_catalog_resolvers()
        try:
            config = super().__getitem__(key)
        except MissingConfigException:
            self._check_environment()
            raise
        except (YAMLError, OmegaConfBaseException) as error:
            raise InputError(f"Cannot read the {key}: {error}") from None
        if key != "parameters":
            return config
        # As from `raw_dir=$UNSET`, which must not pass for a wish to use the stand-in data.
        if self.runtime_params.get("raw_dir", ".") in (None, ""):
            raise InputError("Parameter raw_dir is empty. Name a folder, or leave it out.")
        return checked(config)

    def _register_catalog_resolvers(self) -> None:
        parameters = self["parameters"]
        register = partial(OmegaConf.register_new_resolver, replace=True)
        register("environment", lambda: self.environment)
        register("parameter", lambda key: reduce(getitem, key.split("."), parameters))

    def _check_environment(self) -> None:
        known = sorted(path.name for path in Path(self.conf_source).glob("*") if path.is_dir())
        if self.base_env in known and self.environment not in known:
            known.remove(self.base_env)
            raise InputError(
                f"There is no environment {self.environment!r}. Choose from {', '.join(known)}."
            ) from None
