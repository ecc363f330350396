"""What this machine's processor can do quickly."""

from functools import cache

import torch


@cache
def has_bfloat16() -> bool:
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def has_onednn() -> bool:
    """Its kernels for other processors than x86 are untried."""
    is_x86 = torch.cpu.get_capabilities().get("architecture") == "x86_64"
    return is_x86 and torch.backends.mkldnn.is_available()
