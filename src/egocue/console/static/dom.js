// Builds the page from nodes and never from markup, so that stored text stays text.

export const $ = (selector) => document.querySelector(selector);

const TOAST_MS = 7000;
let toastTimer;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), guarded(value));
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const on = (selector, type, handler) => $(selector).addEventListener(type, guarded(handler));

/** Shows that the handler is at work, takes no second click meanwhile, and tells of its error. */
function guarded(handler) {
  return async (event) => {
    const node = event.currentTarget;
    if (event.type === "submit") event.preventDefault();
    if (node.ariaBusy === "true" && event.type !== "change") return;
    node.ariaBusy = "true";
    try {
      await handler(event, node);
    } catch (error) {
      toast(error.message);
    } finally {
      node.ariaBusy = null;
    }
  };
}

export function toast(text) {
  $("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), TOAST_MS);
}

/** Text that is set again is read out again. */
export function setText(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

/** Items that have not changed keep their nodes, and with them the focus and what has been typed. */
export function showList(list, items, make) {
  list.dataset.loaded = "";
  const focused = list.contains(document.activeElement) && document.activeElement.dataset.key;
  const known = new Map([...list.children].map((node) => [node.shows, node]));
  const nodes = items.map((item) => {
    const shows = JSON.stringify(item);
    return known.get(shows) ?? Object.assign(make(item), { shows });
  });
  for (const node of [...list.children]) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, place) => list.children[place] === node || list.insertBefore(node, list.children[place] ?? null));
  if (focused) list.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus();
}

/** The wearer's local time, whatever the browser's zone. */
export const clock = (time) => el("time", { datetime: time }, time.slice(0, 16).replace("T", " "));
export const entryLink = (id) => `#memory/${encodeURIComponent(id)}`;
