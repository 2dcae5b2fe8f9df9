"""Layering settings: a base, then a TOML file, then single overrides."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from vaersmine.errors import VaersmineError
from vaersmine.names import nearest
from vaersmine.paths import absolute, typed_path
from vaersmine.settings import GROUP_FORMS, PATH_KEYS, Settings

Tree = dict[str, Any]
Overrides = Mapping[str, object] | Sequence[str]


def load_settings(base: Settings, file: Path | None = None, overrides: Overrides = ()) -> Settings:
    """`overrides` is a mapping of dotted keys to values, or "key=value" texts as --set takes them."""
    tree = base.model_dump(exclude_none=True)
    if file is not None:
        _merge(tree, {key: _with_paths(key, value, file.parent) for key, value in _read_file(file).items()})
    pairs = overrides.items() if isinstance(overrides, Mapping) else map(_parse_override, overrides)
    for key, value in pairs:
        _assign(tree, key, _with_paths(key, value, Path()))
    return _validate(tree, f" (in {file})" if file and not overrides else "")


def read_stored(file: Path) -> Settings:
    """A run's config.toml. Its paths stay as they were written, whatever has become of the files."""
    return _validate(_read_file(file), f" (in {file})")


def to_toml(settings: Settings) -> str:
    tree = settings.model_dump(exclude_none=True)
    for section in {key.partition(".")[0] for key in PATH_KEYS}:  # TOML has dates, but no paths.
        tree[section] = getattr(settings, section).model_dump(mode="json", exclude_none=True)
    return tomli_w.dumps(tree)


def _validate(tree: Tree, source: str) -> Settings:
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        raise VaersmineError(_describe(error.errors()[0], source)) from None


def _read_file(file: Path) -> Tree:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise VaersmineError(f"Cannot read the settings file {file}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise VaersmineError(f"{file} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise VaersmineError(f"{file} is not valid TOML: {error}. {_toml_cure(text, error)}") from None


def _toml_cure(text: str, error: tomllib.TOMLDecodeError) -> str:
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    cures = {
        "\0": "The file looks like UTF-16: save it again with the encoding UTF-8.",
        "\xa0": "That line has a no-break space: type an ordinary space.",
        "[“”‘’]": "That line has curly quotes: type straight ones.",
        r"\\": "Write a path with forward slashes, or between single quotes.",
        "^```": "Remove the code fence.",
    }
    usual = "Each line is key = value, with text in quotes."
    return next((cure for pattern, cure in cures.items() if re.search(pattern, line)), usual)


def _parse_override(text: str) -> tuple[str, object]:
    # A quoted name may hold an equals sign.
    if not (parts := re.fullmatch(r'((?:"[^"]*"|[^="])+)=(.*)', text, re.DOTALL)):
        raise VaersmineError(f'--set {text} needs a key, "=" and a value. Write it as in --set count.product=type.')
    key, value = map(str.strip, parts.groups())
    try:
        parsed = tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        if value.startswith(("[", "{")):
            example = """--set 'count.strata=["age","sex"]'"""
            raise VaersmineError(f"--set {key}: {value} is not valid TOML. Quote it as in {example}.") from None
        return key, value or None
    # A folder may be named 27.1 or 2021-03-19.
    return key, value if key in PATH_KEYS and not isinstance(parsed, str | list) else parsed


def _assign(tree: Tree, key: str, value: object) -> None:
    """Set one dotted key. None restores the default, or removes a named entry."""
    *sections, last = (part.strip("\"' ") for part in key.split(".", maxsplit=2))
    for section in sections:
        tree = tree.setdefault(section, {})
        if not isinstance(tree, dict):
            raise VaersmineError(f"{key}: {section} is a value, not a table. Set it whole.")
    if value is not None:
        tree[last] = value
    elif ".".join([*sections, last][:2]) in Settings().flat():
        tree.pop(last, None)
    else:
        raise VaersmineError(_unknown_key(key, ""))


def _merge(tree: Tree, layer: Tree) -> None:
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(tree.get(key), dict) and "like" not in value:
            _merge(tree[key], value)
        else:
            tree[key] = value


def _with_paths(key: str, value: object, folder: Path) -> object:
    """The value of a dotted key, with any path in it made absolute from `folder`."""
    if isinstance(value, dict):
        return {name: _with_paths(f"{key}.{name}", inner, folder) for name, inner in value.items()}
    if key not in PATH_KEYS:
        return value
    if isinstance(value, list | tuple):
        return [_with_paths(key, item, folder) for item in value]
    if value == "":
        raise VaersmineError(f"A path in {key} or on the command line is empty. Name a file or folder.")
    return absolute(typed_path(folder / typed_path(value))) if isinstance(value, str | os.PathLike) else value


def _describe(error: Mapping[str, Any], source: str) -> str:
    key = _dotted(error["loc"])
    if error["type"] == "extra_forbidden":
        inner = error["input"] if isinstance(error["input"], dict) and "." not in key else {}
        return _unknown_key(".".join([key, *list(inner)[:1]]), source)
    if error["type"] == "model_type":
        return f"{key}{source} is a section, not a setting. Set one of its keys, which docs/settings.md lists."
    if error["type"] == "value_error":
        return f"Setting {key}{source}: {error['ctx']['error']}." if key else f"{error['ctx']['error']}."
    return f"Setting {key}{source} cannot be {error['input']!r}. {error['msg']}."


def _unknown_key(key: str, source: str) -> str:
    known = list(Settings().flat())
    misplaced = [name for name in known if name.partition(".")[2] == key.rpartition(".")[2].lower()]
    near = misplaced or nearest(key, known, most=1)
    cure = f"Did you mean {near[0]}?" if near else "docs/settings.md lists them all."
    return f"Unknown setting {key}{source}. {cure}"


def _dotted(location: Iterable[str | int]) -> str:
    return ".".join(part for part in location if isinstance(part, str) and part not in GROUP_FORMS)
