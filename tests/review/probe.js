// Runs before the page's own scripts: a network that can fail, and a reading of what is on screen.

const probe = (window.probe = {
  // For requests that match `pattern`: "cut" before they are sent, "lost" after, or "held" until `release`.
  fault: null,
  pattern: "",
  held: [],
  pending: 0,
  release() {
    probe.fault = null;
    for (const go of probe.held.splice(0)) go();
  },
  // Each decision or undo that the page sends, with what was on screen. It outlives a reload.
  takeWrites() {
    const writes = JSON.parse(sessionStorage.getItem("writes") ?? "[]");
    sessionStorage.removeItem("writes");
    return writes;
  },
});

const realFetch = fetch;
window.fetch = async (url, options) => {
  const call = `${options.method ?? "GET"} ${url.pathname}`, isPoll = call.endsWith("/status");
  const fault = new RegExp(probe.pattern).test(call) && probe.fault;
  if (/^PUT|restore$/.test(call)) {
    const write = { call, key: options.headers["Idempotency-Key"], body: JSON.parse(options.body), shown: probe.shown() };
    sessionStorage.setItem("writes", JSON.stringify([...probe.takeWrites(), write]));
  }
  if (fault === "cut") throw new TypeError("cut");
  if (fault === "held") await new Promise((go) => probe.held.push(go));
  probe.pending += !isPoll;
  try {
    const response = await realFetch(url, options), body = await response.text();
    if (fault === "lost") throw new TypeError("lost");
    return { ok: response.ok, status: response.status, text: async () => body };
  } finally {
    probe.pending -= !isPoll;
  }
};

probe.isSettled = () => !probe.pending && document.querySelector("main > :not([hidden])")
  && (probe.held.length > 0 || document.getElementById("review-view").ariaBusy !== "true");

probe.shown = () => {
  const container = document.getElementById("text"), all = (selector, root = document) => [...root.querySelectorAll(selector)];
  if (document.getElementById("work").hidden) return null;
  const offsetOf = (node) => {
    const before = new Range();
    before.setStart(container, 0);
    before.setEndBefore(node);
    return [...before.toString()].length;
  };
  const cards = all("#cards > .accepted").map((card) => {
    const head = card.querySelector(".summary .line, [name^=candidate][aria-pressed=true]");
    const tag = all(".tag.accepted").find((own) => own.dataset.card === card.dataset.card);
    return {
      type: head.querySelector(".chip").textContent,
      trigger: head.querySelector(".trigger").textContent,
      end: tag?.dataset.label === head.querySelector(".chip").textContent ? offsetOf(tag) : null,
      status: card.querySelector(".badge, .statuses [aria-pressed=true]")?.lastChild.textContent ?? null,
      arguments: all(".argument", card).map((own) => [own.closest(".role")?.dataset.role ?? own.firstChild.textContent, own.querySelector("span").textContent]).sort(),
    };
  });
  const highlighted = all("#text mark.accepted").flatMap((mark) => [...mark.textContent].map((_, i) => offsetOf(mark) + i));
  return { text: container.textContent, events: cards, highlighted, tags: all(".tag.accepted").length };
};

probe.select = (words) => {
  const container = document.getElementById("text"), walker = document.createTreeWalker(container, NodeFilter.SHOW_TEXT), places = [];
  while (walker.nextNode()) for (let i = 0; i < walker.currentNode.length; i++) places.push([walker.currentNode, i]);
  const start = container.textContent.indexOf(words), [node, last] = places[start + words.length - 1];
  getSelection().setBaseAndExtent(...places[start], node, last + 1);
  container.dispatchEvent(new MouseEvent("mouseup", { bubbles: true }));
};
