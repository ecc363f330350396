"""The `icd_encoder` pipe."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from thinc.api import Optimizer
from torch import Tensor
from transformers.utils import logging

from ..optimizing import apply_gradients
from ..sentences import split_sentences
from ..storage import Stored
from .cache import StateCache
from .defaults import default_encoder, default_layers
from .network import Network
from .windows import MAX_PIECES, Window, Windows, cut_windows

MOMENTS = "moments.safetensors"


class Encoder(Stored):
    """Holds a spacy-transformers model, and encodes text for the components that ask.

    It leaves nothing on a Doc: components share its work through its cache.
    """

    is_trainable = True

    def __init__(
        self,
        model: Any,
        name: str,
        *,
        lang: str,
        layers: Sequence[int] | None,
        trainable_layers: int,
        train_every_round: bool,
        rate_scale: float,
        cache_megabytes: int,
    ) -> None:
        self.model = model
        self.name = name
        self.lang = lang
        self.layers = layers
        self.trainable_layers = trainable_layers
        self.train_every_round = train_every_round
        self.rate_scale = rate_scale
        self.cache = StateCache(cache_megabytes)
        self._network: Network | None = None
        _keep_forks_from_hanging()

    def __call__(self, doc: Doc) -> Doc:
        return doc

    @property
    def network(self) -> Network:
        if self._network is None:
            raise ValueError(
                f"{self.name} has no weights yet. Call nlp.initialize(), or make the pipeline "
                "with spacy_icd.blank or spacy_icd.add_to."
            )
        return self._network

    def encode(self, passages: Sequence[Span]) -> Tensor:
        """A unit vector for each token of the passages, in order. Each sentence is read alone."""
        sentences = [sentence for passage in passages for sentence in split_sentences(passage)]
        if not sentences:
            return torch.zeros(0, self.network.width)
        windows = self.cut(sentences)
        return torch.nn.functional.normalize(windows.to_tokens(self.network(windows.ids)), dim=1)

    def cut(self, sentences: Sequence[Span]) -> Windows:
        # RoBERTa keeps two of its positions for padding.
        positions = getattr(self.network.model.config, "max_position_embeddings", MAX_PIECES) - 2
        return cut_windows(sentences, self.model.tokenizer, min(MAX_PIECES, positions))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
    ) -> None:
        if self._network is not None:
            return
        source = self.model.attrs["name"] or default_encoder(self.lang)
        try:
            transformer = self._load(source)
        except OSError as error:
            raise ValueError(
                f"can't load the encoder {source!r}. Give the name of a Hugging Face model that "
                f"this machine can download, or its folder.\n{error}"
            ) from error
        layers = self.layers or default_layers(self.lang, transformer.config.num_hidden_layers)
        self._network = Network(transformer, layers, self.cache)
        self._network.calibrate(self._probes())

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float], **options: Any
    ) -> None:
        """Gradients come from the components that read the encoder."""
        losses.setdefault(self.name, 0.0)

    def finish_update(self, sgd: Optimizer) -> None:
        if self.network.is_training:
            apply_gradients(self.network.model, sgd, self.rate_scale)

    def _load(self, source: str | Path) -> Any:
        tokenizer_config = self.model._init_tokenizer_config if isinstance(source, str) else {}
        config = {**self.model._init_transformer_config, "dtype": "float32"}
        with _quietly():
            loaded = huggingface_from_pretrained(source, tokenizer_config, config)
        loaded.transformer.float()
        # Where the model lay on this machine is nobody else's business.
        loaded.tokenizer.init_kwargs.pop("name_or_path", None)
        self.model.attrs["has_transformer"] = False
        self.model.attrs["set_transformer"](self.model, loaded)
        return loaded.transformer

    def _probes(self) -> list[Window]:
        """Random word pieces: text in no language, so that any encoder can be calibrated."""
        tokenizer = self.model.tokenizer
        frame = tokenizer("a")["input_ids"]
        low, high = min(1_000, len(tokenizer) // 20), min(8_000, len(tokenizer))
        rows = np.random.RandomState(0).randint(low, high, (16, 30)).tolist()
        return [(frame[0], *row, frame[-1]) for row in rows]

    def _write(self, folder: Path) -> Mapping[str, Any]:
        network = self._network
        if network is None:
            return {"layers": None}
        with _quietly():
            network.model.save_pretrained(folder)
        self.model.tokenizer.save_pretrained(folder)
        save_file({"moments": network.moments}, folder / MOMENTS)
        fingerprint = network.weights_digest() if network.is_training else network.fingerprint
        return {"layers": network.read, "fingerprint": fingerprint}

    def _read(self, folder: Path, state: Mapping[str, Any]) -> None:
        if state["layers"] is not None:
            self._network = Network(self._load(folder), state["layers"], self.cache)
            self._network.moments = load_file(folder / MOMENTS)["moments"]
            self._network.fingerprint = state["fingerprint"]


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide transformers' progress bars, and its report of the heads that we leave unused."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


@cache
def _keep_forks_from_hanging() -> None:
    """A forked child would wait for ever on the threads of its parent's pool."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
