"""What this machine's processor can do quickly."""

from functools import cache

import torch


@cache
def has_bfloat16() -> bool:
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))
