// Hints and those held back, each with its why.

import { get } from "./api.js";
import { $, clock, el, entryLink, on, showList } from "./dom.js";
import { reactions } from "./hint.js";

const PAGE = 30;
const OUTCOMES = { delivered: "given", held: "held back", proposed: "not received", failed: "failed" };

const opened = new Set();
let pages = 1;

export async function refresh() {
  const moments = [];
  let last = [];
  for (let number = 0; number < pages && (!number || last.length >= PAGE); number++) {
    const before = number ? { before: moments.at(-1).time } : {};
    moments.push(...(last = await get("/timeline", { limit: PAGE, held: $("#with-held").checked, ...before })));
  }
  $("#older").hidden = last.length < PAGE;
  showList($("#moments"), moments, inFull);
}

export function outline(moment) {
  return el(
    "li",
    { class: moment.outcome },
    clock(moment.time),
    el("span", { class: "tag" }, OUTCOMES[moment.outcome]),
    el("p", { class: "brief" }, moment.text),
    moment.outcome === "held" && el("p", { class: "dim" }, moment.why[0].replace(/^Held back: |, as (said of )?h-\w+$/g, "")),
  );
}

function inFull(moment) {
  const cited = ({ id, time, text }) => el("p", {}, clock(time), " ", el("a", { href: entryLink(id) }, text));
  const ontoggle = (_, { open }) => (open ? opened.add(moment.id) : opened.delete(moment.id));
  const node = outline(moment);
  node.append(
    el(
      "details",
      { open: opened.has(moment.id), ontoggle },
      el("summary", { "data-key": moment.id }, "Why"),
      el("div", { class: "why" }, moment.why.map((step) => el("p", {}, step)), moment.evidence.map(cited)),
    ),
    moment.takes_feedback ? reactions(moment.id, moment.feedback) : "",
  );
  return node;
}

on("#with-held", "change", refresh);
on("#older", "click", () => {
  pages += 1;
  return refresh();
});
