"""A run directory: its manifest, its one reader, publishing, and format versions."""

import os
from collections.abc import Sequence
from pathlib import Path

PathLike = str | os.PathLike[str]
InputPaths = PathLike | Sequence[PathLike]
DEFAULT_RUN_DIR = Path("vaersmine-run")
