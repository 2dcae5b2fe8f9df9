"""Content hashes: XXH3, 128 bits, as `xxh128sum` prints them."""

from pathlib import Path
from typing import IO

import xxhash


def hash_stream(stream: IO[bytes]) -> str:
    digest = xxhash.xxh3_128()
    while block := stream.read(1 << 18):
        digest.update(block)
    return digest.hexdigest()


def hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hash_stream(stream)
