"""The model file: versioned JSON that is checked when loaded, and never runs code."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from roughkit import __version__
from roughkit.errors import InputError, warn
from roughkit.io.output import PathLike, replacing
from roughkit.model.plain import from_plain, to_plain

FORMAT = "roughkit-model"
FORMAT_VERSION = 1


class ModelFile(NamedTuple):
    """A model, and the plain facts saved beside it, such as the target's name."""

    model: Any
    about: dict[str, Any]


class _Header(msgspec.Struct):
    format: str
    format_version: int


def steps_of(model: Any) -> list[Any]:
    """Return the estimators that see a row in turn, out of any pipelines and deferral."""
    if hasattr(model, "steps"):
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return [inner for step in steps for inner in steps_of(step)]
    return steps_of(model.estimator_) if hasattr(model, "estimator_") else [model]


def holds_training_rows(model: Any) -> bool:
    return any(getattr(step, "holds_training_rows", False) for step in steps_of(model))


def _checksum(document: dict[str, Any]) -> str:
    content = msgspec.json.encode([document["about"], document["model"]], order="sorted")
    return hashlib.sha256(content).hexdigest()


def dumps(model: Any, about: dict[str, Any] | None = None) -> bytes:
    """Return the content of the model file for a fitted estimator or a pipeline of them."""
    content = {"about": msgspec.to_builtins(about or {}), "model": to_plain(model)}
    for step in steps_of(model):
        check_is_fitted(step)
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "roughkit": __version__}
    document = header | {"sha256": _checksum(content)} | content
    return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"


def save(model: Any, path: PathLike, about: dict[str, Any] | None = None) -> None:
    """Write a fitted estimator, or a `Pipeline` of them, as JSON.

    An earlier file stays whole until the new one is. Neighbour models hold training rows, and
    saving one warns of that.
    """
    content = dumps(model, about)
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    if holds_training_rows(model):
        warn(f"{str(path)!r} holds training rows. Share it only as you would share the table.")


def load(path: PathLike) -> Any:
    """Return the estimator or pipeline in a file that `save` or the command wrote."""
    return load_file(path).model


def load_file(path: PathLike) -> ModelFile:
    name = repr(str(path))
    with Path(path).open("rb") as file:
        start = file.read(4096).removeprefix(b"\xef\xbb\xbf")
        if not start.lstrip().startswith(b"{"):
            raise InputError(f"{name} is not a roughkit model file, or is damaged.")
        content = start + file.read()
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format != FORMAT or header.format_version < 1:
            raise ValueError("its format is unknown")
        if header.format_version <= FORMAT_VERSION:
            return _read(msgspec.json.decode(content))
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as fault:
        cause = f"{fault} is missing" if isinstance(fault, KeyError) else str(fault)[:120]
        raise InputError(
            f"{name} is damaged, or is not a roughkit model file ({cause}). Save the model again."
        ) from fault
    raise InputError(
        f"{name} has model format version {header.format_version}, which is newer than this "
        f"roughkit reads ({FORMAT_VERSION}). Upgrade roughkit."
    )


def _read(document: dict[str, Any]) -> ModelFile:
    if document["sha256"] != _checksum(document):
        raise ValueError("its checksum does not match")
    model = from_plain(document["model"], {})
    if not isinstance(model, BaseEstimator):
        raise TypeError("it holds no estimator")
    return ModelFile(model, dict(document["about"]))
