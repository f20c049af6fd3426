// Intents, to read, change and cancel.

import { call, get } from "./api.js";
import { $, clock, el, entryLink, on, showList, toast } from "./dom.js";

export async function refresh() {
  showList($("#intents"), (await get("/intents", { all: $("#all-intents").checked })).reverse(), inFull);
}

export function summary({ goal, condition, due, outcome }) {
  return [
    el("p", {}, goal, outcome && el("span", { class: "tag" }, outcome)),
    el("p", { class: "dim" }, condition || "no time or event is set", due && " · next ", due && clock(due)),
  ];
}

function inFull(intent) {
  const path = `/intents/${encodeURIComponent(intent.id)}`;
  const onsubmit = async (_, { goal, when }) => {
    const changes = { goal: goal.value === intent.goal ? null : goal.value, when: when.value.trim() || null };
    const edited = await call("PATCH", path, changes);
    toast(`Changed: ${edited.goal}, ${edited.condition}.`);
    await refresh();
  };
  const onclick = async () => {
    await call("POST", `${path}/cancel`);
    toast(`Cancelled: ${intent.goal}.`);
    await refresh();
    $("#page-reminders").focus();
  };
  const form = el(
    "form",
    { onsubmit },
    el("label", {}, "What ", el("input", { name: "goal", value: intent.goal, required: true, autocomplete: "off" })),
    el("label", {}, "When ", el("input", { name: "when", placeholder: "Friday at 9am", autocomplete: "off" })),
    el(
      "div",
      { class: "row" },
      el("button", { class: "main" }, "Save"),
      !intent.outcome && el("button", { type: "button", class: "bad", onclick }, "Cancel the reminder"),
      el("a", { href: entryLink(intent.evidence[0]) }, "Your words"),
    ),
  );
  return el("li", {}, summary(intent), el("details", {}, el("summary", { "data-key": intent.id }, "Change"), form));
}

on("#all-intents", "change", refresh);
