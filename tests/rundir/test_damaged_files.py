import shutil

import pytest

import vaersmine
from tests.support.results import refusal

PAIR = {"product": "quietvax", "event": "fainting"}


@pytest.mark.parametrize(
    "pattern",
    [
        "findings.parquet",
        "tables/finding_views.parquet",
        "tables/checks.parquet",
        "tables/judgements.parquet",
        "narratives/*",
    ],
)
def test_a_flipped_bit_is_refused_with_the_cure(demo_run, tmp_path, pattern):
    run = shutil.copytree(demo_run.path, tmp_path / "run")
    content = bytearray((file := min(run.glob(pattern))).read_bytes())
    content[len(content) // 3] ^= 1
    file.write_bytes(content)
    said = refusal(vaersmine.cases if "narratives" in pattern else vaersmine.explain, run, **PAIR)
    assert f"{file.relative_to(run)} is missing or changed. Run `vaersmine" in said
