"""Groups of options, declared once for the command line, config files, experiments and Python."""

import math
from collections.abc import Collection, Mapping
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from types import NoneType
from typing import Any, Literal, Self, get_args, get_origin

from glyphcli.console import warn
from glyphcli.errors import GlyphError, require, suggest

_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def option(default: Any, help: str, *, flag: str | None = None, **bounds: float) -> Any:
    """A dataclass field with its help text. `bounds` are `least`, `most`, `above` and `below`."""
    return field(default=default, metadata={"help": help, "flag": flag, "bounds": bounds})


def flag_of(spec: Field) -> str:
    return spec.metadata["flag"] or f"--{spec.name.replace('_', '-')}"


@dataclass(frozen=True)
class Options:
    """Checks every field's type and range when it is made."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            object.__setattr__(self, spec.name, _checked(spec, getattr(self, spec.name)))

    @classmethod
    def file_keys(cls) -> dict[str, str]:
        """Each option's name in a file, which is its flag without the dashes, and its field."""
        return {flag_of(spec)[2:]: spec.name for spec in fields(cls)}

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """A null stands for the default."""
        keys = cls.file_keys()
        given = with_known_keys(values, keys)
        return cls(**{keys[key]: value for key, value in given.items() if value is not None})

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((spec, getattr(self, spec.name)) for spec in fields(self))
        return {flag_of(spec)[2:]: value for spec, value in values if value != spec.default}

    def warn_of_idle(self, names: Collection[str], cause: str) -> None:
        """Say so if any of these fields was set, since it will do nothing."""
        for spec in fields(self):
            if spec.name in names and getattr(self, spec.name) != spec.default:
                warn(f"{flag_of(spec)} does nothing here, because {cause}.")


def _checked(spec: Field, value: Any) -> Any:
    kind: Any = spec.type
    if NoneType in get_args(kind):
        if value is None:
            return None
        kind = get_args(kind)[0]
    if get_origin(kind) is tuple:
        return tuple(map(str, value)) if isinstance(value, list | tuple) else (str(value),) * (value is not None)
    if get_origin(kind) is Literal:
        choices = get_args(kind)
        require(value in choices, f"{flag_of(spec)} cannot be '{value}'. {suggest(str(value), choices)}")
        return value
    try:
        # By way of text, which is what files give, and so that 1.5 is no integer.
        converted = _SWITCHES[str(value).lower()] if kind is bool else kind(str(value))
    except (ValueError, KeyError):
        wanted = {int: "a whole number", float: "a number", bool: "true or false", Path: "a path"}[kind]
        raise GlyphError(f"{flag_of(spec)} must be {wanted}, not '{value}'.") from None
    if kind in (int, float):
        _check_bounds(spec, converted, **spec.metadata["bounds"])
    return converted


def _check_bounds(
    spec: Field,
    value: float,
    least: float = -math.inf,
    most: float = math.inf,
    above: float = -math.inf,
    below: float = math.inf,
) -> None:
    words = {"least": "at least", "most": "at most", "above": "above", "below": "below"}
    wanted = " and ".join(f"{words[name]} {bound}" for name, bound in spec.metadata["bounds"].items())
    require(least <= value <= most and above < value < below, f"{flag_of(spec)} must be {wanted}, not {value}.")


def with_known_keys(values: Mapping[str, Any], known: Collection[str], where: str = "") -> dict[str, Any]:
    """`values` under keys that are spelt with dashes."""
    dashed = {str(key).replace("_", "-"): value for key, value in values.items()}
    for key in dashed:
        require(key in known, f"Unknown option '{key}'{where and f' in {where}'}. {suggest(key, known)}")
    return dashed


def read_yaml(path: Path) -> dict[Any, Any]:
    """Every value but null stays text, since only its option knows whether `No` or `007` is a name."""
    import yaml

    class AsTyped(yaml.SafeLoader):
        pass

    AsTyped.yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }
    try:
        with path.open("rb") as file:
            values = yaml.load(file, AsTyped)
    except OSError as error:
        raise GlyphError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except yaml.YAMLError as error:
        raise GlyphError(f"{path} is not valid YAML in UTF-8: {' '.join(str(error).split())}") from error
    require(isinstance(values, dict), f"{path} must hold lines of the form 'key: value'.")
    return values
