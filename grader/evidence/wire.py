"""How messages travel: a length and then MessagePack. Progress goes through a small shared file instead."""

import os
import struct

import msgspec

HEADER = struct.Struct("<Q")
PROGRESS = struct.Struct("<qqq")  # The number of the run in its process, then the step that is running.
PROGRESS_BYTES = 4096
FORKED = struct.Struct("<qq")  # The new child's pid, and how the one before it ended.
STILL_RUNNING = 1000  # In place of an exit status.
NEXT, NEXT_AFTER_EXIT, NEXT_AND_SETTLE = b"n", b"x", b"s"

_encoder = msgspec.msgpack.Encoder()


def frame(message: object) -> bytearray:
    buffer = bytearray(HEADER.size)
    _encoder.encode_into(message, buffer, HEADER.size)
    HEADER.pack_into(buffer, 0, len(buffer) - HEADER.size)
    return buffer


def write_frame(descriptor: int, message: object) -> None:
    rest = memoryview(frame(message))
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def read_frame(descriptor: int) -> bytes:
    """Blocks, and trusts the length. Raises EOFError when the other side has gone."""
    return read_exactly(descriptor, HEADER.unpack(read_exactly(descriptor, HEADER.size))[0])


def read_exactly(descriptor: int, size: int) -> bytes:
    chunks = []
    while size:
        chunks.append(os.read(descriptor, min(size, 1 << 20)))
        if not chunks[-1]:
            raise EOFError
        size -= len(chunks[-1])
    return b"".join(chunks)
