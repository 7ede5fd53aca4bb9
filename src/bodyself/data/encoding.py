"""Text as UTF-8. A large file that is so already stays on disk, and is scanned in pieces."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

import chardet
import numpy as np

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
LARGE = 1_000_000  # bytes
PIECE = 2**18  # bytes, few enough to stay in the processor's cache

Content: TypeAlias = bytes | Path
"""UTF-8 whose lines end in LF or CR LF, perhaps after a byte-order mark; or a file of that."""


def content_of(path: Path) -> Content:
    if path.stat().st_size > LARGE:
        with path.open("rb") as stream:
            if all(map(_is_clean, pieces(stream))):
                return path.absolute()
    return as_utf8(path.read_bytes())


def as_utf8(saved: bytes) -> bytes:
    """The text with LF at the end of each line."""
    if saved.isascii() and b"\r" not in saved and b"\0" not in saved:
        return saved
    found = chardet.detect(saved, include_encodings=ENCODINGS, max_bytes=len(saved) + 1)
    if found["encoding"] is None:
        raise UnicodeError("it is not text")
    return io.TextIOWrapper(io.BytesIO(saved), found["encoding"]).read().encode()


def opened(content: Content) -> BinaryIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def pieces(stream: BinaryIO) -> Iterator[bytes]:
    """The rest of a stream, in parts of whole lines."""
    while piece := stream.read(PIECE) + stream.readline():
        yield piece


class Census(NamedTuple):
    size: int  # bytes
    lines: int
    separators: int
    marks: set[str]  # which of a space and a full stop occur


def census(stream: BinaryIO, separator: str) -> Census:
    """What the rest of a stream holds. NumPy counts several times quicker than `bytes.count`."""
    size, lines, separators, marks = 0, 0, 0, set()
    for piece in pieces(stream):
        codes = np.frombuffer(piece, np.uint8)
        size += len(piece)
        lines += int(np.count_nonzero(codes[:-1] == ord("\n"))) + 1
        separators += int(np.count_nonzero(codes == ord(separator)))
        marks |= {mark for mark in " ." if ord(mark) in piece}
    return Census(size, lines, separators, marks)


def _is_clean(piece: bytes) -> bool:
    """Whether the bytes are UTF-8 without a NUL, or a CR on its own, at which pandas slips."""
    if b"\0" in piece or not (piece.isascii() or piece.decode(errors="ignore").encode() == piece):
        return False
    if b"\r" not in piece:
        return True
    codes = np.frombuffer(piece, np.uint8)
    return not ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any()
