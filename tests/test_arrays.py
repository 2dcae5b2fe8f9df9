from collections import Counter

import numpy as np
import pytest

from vaersmine.arrays import count_by, incidence


@pytest.mark.parametrize(("labels", "width"), [(5, 7), (70_000, 70_000)], ids=["small", "past 32 bits"])
@pytest.mark.parametrize("links", [0, 300])
def test_count_by_equals_a_plain_count(labels, width, links):
    random = np.random.default_rng(0)
    label = labels - 1 - random.integers(0, 4, 40)
    report, item = random.integers(0, 40, links), width - 1 - random.integers(0, 6, links)
    found = count_by(label, labels, incidence(report, item, (40, width)))
    assert found.shape == (labels, width)
    assert dict(found.todok().items()) == Counter((label[r], i) for r, i in set(zip(report, item, strict=True)))
