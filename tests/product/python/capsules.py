"""Calls dlpack_module's functions on another library's arrays."""

import ctypes
from typing import Any

api = ctypes.pythonapi
api.PyCapsule_GetPointer.argtypes = api.PyCapsule_SetName.argtypes = [
    ctypes.py_object,
    ctypes.c_char_p,
]
api.PyCapsule_GetPointer.restype = ctypes.c_void_p
api.PyCapsule_New.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]
api.PyCapsule_New.restype = ctypes.py_object
# A capsule keeps the address of its name, so the names must outlive it.
PLAIN, VERSIONED = b"dltensor", b"dltensor_versioned"
USED = {PLAIN: b"used_dltensor", VERSIONED: b"used_dltensor_versioned"}


def call(function: Any, capsule: object, *pointers: int, name: bytes = PLAIN) -> object:
    """Hands the capsule's tensor to `function`, and returns a capsule of its result."""
    tensor = api.PyCapsule_GetPointer(capsule, name)
    api.PyCapsule_SetName(capsule, USED[name])
    function.restype = ctypes.c_void_p
    return api.PyCapsule_New(function(*map(ctypes.c_void_p, (tensor, *pointers))), name, None)
