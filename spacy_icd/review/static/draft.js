// One text's decision while it is being made. A group is one potential event.

export const same = (a, b) => a.start === b.start && a.end === b.end && a.type === b.type;
const overlap = (a, b) => a.start < b.end && b.start < a.end;
const place = ({ type, start, end }) => ({ type, start, end });
const distinct = (events) => events.filter((one, i) => events.findIndex((other) => same(one, other)) === i);

export const spanOf = (group) => group.chosen[0] ?? group.candidates[0];

export class Draft {
  constructor(item) {
    this.item = item;
    this.active = 0;
    this.earlier = [];
    this.groups = item.suggestions.map((candidates) => ({ candidates: [...candidates], chosen: [] }));
    const groupFor = (event) => {
      const group = this.groups.find((one) => one.candidates.length && overlap(spanOf(one), event));
      return group ?? this.groups[this.groups.push({ candidates: [], chosen: [] }) - 1];
    };
    for (const event of (item.review ?? item).events ?? []) {
      if (event.start !== undefined) this.choose(groupFor(event), event, true);
    }
    for (const event of item.review?.rejected ?? []) {
      const group = groupFor(event);
      if (group.chosen.length) continue;
      group.candidates = distinct([event, ...group.candidates]);
      group.isRejected = true;
    }
    this.sort();
  }

  get group() {
    return this.groups[this.active];
  }

  remember() {
    this.earlier.push(structuredClone([this.groups, this.active]));
  }

  undo() {
    [this.groups, this.active] = this.earlier.pop();
  }

  choose(group, event, besideOthers = false) {
    if (!group.candidates.some((one) => same(one, event))) group.candidates.push(event);
    group.chosen = distinct([...(besideOthers ? group.chosen : []), event]);
    group.isRejected = false;
  }

  reject(group) {
    Object.assign(group, { chosen: [], isRejected: true });
  }

  move(step) {
    this.active = Math.max(0, Math.min(this.groups.length - 1, this.active + step));
  }

  // The group whose boundary a selection moves, if it isn't a new trigger.
  under(span) {
    const groups = [this.group, ...this.groups].filter((one) => one && overlap(spanOf(one), span));
    return groups.find((one) => one.chosen.length) ?? groups[0];
  }

  mark(span, types) {
    const group = this.under(span) ?? this.groups[this.groups.push({ candidates: [], chosen: [] }) - 1];
    types.forEach((type, i) => this.choose(group, { ...span, type }, i > 0));
    this.sort();
    this.active = this.groups.indexOf(group);
  }

  acceptAll() {
    for (const group of this.groups) {
      if (!group.chosen.length && !group.isRejected) this.choose(group, group.candidates[0]);
    }
  }

  sort() {
    this.groups.sort((a, b) => spanOf(a).start - spanOf(b).start);
  }

  decision() {
    const events = distinct(this.groups.flatMap((group) => group.chosen)).map(place);
    // What the pipeline had accepted, and the reviewer changed, is turned down too.
    const turnedDown = [
      ...this.groups.filter((group) => group.isRejected).map((group) => group.candidates[0]),
      ...(this.item.review ? this.item.review.rejected ?? [] : this.item.events),
    ];
    return {
      events,
      rejected: distinct(turnedDown).filter((one) => !events.some((event) => same(one, event))).map(place),
      checked_types: this.item.types,
      first: this.item.suggestions.map(([first]) => place(first)),
    };
  }
}
