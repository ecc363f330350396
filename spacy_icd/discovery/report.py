"""One self-contained page: a map of the clusters, the scores, and each cluster's description."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.manifold import TSNE

from .clusters import Cluster
from .search import Discovery

_VERDICTS = {
    "novel": ("#c2185b", "with an event of no known type"),
    "deferred": ("#e0a100", "too close to call"),
    "known": ("#2e8b57", "with an event of a known type"),
    "no_event": ("#9aa0a6", "with no event"),
}
_WIDTH, _HEIGHT, _BINS = 520, 340, 25
_STYLE = """
body{font:16px/1.55 system-ui,sans-serif;color:#1c1e21}
body{max-width:70rem;margin:2rem auto;padding:0 1rem}
.figures{display:flex;flex-wrap:wrap;gap:1.5rem}figure{flex:1 1 24rem;margin:0}
svg{width:100%;border:1px solid #ddd;border-radius:8px}svg text{font-size:12px}
section{border-left:6px solid;padding:.1rem 1rem;margin:1.5rem 0;overflow-wrap:anywhere}
h2{margin:.3rem 0}p{margin:.3rem 0}small,figcaption{color:#5f6368;font-weight:400}
mark{background:#ffe58a;padding:0 .15em;border-radius:3px}li{margin:.3rem 0}
figure ul{display:flex;flex-wrap:wrap;gap:0 1.5rem;list-style:none;padding:0;margin:0}
ol{max-height:32rem;overflow-y:auto;padding-left:3.2em}li::marker{color:#5f6368}
pre{background:#f3f4f6;border-radius:6px;padding:.5rem .8rem;margin:.3rem 0 .6rem}
pre{white-space:pre-wrap;user-select:all;font-size:14px}
"""
_GUIDE = """
<p>A <b>cluster</b> is a group of texts that seem to tell of the same kind of event, and of a kind
that the pipeline wasn't taught. Each is a proposal for a new type. The highlighted words are
guesses at the <b>trigger</b>, the word that names the event. Read a cluster's texts: if they
tell of one kind of event and you want it found, teach it with the commands below them.</p>
"""


class Proposal(NamedTuple):
    """A cluster, and the file of examples that has it as the type `name`."""

    cluster: Cluster
    name: str
    file: Path


def report_page(
    discovery: Discovery, proposals: Sequence[Proposal], lang: str, pipeline: str
) -> str:
    """`pipeline` is as the user named it, for the commands."""
    counts = discovery.verdicts
    legend = "".join(
        f'<li><span style="color:{hue}">■</span> {counts[verdict]:,} {meaning}'
        for verdict, (hue, meaning) in _VERDICTS.items()
    )
    figures = [
        (
            _map(discovery),
            "Each dot is a text. Like events lie close; grey ones are in no cluster.",
        ),
        (_histogram(discovery), f"Texts by how unlike the known types they are.<ul>{legend}</ul>"),
    ]
    found = f"{len(proposals)} cluster{'s' * (len(proposals) != 1)}"
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width,initial-scale=1">',
        f"<title>New event types</title><style>{_STYLE}</style><h1>New event types</h1>",
        f"<p><b>{found}</b> in {counts.total():,} distinct texts. ",
        f"{escape(discovery.problem or '')}</p>",
        _GUIDE if proposals else "",
        '<div class="figures">',
        *(
            f'<figure><svg role="img" viewBox="0 0 {_WIDTH} {_HEIGHT}">'
            f"{shapes}</svg><figcaption>{caption}</figcaption></figure>"
            for marks, caption in figures
            if (shapes := "".join(marks))
        ),
        "</div>",
        *(_section(place, own, lang, pipeline) for place, own in enumerate(proposals)),
    ]
    return "\n".join(parts)


def _colour(place: int) -> str:
    return f"hsl({place * 137.5 % 360:.0f} 65% 45%)" if place >= 0 else "#c4c7c5"


def _map(discovery: Discovery) -> Iterator[str]:
    if not discovery or discovery.sample is None:
        return
    vectors, places = discovery.sample
    perplexity = min(30, (len(vectors) - 1) / 3)
    layout = TSNE(perplexity=perplexity, max_iter=400, metric="cosine", random_state=0)
    points = layout.fit_transform(vectors)
    points = (points - points.min(0)) / np.ptp(points, axis=0).clip(min=1e-9)
    points = 30 + points * [_WIDTH - 60, _HEIGHT - 60]
    for (x, y), place in zip(points, places, strict=True):
        yield f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3" fill="{_colour(place)}" opacity=".7"/>'
    for place in np.unique(places[places >= 0]):
        x, y = np.median(points[places == place], axis=0)
        yield (
            f'<a href="#cluster-{place + 1}"><text x="{x:.0f}" y="{y:.0f}" text-anchor="middle" '
            'font-weight="600" stroke="#fff" stroke-width="3" paint-order="stroke">'
            f"{place + 1} {escape(discovery[place].triggers[0])}</text></a>"
        )


def _histogram(discovery: Discovery) -> Iterator[str]:
    scores = (
        [novelty.score for novelty in discovery.novelties if novelty.verdict == n]
        for n in _VERDICTS
    )
    counts = np.stack([np.histogram(own, _BINS, (0, 1))[0] for own in scores])
    tallest, floor, step = int(counts.sum(0).max()), _HEIGHT - 30, (_WIDTH - 60) / _BINS
    scale = (floor - 20) / max(1, tallest)
    for (row, column), top in np.ndenumerate(counts.cumsum(0)):
        if count := counts[row, column]:
            yield (
                f'<rect x="{45 + column * step:.0f}" y="{floor - top * scale:.1f}" '
                f'width="{step - 2:.0f}" height="{count * scale:.1f}" '
                f'fill="{list(_VERDICTS.values())[row][0]}"><title>{count}</title></rect>'
            )
    yield f'<text x="40" y="28" text-anchor="end">{tallest}</text>'
    for tick in (0, 0.25, 0.5, 0.75, 1):
        x = 45 + tick * _BINS * step
        yield f'<text x="{x:.0f}" y="{floor + 18}" text-anchor="middle">{tick}</text>'


def _section(place: int, proposal: Proposal, lang: str, pipeline: str) -> str:
    cluster = proposal.cluster
    items = "".join(
        f"<li>{escape(member.sentence[: member.start])}<mark>{escape(member.trigger)}</mark>"
        f"{escape(member.sentence[member.end :])}"
        for member in cluster.members
    )
    counts = Counter(member.trigger.lower() for member in cluster.members)
    words = ", ".join(f"“{word}” ({counts[word]})" for word in cluster.triggers)
    # A package can't be written to, so what it learns goes into a new folder.
    output = pipeline if Path(pipeline).is_dir() else "pipeline"
    teach = ["spacy", "icd", "teach", pipeline, str(proposal.file), "--output", output]
    rename = [*teach[:3], output, "--relabel", f"{proposal.name}=YourName", *teach[-2:]]
    return f"""<section id="cluster-{place + 1}" style="border-color:{_colour(place)}">
<h2>{place + 1}. {escape(proposal.name)}</h2>
<p>{cluster.size:,} texts whose event is most often told by {escape(words)}.
They are about: {escape(", ".join(cluster.keywords))}.
<small>Cohesion {cluster.cohesion:.2f}, where 1 is for texts that are all alike.</small></p>
<ol lang="{escape(lang)}" tabindex="0">{items}</ol>
<p>To teach these texts as a type, delete any that don't belong from
<a href="{escape(proposal.file.name)}">{escape(proposal.file.name)}</a>, which has them in this
order. Then run:</p><pre>{escape(shlex.join(teach))}</pre>
<p>The type is then called “{escape(proposal.name)}”. To give it your own name:</p>
<pre>{escape(shlex.join(rename))}</pre></section>"""
