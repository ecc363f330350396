"""One self-contained page: a map of the clusters, the scores, and each cluster's description."""

from collections.abc import Iterator
from html import escape

import numpy as np
from sklearn.manifold import TSNE

from .clusters import N_TYPICAL, Cluster
from .search import Discovery

_VERDICTS = {"known": "#2e8b57", "no_event": "#9aa0a6", "deferred": "#e0a100", "novel": "#c2185b"}
_WIDTH, _HEIGHT, _BINS = 520, 340, 25
_STYLE = """
body{font:16px/1.55 system-ui,sans-serif;color:#1c1e21}
body{max-width:70rem;margin:2rem auto;padding:0 1rem}
.figures{display:flex;flex-wrap:wrap;gap:1.5rem}figure{flex:1 1 24rem;margin:0}
svg{width:100%;border:1px solid #ddd;border-radius:8px}svg text{font-size:12px}
section{border-left:6px solid;padding:.1rem 1rem;margin:1.5rem 0;overflow-wrap:anywhere}
h2{margin:.3rem 0}p{margin:.3rem 0}small,figcaption{color:#5f6368;font-weight:400}
mark{background:#ffe58a;padding:0 .15em;border-radius:3px}li{margin:.3rem 0}
"""
_GUIDE = """
<p>A text is <b>known</b> if it has an event of a type that the pipeline was taught, <b>novel</b> if
it has one of another type, <b>deferred</b> if that is too close to call, and <b>no_event</b> if
nothing happens in it. Each cluster below is a group of novel texts with like triggers, the words
that name the event. It may be a new type. Cohesion, up to 1, says how alike its texts are.</p>
<p>To teach a cluster, open its file in this folder. Replace the type's name with your own, delete
the lines that don't belong, and run the cluster's command with your pipeline's folder.</p>
"""


def report_page(discovery: Discovery, lang: str) -> str:
    summary, *_ = str(discovery).splitlines()
    legend = " ".join(
        f'<span style="color:{hue}">■</span>&nbsp;{n}' for n, hue in _VERDICTS.items()
    )
    figures = [
        (_map(discovery), "Novel texts by their event. Grey ones are in no cluster."),
        (_histogram(discovery), f"Texts by novelty score: {legend}"),
    ]
    parts = [
        f'<!doctype html><html lang="{escape(lang)}"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width,initial-scale=1">',
        f"<title>New event types</title><style>{_STYLE}</style><h1>New event types</h1>",
        f"<p>{escape(summary)} {escape(discovery.problem or '')}</p>",
        _GUIDE,
        '<div class="figures">',
        *(
            f'<figure><svg role="img" viewBox="0 0 {_WIDTH} {_HEIGHT}">{shapes}</svg>'
            f"<figcaption>{caption}</figcaption></figure>"
            for marks, caption in figures
            if (shapes := "".join(marks))
        ),
        "</div>",
        *map(_section, range(len(discovery)), discovery, strict=False),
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
                f'fill="{list(_VERDICTS.values())[row]}"><title>{count}</title></rect>'
            )
    yield f'<text x="40" y="28" text-anchor="end">{tallest}</text>'
    for tick in (0, 0.25, 0.5, 0.75, 1):
        x = 45 + tick * _BINS * step
        yield f'<text x="{x:.0f}" y="{floor + 18}" text-anchor="middle">{tick}</text>'


def _section(place: int, cluster: Cluster) -> str:
    items = [
        f"<li>{escape(member.sentence[: member.start])}<mark>{escape(member.trigger)}</mark>"
        f"{escape(member.sentence[member.end :])}"
        for member in cluster.members
    ]
    typical, rest = items[:N_TYPICAL], items[N_TYPICAL:]
    more = f"<details><summary>{len(rest)} more</summary><ul>{''.join(rest)}</ul></details>"
    return (
        f'<section id="cluster-{place + 1}" style="border-color:{_colour(place)}">'
        f"<h2>{place + 1}. {escape(', '.join(cluster.triggers))} "
        f"<small>{cluster.size} texts, cohesion {cluster.cohesion:.2f}</small></h2>"
        f"<p>Keywords: {escape(', '.join(cluster.keywords))}</p><ul>{''.join(typical)}</ul>"
        f"{more if rest else ''}"
        f"<p><code>spacy icd teach PIPELINE cluster-{place + 1}.jsonl --output PIPELINE</code></p>"
        "</section>"
    )
