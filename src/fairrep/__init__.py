"""Classifiers that are fair across intersecting groups, and do not reveal who belongs to them."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Kedro imports this package before its telemetry hook, and MLflow is imported later still.
os.environ.setdefault("KEDRO_DISABLE_TELEMETRY", "1")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

# Imported on first use, so that `fairrep --help` and `audit` do not wait for torch.
_EXPORTS = {
    "DiffFair": "estimators.difffair",
    "PFA": "estimators.pfa",
    "PlainNetwork": "estimators.plain",
    "fit_stacked": "estimators.fitting",
    "load": "estimators.loading",
    "attack": "auditing.attacks",
    "audit": "auditing.audits",
    "certify": "auditing.certificate",
    "InputError": "errors",
    "TrainingDiverged": "errors",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
