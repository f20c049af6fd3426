// Searching the memory, and one entry with its corrections and links.

import { call, get } from "./api.js";
import { $, clock, el, entryLink, on, showList, toast } from "./dom.js";
import { forget } from "./forget.js";
import { graph } from "./graph.js";

const SOURCES = { history: "from a history", told: "you said", seen: "seen", procedure: "a procedure", journal: "journal" };
const KINDS = { state: "A fact", ending: "An ending", change: "A change", dormant: "About someone or somewhere else" };
const SHELF_LENGTH = 200;

let shelf = "latest";
let query = "";
let openId = null;
let listings = 0;

export async function open(id) {
  openId = id;
  await Promise.all([showEntry(), (!id || !$("#entries").children.length) && list()]);
  if (!id) return;
  $("#entry").focus({ preventScroll: true });
  $("#entry").scrollIntoView();
}

export const reload = () => Promise.all([list(), showEntry()]);

async function list() {
  const listing = ++listings;
  const entries = await (query ? get("/recall", { query, k: 20 }) : get("/entries", { show: shelf, limit: SHELF_LENGTH }));
  if (listing !== listings) return;
  for (const button of $("#shelves").children) button.ariaPressed = String(!query && button.value === shelf);
  showList($("#entries"), entries, (entry) =>
    el("li", {}, el("a", { href: entryLink(entry.id) }, heading(entry), el("p", { class: "brief" }, entry.text))),
  );
  markOpen();
}

const heading = ({ time, source, superseded_by: later }) => [
  clock(time),
  el("span", { class: "tag" }, SOURCES[source]),
  later && el("span", { class: "tag" }, "superseded"),
];

function markOpen() {
  for (const link of document.querySelectorAll("#entries a")) {
    link.ariaCurrent = openId && link.getAttribute("href") === entryLink(openId) ? "true" : null;
  }
}

async function showEntry() {
  const id = openId;
  const path = `/entries/${encodeURIComponent(id)}`;
  const entry = id && (await get(path).catch((error) => (error.status === 404 ? null : Promise.reject(error))));
  if (id !== openId) return;
  const hadFocus = $("#entry").contains(document.activeElement);
  $("#entry").hidden = !entry;
  $("#entry").replaceChildren(entry ? inFull(entry, path) : "");
  if (hadFocus) $(entry ? "#entry" : "#page-memory").focus({ preventScroll: true });
  markOpen();
}

function inFull(entry, path) {
  const correct = async (change) => {
    toast((await call("PATCH", path, change)).summary);
    await reload();
  };
  const isOwn = ["history", "told"].includes(entry.source);
  const notes = entry.notes.length || !isOwn ? entry.notes : [{ triggers: [] }];
  return el(
    "div",
    {},
    heading(entry),
    el(
      "form",
      { onsubmit: (_, { text }) => correct({ text: text.value }) },
      el("label", {}, "Its words", el("textarea", { name: "text", required: true, spellcheck: "false" }, entry.text)),
      el(
        "div",
        { class: "row spread" },
        el("button", {}, "Correct the words"),
        el("button", { type: "button", class: "bad", onclick: () => forget({ ids: [entry.id] }) }, "Forget"),
      ),
    ),
    notes.map((note) => cue(note, notes.length > 1, correct)),
    entry.links.length > 0 && [el("h3", {}, "Linked"), graph(entry, search)],
  );
}

function cue(note, isOneOfMany, correct) {
  const onsubmit = (_, { triggers }) =>
    correct({ note: note.id, triggers: triggers.value.split(",").map((each) => each.trim()).filter(Boolean) });
  const value = note.is_cue ? note.triggers.join(", ") : "";
  const field = { name: "triggers", value, placeholder: "nothing", autocomplete: "off", spellcheck: "false" };
  return el(
    "form",
    { onsubmit },
    el("h3", {}, KINDS[note.kind] ?? (note.is_cue ? "A cue" : "No cue")),
    isOneOfMany && el("p", {}, note.text),
    note.superseded_by && el("p", {}, el("a", { href: entryLink(note.superseded_by) }, "A later entry"), " has ended it."),
    el("label", {}, "Bring it up on seeing", el("input", field)),
    el("div", { class: "row" }, el("button", {}, "Set the cue"), el("span", { class: "dim" }, "Separate several with commas.")),
  );
}

function search(words) {
  $("#search").query.value = query = words.trim();
  return list();
}

on("#search", "submit", (_, form) => search(form.query.value));
for (const { value } of $("#shelves").children) {
  on(`#shelves [value="${value}"]`, "click", () => {
    shelf = value;
    return search("");
  });
}
