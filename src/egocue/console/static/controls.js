// When to speak, forgetting by time or words, and what leaves the machine.

import { call, request } from "./api.js";
import { $, el, on, showList } from "./dom.js";
import { forget } from "./forget.js";

let shown = null;

export function follow({ controls, outlets }) {
  showList($("#outlets"), outlets, (outlet) => el("li", {}, outlet));
  if (JSON.stringify(controls) !== JSON.stringify(shown)) show(controls);
}

function show(controls) {
  shown = controls;
  $(`#talkativeness [value="${controls.talkativeness}"]`).checked = true;
  $("#only-asked").checked = controls.only_when_asked;
  $("#quiet-on").checked = Boolean(controls.quiet_hours);
  if (!controls.quiet_hours) return;
  controls.quiet_hours.split("-").forEach((time, end) => {
    const field = $(end ? "#quiet-to" : "#quiet-from");
    if (field !== document.activeElement) field.value = time;
  });
}

async function change(changes) {
  try {
    await call("PATCH", "/controls", changes);
  } catch (error) {
    if (shown) show(shown);
    throw error;
  }
}

on("#talkativeness", "change", ({ target }) => change({ talkativeness: target.value }));
on("#quiet", "change", ({ target }) => {
  if (target.id === "only-asked") return change({ only_when_asked: target.checked });
  const hours = [$("#quiet-from").value, $("#quiet-to").value];
  if (!$("#quiet-on").checked) return change({ quiet_hours: "" });
  return hours.every(Boolean) && change({ quiet_hours: hours.join("-") });
});
on("#forget", "submit", async (_, form) => {
  const [when, search] = [form.when.value.trim() || null, form.search.value.trim() || null];
  if (!when && !search) throw new Error("Give a time, words, or both.");
  await forget({ when, search });
  form.reset();
});
on("#export", "click", async () => {
  const href = URL.createObjectURL(await (await request("GET", "/export")).blob());
  el("a", { href, download: "egocue.jsonl" }).click();
  setTimeout(URL.revokeObjectURL, 60000, href);
});
