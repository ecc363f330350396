"""Label Studio's exports, with and without their labelling config."""

import pytest

TEXT = "Acme fired Lee."
FIRED = {"type": "Dismiss", "start": 5, "end": 10, "trigger": "fired"}


def span(control, label, words, id=None):
    start = TEXT.index(words)
    value = {"start": start, "end": start + len(words), "text": words, "labels": [label]}
    return {"id": id, "from_name": control, "to_name": "text", "type": "labels", "value": value}


def choice(control, name, region=None):
    value = {"choices": [name]} | ({"start": 5, "end": 10} if region else {})
    return {
        "id": region,
        "from_name": control,
        "to_name": "text",
        "type": "choices",
        "value": value,
    }


def task(*result, **data):
    return {"data": data or {"text": TEXT}, "annotations": [{"result": list(result)}]}


@pytest.fixture
def config(save):
    return lambda controls, text='value="$text"': save(
        f'<View>{controls}<Text name="text" {text}/></View>', name="config.xml"
    )


DISMISS = span("kind", "Dismiss", "fired", "a")
LABELS = '<Labels name="kind" toName="text"><Label value="Sack" alias="Dismiss"/></Labels>'


@pytest.mark.parametrize("other", [span("ner", "ORG", "Acme"), choice("mood", "Positive")])
def test_the_user_chooses_among_controls(other, read, caplog):
    tasks = [task(other), task(other, DISMISS)]
    with pytest.raises(ValueError, match=r"could be .* or 'kind' \(Dismiss\).*--event-labels"):
        read(tasks)
    for chosen in ("kind", "Dismiss"):
        assert [r["events"] for r in read(tasks, event_labels=[chosen])] == [[], [FIRED]]
    assert "Left out" in caplog.text
    with pytest.raises(ValueError, match="names none of"):
        read(tasks, event_labels=["knid"])


def test_the_text_is_the_field_that_has_the_spans_words(read):
    data = {"title": "A day at the works", "doc": {"body": TEXT}}
    found = read([task(**data), task(DISMISS, **data)])
    assert [(record.text, record["events"]) for record in found] == [(TEXT, []), (TEXT, [FIRED])]


def test_a_config_gives_the_text_and_the_checked_types(read, config):
    dynamic = LABELS.replace(">", ' value="$kinds">', 1)
    data = {"title": TEXT, "doc": {"body": 2024}, "kinds": [{"value": "Hire"}]}
    (found,) = read(task(**data), label_config=config(dynamic, 'value="$doc.body"'))
    assert (found.text, found["checked_types"]) == ("2024", ["Dismiss", "Hire"])


@pytest.mark.parametrize("address", ["/data/upload/3/report.txt", "https://example.com/news/7"])
def test_an_address_is_not_taken_for_the_text(address, read, config):
    item = DISMISS | {"value": {"start": 5, "end": 10, "labels": ["Dismiss"]}}
    for options in ({}, {"label_config": config(LABELS, 'value="$text" valueType="url"')}):
        with pytest.raises(ValueError, match=r"address of its text.*Import the texts"):
            read(task(item, text=address), **options)


def test_relations_give_arguments_and_a_spans_choice_its_status(read):
    links = [{"type": "relation", "from_id": "a", "to_id": "b", "labels": ["employer"]}]
    links += [{"type": "relation", "from_id": "c", "to_id": "a"}]
    arguments = [
        {"role": "employer", "start": 0, "end": 4, "text": "Acme"},
        {"role": "person", "start": 11, "end": 14, "text": "Lee"},
    ]

    def annotated(control):
        fillers = [span(control, "ORG", "Acme", "b"), span(control, "person", "Lee", "c")]
        return task(DISMISS, choice("happened", "Negated", "a"), *fillers, *links)

    expected = [FIRED | {"arguments": arguments, "status": "negated"}]
    assert read(annotated("arguments"))[0]["events"] == expected
    assert read(annotated("kind"), event_labels=["Dismiss"])[0]["events"] == expected
    with pytest.raises(ValueError, match="spans are linked"):
        read(annotated("kind"))


def test_other_kinds_of_control_are_refused(read):
    with pytest.raises(ValueError, match="'hypertextlabels' can't be read"):
        read(task(DISMISS | {"type": "hypertextlabels"}))
