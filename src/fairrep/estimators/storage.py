"""The saved model: `model.json`, and one safetensors file that it names."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from fairrep import __version__
from fairrep.errors import InputError
from fairrep.estimators.predictor import Scorer
from fairrep.files import replacing, write_text

if TYPE_CHECKING:
    from fairrep.estimators.base import FairClassifier

FORMAT_VERSION = 1
MANIFEST = "model.json"


def write(model: "FairClassifier", folder: Path) -> None:
    """The manifest is replaced last and in one step, so the folder always holds a whole model."""
    predictor = model.predictor_
    arrays = _scorer_arrays("scorer", predictor.scorer) | _scorer_arrays("side", predictor.side)
    if predictor.release is not None:
        arrays |= {f"release.{k}": v for k, v in vars(predictor.release).items() if v is not None}
    payload = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
    digest = hashlib.sha256(payload).hexdigest()
    manifest = {
        "format_version": FORMAT_VERSION,
        "fairrep_version": __version__,
        "method": model.method_name,
        "parameters": model.get_params() | {"device": "auto", "checkpoint_dir": None},
        "classes": model.classes_.tolist(),
        "class_dtype": model.classes_.dtype.str,
        "positive": model.positive_,
        "feature_names": model.feature_names_in_.tolist(),
        "encoding": asdict(predictor.encoding),
        "groups": asdict(predictor.groups),
        "reads_groups": predictor.reads_groups,
        "scorer": _describe(predictor.scorer),
        "side": _describe(predictor.side),
        "history": model.history_,
        "metadata": model.metadata_,
        "sha256": digest,
    }
    text = json.dumps(manifest, indent=1, allow_nan=False, ensure_ascii=False, default=_plain)

    weights, earlier = _weights_path(folder, digest), _earlier_weights(folder)
    try:
        with replacing(weights) as scratch:
            scratch.write_bytes(payload)
        write_text(folder / MANIFEST, text)
    except OSError:
        if weights != earlier:
            weights.unlink(missing_ok=True)
        raise
    if earlier and earlier != weights:
        earlier.unlink(missing_ok=True)


def read(folder: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    manifest = _read_manifest(folder)
    path = _weights_path(folder, manifest["sha256"])
    if not path.is_file():
        raise InputError(f"{path} is missing. Copy the whole model folder.")
    payload = path.read_bytes()
    if hashlib.sha256(payload).hexdigest() != manifest["sha256"]:
        raise InputError(f"{path} is truncated or damaged. Copy the model again.")
    return manifest, safetensors.numpy.load(payload)


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a saved model: it has no {MANIFEST}.")
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format {manifest['format_version']}, but fairrep {__version__} reads "
                f"formats up to {FORMAT_VERSION}. Upgrade fairrep."
            )
        bytes.fromhex(manifest["sha256"])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is truncated or damaged. Copy the model again.") from None
    return manifest


def _earlier_weights(folder: Path) -> Path | None:
    if not (folder / MANIFEST).exists():
        return None
    try:
        return _weights_path(folder, _read_manifest(folder)["sha256"])
    except InputError:
        raise InputError(
            f"{folder / MANIFEST} is not a model that this version of fairrep can read, so it was "
            "not overwritten. Remove it, or save to another folder."
        ) from None


def _weights_path(folder: Path, digest: str) -> Path:
    return folder / f"weights-{digest[:12]}.safetensors"


def _scorer_arrays(prefix: str, scorer: Scorer | None) -> dict[str, np.ndarray]:
    if scorer is None:
        return {}
    state = scorer.network.state_dict()
    return {f"{prefix}.network.{k}": v.float().cpu().numpy() for k, v in state.items()} | {
        f"{prefix}.calibration.{k}": v for k, v in vars(scorer.calibration).items()
    }


def _describe(scorer: Scorer | None) -> dict[str, Any] | None:
    return {"shape": asdict(scorer.shape), "design": asdict(scorer.design)} if scorer else None


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise InputError(f"A model that holds a {type(value).__name__} as a value cannot be saved.")
