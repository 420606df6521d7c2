"""Classes by name, so that recipes and saved models never hold an import path."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any, TypeVar

Spec = dict[str, Any]
"""A registered class's ``name`` and its constructor's arguments, in one dictionary."""

Class = TypeVar("Class", bound=type)

_CLASSES: dict[str, type] = {}


def register(cls: Class) -> Class:
    """Let recipes and saved models name a model, transform or dataset class.

    Instances remember their constructor's arguments, defaults included, so that a saved model
    is rebuilt as it was even after a default has changed.
    """
    initialise = cls.__init__  # type: ignore[misc]
    signature = inspect.signature(initialise)

    @functools.wraps(initialise)
    def remembering(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        given = signature.bind(self, *args, **kwargs)
        given.apply_defaults()
        arguments: Spec = {}
        for name, value in list(given.arguments.items())[1:]:
            kind = signature.parameters[name].kind
            if kind is inspect.Parameter.VAR_KEYWORD:
                arguments |= value
            elif kind is not inspect.Parameter.VAR_POSITIONAL:
                arguments[name] = value
        self._spec = {"name": cls.__name__, **arguments}

    cls.__init__ = remembering  # type: ignore[misc]
    _CLASSES[cls.__name__] = cls
    return cls


def spec_of(instance: object) -> Spec:
    """Give the spec that :func:`build` makes an equal instance from."""
    name = type(instance).__name__
    spec = getattr(instance, "_spec", {})
    if spec.get("name") != name:
        raise ValueError(f"{name} is not registered: decorate the class with @tgait.register")
    return dict(spec)


def lookup(name: str | None, kind: type) -> type:
    """Give the registered subclass of ``kind`` that has this name."""
    known = {key: cls for key, cls in _CLASSES.items() if issubclass(cls, kind)}
    if name not in known:
        raise ValueError(
            f"no {kind.__name__} is named {name!r}; there are {', '.join(sorted(known))}, "
            "and your own once decorated with @tgait.register"
        )
    return known[name]


def bound(spec: Mapping[str, Any], kind: type, **offered: Any) -> tuple[type, Spec]:
    """Give the class and the arguments that :func:`build` would use, if they fit each other."""
    arguments = dict(spec)
    cls = lookup(arguments.pop("name", None), kind)
    signature = inspect.signature(cls)
    arguments = {k: v for k, v in offered.items() if k in signature.parameters} | arguments
    try:
        signature.bind(**arguments)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no arguments"
        raise ValueError(f"{cls.__name__}: {error}; it takes {takes}") from None
    return cls, arguments


def build(spec: Mapping[str, Any], kind: type, **offered: Any) -> Any:
    """Make the instance of ``kind`` that a spec describes.

    Args:
        spec: The class's ``name`` and its arguments.
        kind: The base class that the named class must have.
        offered: Arguments that the class gets if it takes them and the spec is silent on them.
    """
    cls, arguments = bound(spec, kind, **offered)
    try:
        return cls(**arguments)
    except TypeError as error:
        given = ", ".join(f"{name}={value!r}" for name, value in spec.items() if name != "name")
        raise ValueError(f"{cls.__name__}({given}): a value has the wrong type: {error}") from error
