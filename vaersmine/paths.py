"""Paths as users type them."""

import os
from pathlib import Path

from vaersmine.errors import VaersmineError


def typed_path(typed: str | os.PathLike[str]) -> Path:
    """With ~ expanded. Parquet, TOML and JSON all need the whole path to be text."""
    try:
        path = Path(typed).expanduser()
        str(path.resolve()).encode()
    except UnicodeError:
        raise VaersmineError(
            f"The path {os.fspath(typed)!a} has letters that this locale cannot read. Use a UTF-8 locale, or rename it."
        ) from None
    except (RuntimeError, ValueError) as error:  # An unknown ~user, a loop of links, or a NUL.
        raise VaersmineError(f"Cannot follow the path {typed} ({error}). Correct it.") from None
    return path


def absolute(path: Path) -> Path:
    """A link to a file keeps its own name, since the name may say which year it is."""
    return path.parent.resolve() / path.name if path.suffix and not path.is_dir() else path.resolve()


def as_text(path: Path) -> str:
    """Safe to print and store, whatever bytes the names inside a folder hold."""
    return bytes(path).decode(errors="backslashreplace")
