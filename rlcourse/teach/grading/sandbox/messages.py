"""The messages that pass between the grader and a student's process."""

import struct
from enum import IntEnum
from typing import IO

TOKEN_BYTES = 16
MAX_MESSAGE = 64 * 2**20
_HEADER = struct.Struct(f"!B{TOKEN_BYTES}sI")


class Kind(IntEnum):
    START = 1  # to the kernel: move to a scratch folder and give up your rights
    RUN = 2  # to the kernel: run a cell
    CALL = 3  # to the kernel: call an answer
    STATEMENT = 4  # from the kernel: this statement of the cell is about to run
    REPLY = 5  # from the kernel
    STOPPED = 6  # from the kernel: it is giving up, for this reason


def send(pipe: IO[bytes], kind: Kind, token: bytes, body: bytes) -> None:
    """Write one message. A reply repeats the random token of its request."""
    pipe.write(_HEADER.pack(kind, token, len(body)) + body)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[Kind, bytes, bytes]:
    """Read one message. Raises EOFError if the other side is gone, ValueError on nonsense."""
    kind, token, size = _HEADER.unpack(_read(pipe, _HEADER.size))
    if size > MAX_MESSAGE:
        raise ValueError("the message is too long")
    return Kind(kind), token, _read(pipe, size)


def _read(pipe: IO[bytes], size: int) -> bytes:
    data = pipe.read(size)
    if len(data) < size:
        raise EOFError
    return data
