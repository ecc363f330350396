"""Train the network with a linear head for each role of the corpora, and sum the heads up."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from spacy_icd.arguments.network import WIDTH, Network, places
from spacy_icd.arguments.spans import Draws

from .corpora import STEPS_PER_SPREAD, Event
from .styles import STYLES, random_styles, restyled

BATCH_WORDS, RATE, DECAY, DROPOUT = 1_024, 3e-3, 0.05, 0.25
# Of the roles that an event leaves empty, so many are trained on at each step.
EMPTY_ROLES = 4
PRIOR_RANK = 96


class Heads(nn.Module):
    """A role's head is a sum of parts: for all roles, its name, its type and its conventions."""

    def __init__(self, events: Sequence[Event]) -> None:
        super().__init__()
        self.roles: dict[str, Counter[str]] = defaultdict(Counter)
        for event in events:
            self.roles[event.type].update(list(event.fillers))
        pairs = [(name, role) for name, roles in self.roles.items() for role in roles]
        parts = dict.fromkeys(["", *STYLES, *(role for _, role in pairs), *pairs])
        self.numbers = {part: number for number, part in enumerate(parts)}
        # The last is the score of a further filler, and the three before each have a bias.
        self.parts = nn.EmbeddingBag(len(parts), 3 * (WIDTH + 1) + 1, mode="sum")
        nn.init.zeros_(self.parts.weight)

    def forward(self, asked: Sequence[tuple[str, str, list[str]]]) -> Tensor:
        bags = [["", role, (name, role), *styles] for name, role, styles in asked]
        numbers = torch.tensor([self.numbers[part] for bag in bags for part in bag])
        return self.parts(numbers, torch.tensor([0, *map(len, bags[:-1])]).cumsum(0))


def train(events: Sequence[Event], epochs: int) -> tuple[Network, Tensor, Tensor]:
    """The network, and the mean and the main directions of its roles' heads."""
    torch.manual_seed(0)
    rng = random.Random(0)
    network, heads = Network(events[0].codes.shape[-1], DROPOUT), Heads(events)
    parameters = [*network.parameters(), *heads.parameters()]
    optimizer = torch.optim.AdamW(parameters, RATE, (0.9, 0.98), weight_decay=DECAY, fused=True)
    batches = [list(_batches(events, rng)) for _ in range(epochs)]
    steps = sum(map(len, batches))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(step / 100 + 0.01, 1.2 * (1 - step / steps), 1)
    )
    for epoch, own in enumerate(batches, 1):
        total = 0.0
        for batch in own:
            loss = _loss(network, heads, batch, rng)
            (loss / 32).backward()
            nn.utils.clip_grad_norm_(parameters, 2.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / len(events):.3f} an event", flush=True)
    return network.eval(), *_prior(heads, rng)


def _batches(events: Sequence[Event], rng: random.Random) -> Iterator[list[Event]]:
    """Of nearly equal lengths, since the fast LSTM reads the padding."""
    batches: list[list[Event]] = [[]]
    for event in sorted(events, key=lambda event: len(event.words) + 2 * rng.random()):
        if len(batches[-1]) * len(event.words) >= BATCH_WORDS:
            batches.append([])
        batches[-1].append(event)
    yield from rng.sample(batches, len(batches))


def _loss(network: Network, heads: Heads, batch: Sequence[Event], rng: random.Random) -> Tensor:
    lengths = [len(event.words) for event in batch]
    codes = pad_sequence([event.codes for event in batch], True).bfloat16()
    with torch.autocast("cpu", torch.bfloat16):
        states = network(
            network.project(codes.flatten(2)) / (STEPS_PER_SPREAD * codes.shape[-1] ** 0.5),
            pad_sequence([event.shapes for event in batch], True).float(),
            torch.stack([places(max(lengths), *event.trigger) for event in batch]),
        )
    asked, fillers = [], []
    for number, event in enumerate(batch):
        empty = [role for role in heads.roles[event.type] if role not in event.fillers]
        roles = [*event.fillers, *rng.sample(empty, min(EMPTY_ROLES, len(empty)))]
        for slot, role in enumerate(roles):
            styles = random_styles(rng)
            ranges = [restyled(event.words, *own, styles) for own in event.fillers.get(role, ())]
            asked.append((event.type, role, styles))
            fillers.append((number, slot, ranges))
    numbers, slots = torch.tensor([row[:2] for row in fillers]).T
    weights = heads(asked)
    table = weights.new_zeros(len(batch), int(slots.max()) + 1, weights.shape[1])
    table = table.index_put((numbers, slots), weights)
    features = pad(states.float(), (0, 1), value=1.0)
    scores = table[..., :-1].reshape(len(batch), -1, WIDTH + 1) @ features.mT
    draws = Draws.of(lengths, fillers)
    further = table[draws.events, draws.roles, -1]
    return draws.losses(scores.unflatten(1, (-1, 3)), further).sum()


@torch.no_grad()
def _prior(heads: Heads, rng: random.Random) -> tuple[Tensor, Tensor]:
    """A Gaussian over heads. Common roles count for more, by the root of their frequency."""
    counts = {(name, role): n for name, own in heads.roles.items() for role, n in own.items()}
    drawn = rng.choices(list(counts), [n**0.5 for n in counts.values()], k=2_000)
    sample = heads([(name, role, random_styles(rng)) for name, role in drawn])
    mean = sample.mean(0)
    _, spreads, directions = torch.linalg.svd(sample - mean, full_matrices=False)
    return mean, (spreads[:, None] * directions)[:PRIOR_RANK] / len(sample) ** 0.5
