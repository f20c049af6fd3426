// Shows what would be erased, and erases it once the wearer has confirmed.

import { call } from "./api.js";
import { $, clock, el, toast } from "./dom.js";

const dialog = $("dialog");
const entries = (count) => `${count} ${count === 1 ? "entry" : "entries"}`;

export async function forget(selection) {
  const found = await call("POST", "/forget", selection);
  const takesHints = found.since && !selection.search;
  if (!found.count && !takesHints) return toast("No entry has all those words.");
  const during = found.since ? ["From ", clock(found.since), " to ", clock(found.until), ". "] : [];
  $("#doom").textContent = `Forget ${entries(found.count)}?`;
  $("dialog p").replaceChildren(
    ...during,
    `Their cues, reminders and hints go too${takesHints ? ", as do all hints of that time" : ""}. `,
    "What they ended or cancelled holds again. It cannot be undone.",
  );
  $("dialog ul").replaceChildren(...found.entries.map(({ time, text }) => el("li", {}, clock(time), el("p", {}, text))));
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  $("dialog ul").replaceChildren();
  if (dialog.returnValue !== "erase") return;
  // The times that were shown, since "the last ten minutes" has moved on.
  const { count } = await call("POST", "/forget", { ...selection, when: null, since: found.since, until: found.until, confirm: true });
  toast(`Erased ${entries(count)}.`);
}

for (const button of dialog.querySelectorAll("button")) button.onclick = () => dialog.close(button.value);
