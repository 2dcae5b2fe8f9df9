"""Reports collapsed to patterns: those with one stratum and one set of products share a fitted probability."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from vaersmine.arrays import Floats, Ints, Sparse

Fingerprints = NDArray[np.uint64]


@dataclass(frozen=True)
class Patterns:
    stratum: Ints  # In rising order.
    products: Sparse  # Patterns × products, groups included.
    reports: Floats


class PatternIndex:
    """The patterns of all reports. Any subset of the reports is then a count for each pattern."""

    def __init__(self, stratum: Ints, products: Sparse, plain_products: int) -> None:
        marks = np.zeros(products.shape[1], np.uint64)
        marks[:plain_products] = fingerprints(plain_products, seed=0)
        # Signed integers times unsigned ones would give floats, which have only 53 bits.
        product_set = products.astype(np.uint64) @ marks
        pattern, example = label(product_set + fingerprints(int(stratum.max(initial=0)) + 1, seed=1)[stratum])
        # A fixed order, so that a subset's sums have the very digits of a run on its reports alone.
        order = np.lexsort((product_set[example], stratum[example]))
        self._pattern = np.argsort(order).astype(np.int32)[pattern]
        self._stratum, self._products = stratum[example[order]], products[example[order]].sorted_indices()

    def patterns(self, rows: Ints | slice) -> Patterns:
        counts = np.bincount(self._pattern[rows], minlength=len(self._stratum))
        used = np.flatnonzero(counts)
        return Patterns(self._stratum[used], self._products[used], counts[used].astype(np.float64))


def fingerprints(size: int, seed: int) -> Fingerprints:
    """Fixed random 64-bit numbers, whose sum names a set: two sets share one with odds of 1 in 2**64."""
    return np.random.default_rng(seed).integers(1, 2**64, size, dtype=np.uint64)


def label(keys: Fingerprints) -> tuple[Ints, Ints]:
    """A number for each distinct key, in order of first appearance, and one position of each."""
    assert keys.dtype == np.uint64
    # Through buffers, since PyArrow's own conversions load pandas wherever it is installed.
    encoded = pa.Array.from_buffers(pa.uint64(), len(keys), [None, pa.py_buffer(keys)]).dictionary_encode()
    labels = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(keys))
    example = np.empty(len(encoded.dictionary), np.int64)
    example[labels] = np.arange(len(keys))
    return labels, example
