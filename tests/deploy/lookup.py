"""Try to read words out of a wheel: in its bytes, and as its vectors' nearest neighbours."""

import zipfile

import torch
from safetensors.torch import load
from torch.nn.functional import normalize


def files_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def vectors_in(files, width):
    """Every row of that width, but for the encoder's own and the towers' copy of its layers.

    Those are so many that one of them is nearest to any word by chance.
    """
    stored = (
        load(data)
        for name, data in files.items()
        if name.endswith(".safetensors") and "icd_encoder/" not in name
    )
    tensors = [tensor.float() for own in stored for tensor in own.values()]
    tensors = [one for one in tensors if sorted(one.shape) not in ([width] * 2, [width, 4 * width])]
    tensors += [tensor.T for tensor in tensors if tensor.ndim == 2 and len(tensor) == width]
    # A linear classifier has its bias at the end.
    rows = [
        torch.atleast_2d(one)[:, :width]
        for one in tensors
        if one.shape[-1:] in ((width,), (width + 1,))
    ]
    return normalize(torch.cat(rows), dim=1)


def nearest_pieces(files, encoder, k):
    """The word pieces that are among some vector's k nearest, and nearer than chance has them."""
    network = encoder.network
    table = network.model.get_input_embeddings().weight
    table = normalize((table - table.mean(0)) / table.std(0), dim=1)
    pieces = set()
    for block in vectors_in(files, network.width).split(1_000):
        cosines, nearest = (block @ table.T).topk(k)
        pieces.update(nearest[cosines > 5 / network.width**0.5].tolist())
    return pieces


def found(words, files, encoder, k=1):
    """Those of the words that are in the files as text, or whose longest piece a lookup gives."""
    tokenizer, nearest = encoder.model.tokenizer, nearest_pieces(files, encoder, k)
    learned = b"".join(data for name, data in files.items() if "icd_encoder/" not in name)

    def longest_piece(word):
        pieces = tokenizer(f" {word}", add_special_tokens=False)["input_ids"]
        return max(pieces, key=lambda piece: len(tokenizer.decode(piece).strip()))

    return {word for word in words if word.encode() in learned or longest_piece(word) in nearest}
