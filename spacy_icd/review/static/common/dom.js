// Building elements. Users' text only ever goes in as text.

export const $ = (id) => document.getElementById(id);

// Children may be nested lists, and those that are false or null are left out.
export function element(tag, { data = {}, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.dataset, data);
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return parent;
}

export const button = (label, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, label);

export const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

// Keep the children whose description is unchanged, and with them the focus and the selection.
export function redraw(parent, descriptions, draw) {
  const unused = Map.groupBy(parent.children, (child) => child.drawnFrom);
  const wanted = descriptions.map((description) => {
    const drawnFrom = JSON.stringify(description);
    return unused.get(drawnFrom)?.shift() ?? Object.assign(draw(description), { drawnFrom });
  });
  for (const child of [...unused.values()].flat()) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

// The first option stays, and so does the choice if it is still there.
export function fillOptions(select, names) {
  const [first, ...others] = select.options;
  if (JSON.stringify(others.map((option) => option.value)) === JSON.stringify(names)) return;
  const chosen = names.includes(select.value) ? select.value : first.value;
  fill(select, first, names.map((name) => new Option(name, name))).value = chosen;
}

// A form can't be sent again until it has its answer.
export function onSubmit(form, action) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await action(Object.fromEntries(new FormData(form)));
    } finally {
      form.ariaBusy = null;
    }
  };
  return form;
}

// While Chinese is being composed, the keys belong to the input method. Safari tells only by 229.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// The server counts code points, and JavaScript's strings count UTF-16 units.
export const letters = (text) => Array.from(text);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const randomId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");
