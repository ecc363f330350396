"""Run a range of a Hugging Face model's layers, whatever its architecture."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor, nn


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
        self.depth = self.model.config.num_hidden_layers = depth

    def embed(self, ids: Tensor, mask: Tensor) -> Tensor:
        """The input of the first layer."""
        return with_modules(self.model, {self._path: nn.ModuleList()})(ids, attention_mask=mask)[0]

    def run(
        self, ids: Tensor, mask: Tensor, last: int, first: int = 1, below: Tensor | None = None
    ) -> dict[int, Tensor]:
        """The output of each layer from `first` to `last`; `below` is the input of `first`."""
        states = {0: self.model.get_input_embeddings()(ids)} if below is None else {}

        def watched(number: int) -> nn.Module:
            block = (self.twins or self.blocks)[number - 1]

            def forward(hidden_states: Tensor, *args: Any, **kwargs: Any) -> Any:
                if number == first and below is not None:
                    hidden_states = below
                output = block(hidden_states, *args, **kwargs)
                states[number] = output if isinstance(output, Tensor) else output[0]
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
