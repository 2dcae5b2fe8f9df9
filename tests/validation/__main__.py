import sys
import tempfile
import warnings
from pathlib import Path

from tests.validation import figures
from vaersmine import VaersmineWarning

data = Path(sys.argv[1])
if not ((data / "vaers").is_dir() and (data / "reference").is_dir()):
    sys.exit(f"{data} needs the folders vaers/ and reference/. docs/validation.md says what goes in them.")

# Each run replaces one with other settings, and would say so.
warnings.simplefilter("ignore", VaersmineWarning)
with tempfile.TemporaryDirectory() as scratch:
    for section in figures.SECTIONS:
        header, *rows = section(data, Path(scratch))
        print(f"\n## {section.__doc__}\n")
        for row in (header, ["---"] * len(header), *rows):
            print("| " + " | ".join(map(str, row)) + " |", flush=True)
