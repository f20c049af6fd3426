// Draws an entry in the middle, what it is linked to around it, and their links further out.

import { entryLink, svg } from "./dom.js";

const [WIDTH, MARGIN] = [460, 32];
const RINGS = [[0, 0], [85, 80], [165, 155]]; // Half the width and height of each.
const LABEL_CHARS = 18;
const PLAIN = ["mentions", "about"];
const BACKWARDS = { supersedes: "superseded by", repeats: "repeated by", enables: "enabled by" };

export function graph(entry, search) {
  const below = ({ kind, id }) => entry.links.filter((link) => link.near_kind === kind && link.near === id);
  const centre = { kind: "entry", id: entry.id, text: entry.text };
  const leaves = (node) => below(node).reduce((sum, link) => sum + leaves(link), 0) || 1;
  const [lines, nodes, heights] = [[], [], []];

  /** Each node has a share of the circle that fits the leaves below it. */
  function place(node, depth, start, share, from) {
    const angle = 2 * Math.PI * (start + share / 2);
    // An entry needs room for its words, and for those on its edge.
    const [across, up] = RINGS[depth && node.kind === "entry" && !below(node).length ? 2 : depth];
    const [x, y] = [across * Math.sin(angle), -up * Math.cos(angle)];
    heights.push(y);
    if (from) lines.push(...edge(node, from, { x, y }));
    nodes.push(dot(node, x, y, node === centre, search));
    for (const link of below(node)) {
      const own = (share * leaves(link)) / leaves(node);
      place(link, depth + 1, start, own, { x, y });
      start += own;
    }
  }

  place(centre, 0, 0.1, 1, null);
  const [top, bottom] = [Math.min(...heights) - MARGIN / 2, Math.max(...heights) + MARGIN];
  const viewBox = [-WIDTH / 2, top, WIDTH, bottom - top].join(" ");
  return svg("svg", { class: "graph", viewBox, role: "group", "aria-label": "Linked things and entries" }, lines, nodes);
}

function edge({ relation, forward }, from, to) {
  const middle = { class: "relation", x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
  return [
    svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }),
    !PLAIN.includes(relation) && svg("text", middle, forward ? relation : (BACKWARDS[relation] ?? relation)),
  ];
}

function dot({ kind, id, text }, x, y, isCentre, search) {
  const letters = [...text];
  const label = letters.length > LABEL_CHARS ? `${letters.slice(0, LABEL_CHARS - 1).join("")}…` : text;
  const parts = [svg("title", {}, text), svg("circle", { cx: x, cy: y, r: 10 }), svg("text", { x, y: y + 24 }, label)];
  if (isCentre) return svg("g", { class: "centre" }, parts.slice(0, 2));
  if (kind === "entry") return svg("a", { href: entryLink(id), "aria-label": text }, parts);
  const onclick = (event) => {
    event.preventDefault();
    return search(text);
  };
  return svg("a", { href: "#memory", class: "entity", "aria-label": `Search for ${text}`, onclick }, parts);
}
