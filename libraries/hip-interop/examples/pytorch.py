"""Sends a PyTorch tensor through the library built from pytorch.rs, and checks what comes back."""

import ctypes
import sys
from typing import Any

import torch

NAME = b"dltensor_versioned"
USED_NAME = b"used_dltensor_versioned"


class Device(ctypes.Structure):
    _fields_ = [("type", ctypes.c_int32), ("id", ctypes.c_int32)]


def declare(function: Any, result: Any, *parameters: Any) -> Any:
    function.restype, function.argtypes = result, parameters
    return function


rust, python = ctypes.CDLL(sys.argv[1]), ctypes.pythonapi
rust_device = declare(rust.device, Device)
rust_stream = declare(rust.stream, ctypes.c_ssize_t)
rust_doubled = declare(rust.doubled, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_ssize_t)
capsule_new = declare(python.PyCapsule_New, ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
capsule_pointer = declare(python.PyCapsule_GetPointer, ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
capsule_rename = declare(python.PyCapsule_SetName, ctypes.c_int, ctypes.py_object, ctypes.c_char_p)


class Doubled:
    """Takes over a tensor. `from_dlpack` then gets it back, once, with each element doubled."""

    def __init__(self, tensor: Any) -> None:
        capsule = tensor.__dlpack__(stream=rust_stream(), max_version=(1, 0))
        self.pointer = capsule_pointer(capsule, NAME)
        capsule_rename(capsule, USED_NAME)

    def __dlpack_device__(self) -> tuple[int, int]:
        device = rust_device()
        return device.type, device.id

    def __dlpack__(self, *, stream: int | None = None, **_: Any) -> Any:
        return capsule_new(rust_doubled(self.pointer, stream or 0), NAME, None)


# The first call starts the runtime, which would hide a missing wait.
torch.from_dlpack(Doubled(torch.ones(1, device="cuda")))

for torch_stream in torch.cuda.default_stream(), torch.cuda.Stream():
    with torch.cuda.stream(torch_stream):
        before = torch.cuda.memory_allocated()
        x = torch.zeros(4096, 8192, device="cuda")
        for _ in range(200):
            x += 1
        address = x.data_ptr()
        y = torch.from_dlpack(Doubled(x.T))
        del x
        assert (y == 400).all(), "the streams did not wait for each other"
        assert (y.data_ptr(), y.shape, y.stride()) == (address, (8192, 4096), (1, 8192))
        del y
        assert torch.cuda.memory_allocated() == before, "the tensor was not released"
print("ok")
