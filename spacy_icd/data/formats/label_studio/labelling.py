"""What a project's labelling config says: which text is labelled, and which controls are events."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple, Self
from xml.etree import ElementTree

from ...records import STATUSES, Refusal
from ..files import objects_in

# Controls with these names need no choosing. The tasks that we write use the first of each.
TYPES, ARGUMENTS, STATUS = "types", "arguments", "status"
_EVENT_NAMES = ("events", "event", "triggers", "trigger")
_ARGUMENT_NAMES = (ARGUMENTS, "argument", "roles", "role")
_VARIABLE = re.compile(r"\$([\w\[\].]+)")
# Label Studio gives this key to the lines of a plain text file.
UNNAMED = "$undefined$"
AS_ADDRESS = (
    'the task has the address of its text (valueType="url") and not the text. Import the texts '
    'themselves, and use <Text value="$text"/>.'
)


class Control(NamedTuple):
    """A <Labels>, a <Choices> or the like."""

    name: str
    kind: str
    to_name: str
    labels: tuple[str, ...] = ()
    # As "$types", if each task brings labels of its own.
    dynamic: str = ""
    per_region: bool = False
    is_multiple: bool = True

    def labels_for(self, data: Mapping[str, Any]) -> list[str]:
        given = objects_in(lookup(data, self.dynamic[1:])) if self.dynamic else []
        return [*self.labels, *filter(None, map(_stored_name, given))]


class Labelling(NamedTuple):
    """The part that each control plays."""

    triggers: tuple[Control, ...] = (Control("label", "labels", "text"),)
    types: tuple[Control, ...] = (Control(TYPES, "choices", "text"),)
    arguments: Control | None = Control(ARGUMENTS, "labels", "text")
    status: Control | None = Control(STATUS, "choices", "text", STATUSES, per_region=True)
    # The labels that are events, where the user named labels and not controls.
    only: frozenset[str] = frozenset()
    # Whether the triggers' control surely has no entities among its labels.
    is_certain: bool = True
    # The value of the <Text>.
    template: str = "$text"

    @classmethod
    def parse(cls, config: Any, chosen: Collection[str] = ()) -> Self:
        """From a config's XML. `chosen` are the user's controls or labels for events."""
        try:
            root = ElementTree.fromstring(config)
        except (ElementTree.ParseError, TypeError) as error:
            raise Refusal(f"the labelling config is no XML ({error}). Copy it whole.") from None
        # Label Studio reads the names of tags and attributes in any letter case.
        tags = [(tag, {k.lower(): v for k, v in tag.items()}) for tag in root.iter()]
        texts = {given.get("name"): given for tag, given in tags if tag.tag.lower() == "text"}
        controls = [
            control
            for tag, given in tags
            if (control := _control(tag, given)).to_name in texts and is_labelling(control.kind)
        ]
        if not controls:
            raise Refusal(
                "the labelling config has no <Labels> or <Choices> on a <Text>. Add them."
            )
        labelling = cls.of(controls, chosen)
        if not labelling.controls:
            raise Refusal("the labelling config has no control for events. Add <Labels>.")
        text = texts[labelling.to_name]
        if text.get("valuetype", "").lower() == "url":
            raise Refusal(AS_ADDRESS)
        return labelling._replace(template=text.get("value", ""))

    @classmethod
    def of(cls, controls: Sequence[Control], chosen: Collection[str] = ()) -> Self:
        """Give each control its part, or refuse where more than one could be the events."""
        status = next((c for c in controls if c.per_region and _is_status(c)), None)
        arguments = next((c for c in controls if c.name.lower() in _ARGUMENT_NAMES), None)
        candidates = [c for c in controls if not c.per_region and c is not arguments]
        only = frozenset(chosen) - {control.name for control in controls}
        events = _chosen(candidates, chosen, only) if chosen else _evident(candidates)
        for control in events:
            if control.kind not in ("labels", "choices"):
                raise Refusal(
                    f"{control.kind!r} can't be read. Use <Labels> or <Choices> on <Text>."
                )
        if len({control.to_name for control in events}) > 1:
            raise Refusal("the events are in several texts. Name one control with --event-labels.")
        triggers = tuple(control for control in events if control.kind == "labels")
        types = tuple(control for control in events if control.kind == "choices")
        if only:
            only |= {name for c in events if c.name in chosen for name in c.labels}
        is_certain = bool(chosen) or sum(control.kind == "labels" for control in controls) > 1
        return cls(triggers, types, arguments, status, only, is_certain)

    @property
    def controls(self) -> tuple[Control, ...]:
        """Those whose labels are events."""
        return self.triggers + self.types

    @property
    def to_name(self) -> str:
        return self.controls[0].to_name if self.controls else "text"

    @property
    def text_key(self) -> str | None:
        """The text's key or path in a task's data, unless it is put together from several."""
        return found[1] if (found := _VARIABLE.fullmatch(self.template)) else None

    def text_of(self, data: Mapping[str, Any]) -> str:
        def value(variable: re.Match[str]) -> str:
            found = lookup(data, variable[1])
            found = data.get(UNNAMED) if found is None else found
            if not isinstance(found, str | int | float):
                raise Refusal(
                    f"there is no text under {variable[1]!r} (keys: {list(data)}). Add it."
                )
            return str(found)

        return _VARIABLE.sub(value, self.template)

    def is_event(self, label: Any) -> bool:
        return not self.only or str(label).strip() in self.only

    def offered(self, data: Mapping[str, Any]) -> list[str]:
        """The event types that a person could choose from in this task."""
        labels = {name for control in self.controls for name in control.labels_for(data)}
        return sorted(filter(self.is_event, labels))


def is_labelling(kind: str) -> bool:
    return kind.endswith(("labels", "choices", "taxonomy"))


def lookup(data: Mapping[str, Any], path: str) -> Any:
    """The value at a path such as "doc.parts[0]", or None."""

    def step(value: Any, key: str) -> Any:
        if isinstance(value, list) and key.isdecimal():
            return value[int(key)] if int(key) < len(value) else None
        return value.get(key) if isinstance(value, Mapping) else None

    return data[path] if path in data else reduce(step, re.findall(r"[^.\[\]]+", path), data)


def _control(tag: ElementTree.Element, given: Mapping[str, str]) -> Control:
    options = [child.attrib for child in tag.iter() if child.tag.lower() in ("label", "choice")]
    return Control(
        name=given.get("name", ""),
        kind=tag.tag.lower(),
        to_name=given.get("toname", "").split(",")[0].strip(),
        labels=tuple(filter(None, map(_stored_name, options))),
        dynamic=given["value"] if given.get("value", "").startswith("$") else "",
        per_region=given.get("perregion", "").lower() == "true",
        is_multiple=given.get("choice") == "multiple",
    )


def _stored_name(option: Mapping[str, Any]) -> str:
    """Results hold a label's alias, if it has one."""
    return str(option.get("alias") or option.get("value") or "").strip()


def _is_status(control: Control) -> bool:
    return bool(control.labels) and {name.lower() for name in control.labels} <= {*STATUSES}


def _chosen(
    controls: list[Control], chosen: Collection[str], labels: frozenset[str]
) -> list[Control]:
    events = [c for c in controls if c.name in chosen or labels.intersection(c.labels)]
    events = events or [control for control in controls if control.dynamic and labels]
    if not events:
        raise Refusal(
            f"--event-labels names none of {_listed(controls)}. Give a control's name, or labels."
        )
    return events


def _evident(controls: list[Control]) -> list[Control]:
    """The only candidate, or the one that its name gives away, with choices among its labels."""
    main = [c for c in controls if c.name.lower() in _EVENT_NAMES]
    main = main or [c for c in controls if c.kind != "choices"] or controls
    labels = {name for control in main[:1] for name in control.labels}
    events = main[:1] + [
        control
        for control in controls
        if control.kind == "choices"
        and control not in main[:1]
        and (control.name == TYPES or (control.labels and labels.issuperset(control.labels)))
    ]
    is_named = len(main) == 1 and main[0].name.lower() in _EVENT_NAMES
    if len(events) < len(controls) and not is_named:
        raise Refusal(
            f"the events could be {_listed(controls)}. Name their control with --event-labels."
        )
    return events


def _listed(controls: list[Control]) -> str:
    shown = (f"{c.name!r} ({', '.join(c.labels[:4]) or c.dynamic})" for c in controls)
    return " or ".join(shown) or "the controls"
