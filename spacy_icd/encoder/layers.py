"""Run a range of a Hugging Face model's layers, whatever its architecture."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import torch
from torch import Tensor, nn


class _Stop(Exception):
    """Ends a pass that has given what was wanted."""


class Layers:
    """Layer 0 is the table of word pieces, and layers 1 to `depth` are the transformer's."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.depth: int = model.config.num_hidden_layers
        stacks = [
            name
            for name, module in model.named_modules()
            if isinstance(module, nn.ModuleList) and len(module) == self.depth
        ]
        if not stacks or model.config.is_encoder_decoder:
            raise ValueError(
                f"a {model.config.model_type} model is not one stack of encoder layers. "
                "Choose an encoder of the BERT family."
            )
        self._path = stacks[0]
        # Faster twins of the blocks, which then run in their place.
        self.twins: Any = None

    @property
    def blocks(self) -> Any:
        return self.model.get_submodule(self._path)

    def keep(self, depth: int) -> None:
        del self.blocks[depth:]
        config = self.model.config
        # ModernBERT's and Longformer's configs have a value for each layer.
        for name in ("layer_types", "attention_window"):
            if isinstance(by_layer := getattr(config, name, None), list):
                setattr(config, name, by_layer[:depth])
        self.depth = config.num_hidden_layers = depth

    @torch.no_grad()
    def check(self, ids: Tensor, source: str) -> None:
        """Refuse a model whose layers give other states when run from the middle."""
        mask, last = torch.ones_like(ids), min(2, self.depth)
        try:
            whole = self.run(ids, mask, last)
            below = whole[1] if last > 1 else self.embed(ids, mask)
            torch.testing.assert_close(self.run(ids, mask, last, last, below)[last], whole[last])
        except Exception as error:
            raise ValueError(
                f"can't run the layers of {source!r}, a {self.model.config.model_type} model, one "
                "at a time. Choose an encoder such as BERT, RoBERTa, DeBERTa-v3 or ModernBERT."
            ) from error

    @contextmanager
    def dropping_out(self, is_on: bool) -> Iterator[None]:
        """With the dropout that the model was pretrained with."""
        # The model's own `train` may also go and fetch other kernels.
        modules = nn.ModuleList([*self.model.children(), self.twins] if is_on else []).train()
        try:
            yield
        finally:
            modules.eval()

    def embed(self, ids: Tensor, mask: Tensor) -> Tensor:
        """The input of the first layer."""
        inputs, block = [], self.blocks[0]

        def forward(hidden_states: Tensor, *args: Any, **kwargs: Any) -> Any:
            inputs.append(hidden_states[:, : ids.shape[1]])
            raise _Stop

        stack = nn.ModuleList([_with_forward(block, forward)])
        with suppress(_Stop):
            with_modules(self.model, {self._path: stack})(input_ids=ids, attention_mask=mask)
        return inputs[0]

    def run(
        self, ids: Tensor, mask: Tensor, last: int, first: int = 1, below: Tensor | None = None
    ) -> dict[int, Tensor]:
        """The output of each layer from `first` to `last`; `below` is the input of `first`."""
        states = {0: self.model.get_input_embeddings()(ids)} if below is None else {}
        length = ids.shape[1]

        def watched(number: int) -> nn.Module:
            block = (self.twins or self.blocks)[number - 1]

            def forward(hidden_states: Tensor, *args: Any, **kwargs: Any) -> Any:
                if number == first and below is not None:
                    # Longformer pads its input further.
                    hidden_states = torch.cat([below, hidden_states[:, length:]], 1)
                output = block(hidden_states, *args, **kwargs)
                states[number] = (output if isinstance(output, Tensor) else output[0])[:, :length]
                return output

            return _with_forward(block, forward)

        # The model builds its own masks and position biases; only its stack is exchanged, in a
        # shallow copy, so that calls from several threads don't meet.
        stack = nn.ModuleList(map(watched, range(first, last + 1)))
        with_modules(self.model, {self._path: stack})(input_ids=ids, attention_mask=mask)
        return states


def _with_forward(module: nn.Module, forward: Callable[..., Any]) -> nn.Module:
    twin = copy.copy(module)
    twin.forward = forward  # type: ignore[method-assign]
    return twin


def with_modules(parent: nn.Module, replacements: Mapping[str, nn.Module]) -> nn.Module:
    """A twin with other submodules at these paths. It shares all else with `parent`."""
    inner: dict[str, dict[str, nn.Module]] = {}
    for path, module in replacements.items():
        name, _, rest = path.partition(".")
        inner.setdefault(name, {})[rest] = module
    # A deep copy takes what the memo has in place of copying it.
    kept = (*vars(parent).values(), *parent.parameters(False), *parent.buffers(False))
    memo: dict[int, Any] = {id(own): own for own in kept if not isinstance(own, dict)}
    for name, child in parent.named_children():
        paths = inner.get(name, {})
        memo[id(child)] = (
            paths[""] if "" in paths else with_modules(child, paths) if paths else child
        )
    return copy.deepcopy(parent, memo)
