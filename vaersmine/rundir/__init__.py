"""A run directory: its manifest, its one reader, publishing, and format versions."""

import os
from pathlib import Path

PathLike = str | os.PathLike[str]
DEFAULT_RUN_DIR = Path("vaersmine-run")
