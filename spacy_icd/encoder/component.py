"""The `icd_encoder` pipe."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy_transformers.data_classes import HFObjects
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from thinc.api import Optimizer, get_torch_default_device
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer
from transformers.initialization import no_init_weights
from transformers.utils import cached_file, extract_commit_hash, logging

from ..storage.saving import Stored
from ..storage.state import State
from ..text.normalising import Normaliser, for_encoder
from ..text.sentences import split_sentences
from ..text.tokenizing import split_off_markup
from .cache import StateCache
from .defaults import default_encoder, default_layers
from .gradients import apply_gradients
from .network import Network
from .precision import Precision, compress, expand
from .windows import Window, Windows, cut_windows

MOMENTS, COMPRESSED = "moments.safetensors", "int8.safetensors"
MAX_NAME_PIECES = 24
# Each call sets the tokenizer's truncation, which would change another thread's call.
_TOKENIZING = Lock()


class Encoder(Stored):
    """Holds a spacy-transformers model, and encodes text for the components that ask.

    It leaves nothing on a Doc: components share its work through its cache.
    """

    is_trainable = True
    listeners, listening_components = (), ()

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
        precision: Precision,
    ) -> None:
        self.model = model
        self.name = name
        self.lang = lang
        self.layers = layers
        self.trainable_layers = trainable_layers
        self.train_every_round = train_every_round
        self.rate_scale = rate_scale
        self.precision = precision
        self.cache = StateCache(cache_megabytes)
        # False in pipelines that were fitted on text as it stood, so that they keep their results.
        self.normalises = True
        # What the components were taught. It rides here, so that sourcing brings it along.
        self.examples: Any = None
        # The source's commit on the hub, from which the masked-language head is fetched later.
        self.revision: str | None = None
        self.listener_map: dict[str, Any] = {}
        self._network: Network | None = None
        self._top_layers: int | None = None
        self._lone_mean: Tensor | None = None
        _keep_forks_from_hanging()

    def __call__(self, doc: Doc) -> Doc:
        return doc

    def find_listeners(self, component: Any) -> None:
        """spaCy calls this for each later pipe whenever the pipeline changes."""
        theirs = getattr(component, "encoder", None)
        if isinstance(theirs, Encoder) and theirs is not self:
            raise ValueError(theirs.not_shared(component.name))

    def add_listener(self, listener: Any, component_name: str) -> None:
        """Components ask for vectors, so there is nothing to send to a listener."""

    def remove_listener(self, listener: Any, component_name: str) -> bool:
        return False

    def not_shared(self, component_name: str) -> str:
        return (
            f"{component_name} was fitted on an encoder that is not this pipeline's. Remove it, or "
            f"source {self.name} from the same pipeline first."
        )

    @property
    def fingerprint(self) -> int | None:
        """Of the weights, the layers read and the arithmetic."""
        if (network := self._network) is None:
            return None
        return network.weights_digest() if network.is_training else network.fingerprint

    @property
    def network(self) -> Network:
        if self._network is None:
            raise ValueError(
                f"{self.name} has no weights yet. Call nlp.initialize(), or make the pipeline "
                "with spacy_icd.blank or spacy_icd.add_to."
            )
        return self._network

    @property
    def is_ready(self) -> bool:
        return self._network is not None

    @property
    def device(self) -> torch.device:
        return get_torch_default_device()

    @property
    def source(self) -> str:
        return self.model.attrs["name"] or default_encoder(self.lang)

    @property
    def normaliser(self) -> Normaliser | None:
        return self._normaliser if self.normalises else None

    @cached_property
    def _normaliser(self) -> Normaliser:
        return Normaliser(self.model.tokenizer.get_vocab())

    def is_frozen_as(self, means: Tensor, depth: int) -> bool:
        """Whether it stays as it is, has this depth, and the layers read have these means."""
        own = self.network.moments[:, 0]
        return (
            not self.trainable_layers
            and self.network.layers.depth >= depth
            and own.shape == means.shape
            and bool((own - means).norm() < 0.01 * own.norm())
        )

    def encode(self, passages: Sequence[Span]) -> Tensor:
        """A vector for each token of the passages, in order. Each sentence is read alone.

        A word's tokens add up to a unit vector. White space and markup get zeros.
        """
        by_passage = (split_sentences(passage, self.normalises) for passage in passages)
        return self.encode_sentences([sentence for own in by_passage for sentence in own])

    def encode_sentences(self, sentences: Sequence[Span]) -> Tensor:
        if not sentences:
            return torch.zeros(0, self.network.width)
        windows = self.cut(sentences)
        states = windows.to_tokens(self.network(windows.ids))
        return normalize(states, dim=1) / windows.spread[:, None]

    def encode_senses(self, sentences: Sequence[Span], layer: int, moments: Tensor) -> Tensor:
        """As `encode_sentences`, from one deeper layer that has this mean and spread."""
        self.network.sense_layer = layer
        windows, (mean, spread) = self.cut(sentences), moments
        pieces = (torch.cat(self.network.sense_states(windows.ids)) - mean) / spread
        states = windows.to_tokens([normalize(pieces, dim=1)])
        return normalize(states, dim=1) / windows.spread[:, None]

    @torch.no_grad()
    def encode_names(self, names: Sequence[str]) -> Tensor:
        """A vector for each name, comparable with those of words in sentences.

        Words that stand alone resemble each other, and function words, whatever they mean. Random
        word pieces that stand alone show what to take away.
        """
        if self._lone_mean is None or self.network.is_training:
            strays = [self.framed(one[n : 2 * n]) for one in self.probes() for n in (1, 2)]
            self._lone_mean = self._pooled(strays).mean(0)
        return self._pooled(self.name_windows(names)) - self._lone_mean

    def name_windows(self, names: Sequence[str]) -> list[Window]:
        tokenizer = self.model.tokenizer
        if normaliser := self.normaliser:
            names = [for_encoder(normaliser(name).text).text for name in names]
        texts = [f" {name}" for name in names]
        with _TOKENIZING:
            pieces = tokenizer(texts, add_special_tokens=False, split_special_tokens=True)[
                "input_ids"
            ]
        return [self.framed(ids[:MAX_NAME_PIECES] or [tokenizer.unk_token_id]) for ids in pieces]

    def cut(self, sentences: Sequence[Span]) -> Windows:
        max_pieces = self.network.max_pieces
        with _TOKENIZING:
            return cut_windows(sentences, self.model.tokenizer, max_pieces, self.normaliser)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
    ) -> None:
        if self._network is not None:
            return
        source = self.source
        try:
            transformer = self._load(source)
            self.revision = extract_commit_hash(cached_file(source, "config.json"), None)
        except OSError as error:
            raise ValueError(
                f"can't load the encoder {source!r}. Give the name of a Hugging Face model that "
                f"this machine can download, or its folder.\n{error}"
            ) from error
        layers = self.layers or default_layers(self.lang, transformer.config.num_hidden_layers)
        network = Network(transformer, layers, self.cache)
        network.layers.check(torch.tensor(self.probes()[:1], device=transformer.device), source)
        network.calibrate(self.probes())
        network.set_arithmetic(self.precision)
        self._network = network
        if nlp:
            split_off_markup(nlp)
        self.branch_below(self._top_layers)

    def branch_below(self, top_layers: int | None) -> None:
        """Have each pass also keep the input of this many top layers, for the classifier.

        0 stands for a third of the layers, and None for no classifier.
        """
        self._top_layers = top_layers
        if self._network is not None:
            depth = self._network.layers.depth
            branch = max(0, depth - (top_layers or max(1, depth // 3)))
            self._network.branch = None if top_layers is None else branch

    def lighten(self, precision: Precision, depth: int) -> None:
        """Read up to `depth`, and drop the layers that nothing needs. Vectors change with depth."""
        old = self.network
        if depth != old.read[-1]:
            read = {round(layer * depth / old.read[-1]) for layer in old.read}
            self._network, self._lone_mean = Network(old.model, sorted(read), self.cache), None
            self._network.calibrate(self.probes())
        network = self.network
        if self._top_layers is None:
            network.layers.keep(max(depth, network.sense_layer or 0))
        if precision == "int8":
            network.model.load_state_dict(expand(compress(network.model.state_dict())))
        network.set_arithmetic(precision)
        network.fingerprint = network.weights_digest()

    def load_masked_model(self) -> Any:
        """The source's masked-language model, or None if it has none."""
        try:
            with _quietly():
                model, details = AutoModelForMaskedLM.from_pretrained(
                    self.source, revision=self.revision or "main", output_loading_info=True
                )
        except OSError as error:
            raise ValueError(
                f"can't load the masked-language head of {self.source!r}. Make that model "
                f"available, or set components.{self.name}.model.name to its folder.\n{error}"
            ) from error
        except ValueError:
            return None
        return None if details["missing_keys"] else model

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float], **options: Any
    ) -> None:
        """Gradients come from the components that read the encoder."""
        losses.setdefault(self.name, 0.0)

    def finish_update(self, sgd: Optimizer) -> None:
        if self.network.is_training:
            apply_gradients(self.network.model, sgd, self.rate_scale)

    def _pooled(self, windows: Sequence[Window]) -> Tensor:
        sums = [states[1:-1].float().sum(0) for states in self.network(windows)]
        return normalize(torch.stack(sums), dim=1)

    def _load(self, source: str | Path) -> Any:
        with _quietly():
            loaded = huggingface_from_pretrained(source, {}, {"dtype": "float32"})
        return self._adopt(loaded)

    def _load_compressed(self, folder: Path) -> Any:
        with no_init_weights():
            transformer = AutoModel.from_config(AutoConfig.from_pretrained(folder))
        transformer.load_state_dict(expand(load_file(folder / COMPRESSED)), assign=True)
        tokenizer = AutoTokenizer.from_pretrained(folder)
        return self._adopt(HFObjects(tokenizer, transformer.to(self.device), None))

    def _adopt(self, loaded: HFObjects) -> Any:
        loaded.transformer.float()
        vars(self).pop("_normaliser", None)
        # Where the model lay on this machine is nobody else's business.
        loaded.tokenizer.init_kwargs.pop("name_or_path", None)
        self.model.attrs["has_transformer"] = False
        self.model.attrs["set_transformer"](self.model, loaded)
        return loaded.transformer

    def framed(self, pieces: Iterable[int]) -> Window:
        with _TOKENIZING:
            first, *_, last = self.model.tokenizer("a")["input_ids"]
        return first, *pieces, last

    def probes(self) -> list[Window]:
        """Random word pieces: text in no language, so that any encoder can be calibrated."""
        tokenizer = self.model.tokenizer
        low, high = min(1_000, len(tokenizer) // 20), min(8_000, len(tokenizer))
        rows = np.random.RandomState(0).randint(low, high, (16, 30)).tolist()
        return list(map(self.framed, rows))

    def _write(self, folder: Path) -> State:
        network = self._network
        if network is None:
            return State(layers=None)
        if network.arithmetic == "int8":
            network.model.config.save_pretrained(folder)
            save_file(compress(network.model.state_dict()), folder / COMPRESSED)
        else:
            with _quietly():
                network.model.save_pretrained(folder)
        self.model.tokenizer.save_pretrained(folder)
        lone = {} if self._lone_mean is None else {"lone_mean": self._lone_mean}
        save_file({"moments": network.moments, **lone}, folder / MOMENTS)
        return State(
            layers=network.read,
            fingerprint=self.fingerprint,
            precision=network.arithmetic,
            normalises=self.normalises,
            revision=self.revision,
        )

    def _read(self, folder: Path, state: State) -> None:
        if state["layers"] is not None:
            precision = state["precision"]
            model = self._load_compressed(folder) if precision == "int8" else self._load(folder)
            self._network = Network(model, state["layers"], self.cache)
            self._network.set_arithmetic(precision)
            moments = load_file(folder / MOMENTS)
            self._network.moments, self._lone_mean = moments["moments"], moments.get("lone_mean")
            self._network.fingerprint = state["fingerprint"]
            self.normalises, self.revision = state["normalises"], state.get("revision")
            self.branch_below(self._top_layers)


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
