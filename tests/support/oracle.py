"""Evaluates the NumPy and SciPy expressions that a test sends through oracle.hpp.

Standard input is a socket. A request is "SCOPE VERB CODE", and the reply is "=TEXT" or an error;
each ends with a zero byte. The verb `save` writes its value to the file named on the command line.
"""

import socket
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import oracle_values


def requests(channel: socket.socket) -> Iterator[str]:
    """Each request, until the test program ends."""
    received = b""
    while chunk := channel.recv(1 << 16):
        received += chunk
        if received.endswith(b"\0"):
            yield received[:-1].decode()
            received = b""


def answer(verb: str, code: str, scope: dict[str, Any], path: str) -> str:
    """Does one request in a test's scope."""
    if verb == "run":
        exec(code, scope)
        return ""
    value = eval(code, scope)
    if verb == "text":
        return str(value)
    array = np.asarray(value, order="C")
    # The .npy format has no name for bfloat16.
    np.save(path, array.view(np.uint16) if array.dtype == oracle_values.bfloat16 else array)
    return str(array.dtype)


def main() -> None:
    """Serves one test program."""
    warnings.simplefilter("ignore")  # overflow, NaN and empty means are all cases under test
    channel = socket.socket(fileno=sys.stdin.fileno())
    scopes: dict[str, dict[str, Any]] = {}
    for request in requests(channel):
        name, verb, code = request.split(" ", 2)
        if name not in scopes:
            scopes[name] = oracle_values.new_scope()
        try:
            reply = "=" + answer(verb, code, scopes[name], sys.argv[1])
        except Exception as error:  # noqa: BLE001 (the test that sent the code reports it)
            reply = f"{type(error).__name__}: {error}"
        channel.sendall(reply.encode() + b"\0")


if __name__ == "__main__":
    main()
