"""Speeds up the matrix products of a float32 model that is used only for inference."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn

from sumbench.inference.devices import Precision


class _OneDnnLinear(nn.Module):
    """A float32 linear layer on oneDNN. torch defaults to MKL, which is slower on AMD's AVX-512."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = linear.weight.detach().to_mkldnn()
        self.bias = None if linear.bias is None else linear.bias.detach().to_mkldnn()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(inputs.to_mkldnn(), self.weight, self.bias).to_dense()


def optimize_linear_layers(model: Any, precision: Precision, device: str) -> None:
    """Modify `model`, loaded in float32, in place. Call it afterwards as usual, without autocast.

    With bfloat16 only the matrix products are rounded: embeddings, normalization and the residual
    stream stay in float32.
    """
    if precision == "bfloat16":
        for module in model.modules():
            if not isinstance(module, nn.Embedding) and "Norm" not in type(module).__name__:
                # Includes DeBERTa's q_bias, which would overflow the attention mask in float32.
                for name, weight in list(module.named_parameters(recurse=False)):
                    setattr(module, name, nn.Parameter(weight.bfloat16(), requires_grad=False))
        model.forward = torch.autocast(torch.device(device).type, torch.bfloat16)(model.forward)
    elif device == "cpu" and _is_onednn_faster():
        for name, module in list(model.named_modules()):
            if type(module) is nn.Linear:
                model.set_submodule(name, _OneDnnLinear(module))


def _is_onednn_faster() -> bool:
    capabilities = torch.cpu.get_capabilities()
    is_amd = "AMD" in str(capabilities.get("cpu_name"))
    return is_amd and bool(capabilities.get("avx512_f")) and torch.backends.mkldnn.is_available()
