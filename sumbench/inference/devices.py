"""Resolves the `device=` and `precision=` options against the available hardware."""

from __future__ import annotations

import re
from typing import Literal

from sumbench.errors import SumbenchError, import_extra

Precision = Literal["auto", "bfloat16", "float32"]


def resolve_device(device: str = "auto") -> str:
    """Return a torch device name. `auto` is a GPU that torch supports, or else the CPU."""
    torch = import_extra("torch", "models")
    name = device.strip().lower()
    if name == "auto":
        if _get_cuda_error(0) is None:
            return "cuda"
        return "mps" if torch.backends.mps.is_available() else "cpu"
    if not (match := re.fullmatch(r"cpu|mps|cuda(?::(\d+))?", name)):
        raise SumbenchError(f"device={device} is invalid: use auto, cpu, cuda, cuda:N or mps.")
    error = None
    if name.startswith("cuda"):
        error = _get_cuda_error(int(match[1] or 0))
    elif name == "mps" and not torch.backends.mps.is_available():
        error = "torch finds no Metal device"
    if error:
        raise SumbenchError(f"device={device} is not available ({error}): use device=cpu.")
    return name


def _get_cuda_error(index: int) -> str | None:
    """Return why CUDA device `index` is unusable, or None if it is usable."""
    torch = import_extra("torch", "models")
    device_count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if index >= device_count:
        return f"torch finds {device_count} CUDA devices"
    major, minor = torch.cuda.get_device_capability(index)
    supported = re.findall(r"(?:sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    if supported and 10 * major + minor < (oldest := min(map(int, supported))):
        return f"the GPU is sm_{major}{minor}, and this torch build requires sm_{oldest} or newer"
    return None


def resolve_precision(precision: Precision, device: str) -> Precision:
    """`auto` is bfloat16 where `device` computes in it natively; emulation would be slower."""
    if precision != "auto":
        return precision
    torch = import_extra("torch", "models")
    if device.startswith("cuda"):
        with torch.cuda.device(device):
            is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        is_native = device == "cpu" and any(map(capabilities.get, ("avx512_bf16", "amx_bf16")))
    return "bfloat16" if is_native else "float32"


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA's allocator has an exception type; the CPU's and Metal's raise RuntimeError."""
    torch = import_extra("torch", "models")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or bool(
        isinstance(error, RuntimeError)
        and re.search("out of memory|can't allocate memory|not enough memory", str(error))
    )
