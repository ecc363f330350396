"""The paper's scorer: the reconstruction error of an autoencoder that has learned to cluster."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn.functional import kl_div, mse_loss, normalize, one_hot

from .constants import KNOWN_FROM, KNOWN_QUANTILE, NOVEL_QUANTILE, NOVEL_UP_TO
from .eventness import Eventness
from .examples import Known, text_vectors
from .scorers import NO_TYPE, WHOLE_TEXTS, Evidence, State, type_if_familiar

_HELD_OUT_EVERY, _BATCH, _MAX_WHITENED = 5, 128, 128


class Autoencoder(nn.Module):
    def __init__(self, width: int, hidden: int, latent: int, n_types: int) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, latent))
        self.decode = nn.Sequential(nn.Linear(latent, hidden), nn.ReLU(), nn.Linear(hidden, width))
        self.centroids = nn.Parameter(torch.zeros(n_types, latent))

    def errors(self, inputs: Tensor) -> Tensor:
        return mse_loss(self.decode(self.encode(inputs)), inputs, reduction="none").mean(1)

    def assignments(self, codes: Tensor) -> Tensor:
        """DEC's soft assignments, by Student's t."""
        closeness = 1 / (1 + (codes[:, None] - self.centroids).square().sum(2))
        return closeness / closeness.sum(1, keepdim=True)


@dataclass(frozen=True)
class ReconstructionScorer:
    hidden: int
    latent: int
    steps: int
    constraint_weight: float
    # A saved fit is kept while the repr is the same, and those of 0.2.0 have no such setting.
    whiten: bool = field(repr=False)

    def fit(self, known: Sequence[Known], labels: Sequence[str], eventness: Eventness) -> State:
        vectors = text_vectors([event.bag for event in known])
        types = torch.tensor([labels.index(event.label) for event in known])
        # Each type's first text always trains.
        ranks = (types[:, None] == types).tril().sum(1)
        is_held = ranks % _HELD_OUT_EVERY == 2
        mean = vectors.mean(0)
        directions = whitening(normalize(vectors - mean)[~is_held], types[~is_held]) * self.whiten
        scaling = {"mean": mean, "whitening": directions, WHOLE_TEXTS: torch.tensor(True)}
        inputs = _inputs(scaling, vectors)
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.manual_seed(0)
            network = self._train(inputs[~is_held], types[~is_held], len(labels))
        with torch.no_grad():
            errors = network.errors(inputs[is_held] if is_held.any() else inputs)
        thresholds = errors.quantile(torch.tensor([KNOWN_QUANTILE, NOVEL_QUANTILE]))
        return {**scaling, "thresholds": thresholds, **network.state_dict(prefix="net.")}

    def __call__(self, state: State, evidence: Evidence) -> tuple[Tensor, Tensor]:
        if not state:
            size = (len(evidence.means),)
            return torch.full(size, 3 * NOVEL_UP_TO), torch.full(size, NO_TYPE)
        weights = {n.removeprefix("net."): own for n, own in state.items() if n.startswith("net.")}
        (hidden, width), (n_types, latent) = (
            weights[n].shape for n in ("encode.0.weight", "centroids")
        )
        with torch.device("meta"):
            network = Autoencoder(width, hidden, latent, n_types)
        network.load_state_dict(weights, assign=True)
        inputs = _inputs(state, evidence.means)
        known, novel = state["thresholds"]
        position = (network.errors(inputs) - known) / (novel - known).clamp(min=1e-3)
        familiarity = KNOWN_FROM + (NOVEL_UP_TO - KNOWN_FROM) * position
        nearest = network.assignments(network.encode(inputs)).argmax(1)
        return familiarity, type_if_familiar(nearest, familiarity)

    def _train(self, inputs: Tensor, types: Tensor, n_types: int) -> Autoencoder:
        network = Autoencoder(inputs.shape[1], self.hidden, self.latent, n_types)

        def stage(weights: Iterable[nn.Parameter], loss: Callable[[Tensor], Tensor]) -> None:
            optimizer = torch.optim.Adam(weights, 1e-3, fused=True)
            for _ in range(self.steps):
                network.zero_grad()
                loss(torch.randperm(len(inputs))[:_BATCH]).backward()
                optimizer.step()

        def reconstruction(batch: Tensor) -> Tensor:
            return network.errors(inputs[batch]).mean()

        def clustering(batch: Tensor) -> Tensor:
            codes = network.encode(inputs[batch])
            soft = network.assignments(codes)
            sharp = (soft**2 / soft.sum(0)).detach()
            divergence = kl_div(
                soft.log(), sharp / sharp.sum(1, keepdim=True), reduction="batchmean"
            )
            return divergence + self.constraint_weight * constraint_loss(codes, types[batch])

        stage(network.parameters(), reconstruction)
        with torch.no_grad():
            codes = network.encode(inputs)
            for number in types.unique():
                network.centroids[number] = codes[types == number].mean(0)
        stage([*network.encode.parameters(), network.centroids], clustering)
        stage(network.decode.parameters(), reconstruction)
        return network


def whitening(vectors: Tensor, types: Tensor) -> Tensor:
    """The directions in which texts of one type differ, each as long as it is to be shrunk.

    Those carry a text's topic, and would make up most of the reconstruction error.
    """
    means = normalize(one_hot(types).T.float(), p=1) @ vectors
    _, spreads, directions = torch.linalg.svd(vectors - means[types], full_matrices=False)
    variances = spreads.square()
    floor = variances.sum() / vectors.shape[1] + 1e-9
    shrinking = 1 - (floor / (variances + floor)).sqrt()
    return (shrinking.sqrt()[:, None] * directions)[:_MAX_WHITENED]


def _inputs(state: State, vectors: Tensor) -> Tensor:
    """All of one length, or a short text, being far from the mean, would have a high error."""
    centred = vectors - state["mean"]
    if "spread" in state:  # A fit that release 0.2.0 saved.
        return centred / state["spread"]
    whitened = centred - centred @ state["whitening"].T @ state["whitening"]
    return normalize(whitened) * vectors.shape[1] ** 0.5


def constraint_loss(codes: Tensor, types: Tensor) -> Tensor:
    """Must-link pairs are drawn together, and cannot-link pairs pushed a margin apart."""
    distances = (codes[:, None] - codes).square().mean(2)
    return torch.where(types[:, None] == types, distances, (1 - distances).relu()).mean()
