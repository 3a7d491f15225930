"""Describing settings as plain data, so that two runs can be told apart."""

import dataclasses
import functools
import hashlib
import inspect
import json
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from types import CodeType, FunctionType
from typing import Any

import numpy as np
import torch
from torch import nn

from ..augment.method import Method
from ..models.classifier import Backbone

DEEPEST = 6
PLAIN = (bool, int, float, str, type(None))


def describe(value: object, depth: int = 0) -> Any:
    """What JSON can hold of a setting. Functions count by their code and the values that they use."""
    if isinstance(value, bool | str | None):
        return value
    if isinstance(value, Real):
        return (
            int(value)
            if isinstance(value, Integral)
            else float(value)
            if np.isfinite(float(value))
            else str(value)
        )
    if isinstance(value, torch.Tensor | np.ndarray):
        return _digest(value.tolist())
    if isinstance(value, type) or inspect.ismodule(value) or inspect.isbuiltin(value):
        return getattr(value, "__name__", "")
    if depth > DEEPEST:
        return type(value).__name__
    if isinstance(value, Mapping):
        return {str(key): describe(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [describe(item, depth + 1) for item in value]
    return {"type": type(value).__name__, **describe(_attributes(value, depth), depth)}


def describe_model(model: nn.Module) -> dict[str, Any]:
    """The architecture, but not the weights: a script that is run again starts from new random ones."""
    described: dict[str, Any] = {"type": type(model).__name__, **_plain_attributes(model)}
    described["parameters"] = sum(parameter.numel() for parameter in model.parameters())
    # The built-in models are fixed by their arguments, however their layers are arranged in a release.
    if not (isinstance(model, Backbone) and type(model).__module__.startswith("pcaug_nb.")):
        layers = [
            (type(module).__name__, _plain_attributes(module), module.extra_repr())
            for module in model.modules()
        ]
        described["layers"] = _digest([(name, extra or plain) for name, plain, extra in layers])
    else:
        described["dropout"] = [module.p for module in model.modules() if isinstance(module, nn.Dropout)]
    return described


def differences(stored: Any, wanted: Any, name: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(wanted, dict) and stored.get("type") == wanted.get("type"):
        for key in {**stored, **wanted}:
            yield from differences(stored.get(key), wanted.get(key), f"{name}.{key}".lstrip("."))
    elif stored != wanted:
        old, new = (each.get("type", each) if isinstance(each, dict) else each for each in (stored, wanted))
        yield f"{name} was {old!r} and is now {new!r}"


def _attributes(value: object, depth: int) -> dict[str, Any]:
    if isinstance(value, FunctionType):
        names = inspect.getclosurevars(value)
        uses = [value.__defaults__, value.__kwdefaults__, dict(names.nonlocals), dict(names.globals)]
        return {"name": value.__name__, "code": _digest([_code(value.__code__), describe(uses, depth + 1)])}
    if inspect.ismethod(value):
        return {"function": value.__func__, "of": value.__self__}
    if isinstance(value, functools.partial):
        return {"function": value.func, "arguments": value.args, "keywords": value.keywords}
    if isinstance(value, nn.Module):
        return describe_model(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    attributes = {name: item for name, item in getattr(value, "__dict__", {}).items() if name[0] != "_"}
    if isinstance(value, Method):
        # Whatever a method holds beyond its constructor's arguments is the state of a run.
        return {
            name: item
            for name, item in attributes.items()
            if name in inspect.signature(type(value)).parameters
        }
    return attributes


def _code(code: CodeType) -> list[object]:
    constants = [_code(each) if isinstance(each, CodeType) else describe(each) for each in code.co_consts]
    return [code.co_code.hex(), code.co_names, constants]


def _plain_attributes(module: nn.Module) -> dict[str, Any]:
    items = vars(module).items()
    return {
        name: describe(item)
        for name, item in items
        if name[0] != "_" and name != "training" and isinstance(item, PLAIN)
    }


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
