import pytest

from benchmarks.incidents import incidents, parse

TEXTS = {
    "en": [
        "Acme [laid off|Layoff 1] 200. The [layoffs|Layoff 1] hurt. It [hired|Hire 2] Kim.",
        "Acme [laid off|Layoff 1] 200, may [lay off|Layoff 2] more and denied [cuts|Layoff 3].",
        "Acme [cut|Layoff 1|n=clerks] clerks. The [cuts|Layoff 1|n=haste] came in haste.",
        "A bomb [exploded|Blast 1]. Another [blast|Blast 2] followed.",
        "Acme Corp [hired|Hire 1|who=Acme Corp] Kim. Borg Corp [hired|Hire 2|who=Borg Corp] Lee. "
        "Acme praised its [hire|Hire 1|who=Acme].",
        "Acme [cut|Layoff 1|who=Acme|n=200] 200. The carmaker [fired|Layoff 1|who=The carmaker] "
        "them. It [cut|Layoff 2|who=It|n=90] 90 in 2020.",
    ],
    "zh": [
        "华远科技[裁员|裁员 1|谁=华远科技]。博格科技[裁员|裁员 2|谁=博格科技]。"
        "华远的[裁员|裁员 1|谁=华远]规模更大。",
        "工厂发生[爆炸|爆炸 1]。此次[爆炸|爆炸 1]震碎了玻璃。随后又发生一起[爆炸|爆炸 2]。",
    ],
}


@pytest.mark.parametrize("lang", TEXTS)
def test_mentions_share_an_incident_unless_something_sets_them_apart(blank, lang):
    nlp, records = blank(lang, ["event_status"]), list(map(parse, TEXTS[lang]))
    expected = [[event["incident"] for event in record["events"]] for record in records]
    assert [incidents(nlp, record, with_arguments=True) for record in records] == expected
