// Shows a hint, reads it aloud, and sends its receipt and the wearer's reaction.

import { call, get } from "./api.js";
import { $, el, on, toast } from "./dom.js";

const REACTIONS = { useful: "Useful", wrong: "Wrong", "not-now": "Not now", never: "Never" };
const SPEECH_MS = 25000; // Less than the server waits for a receipt.

const aloud = $("#aloud");
let said = null;
let shown = null;

/** Some browsers' voices send the text to their maker, so only one on this device will do. */
const voice = () => window.speechSynthesis?.getVoices().find((each) => each.localService && /^en/i.test(each.lang));

export const isAudible = () => aloud.checked && Boolean(voice());

export async function present(hint) {
  shown = hint;
  const buttons = hint.takes_feedback && reactions(hint.id);
  $("#hint").replaceChildren(el("div", { class: "card" }, el("p", {}, hint.text), buttons));
  if ($("#page-live").hidden) toast(hint.text);
  else $("#hint").scrollIntoView({ block: "nearest" });
  const isSeen = !document.hidden && !$("dialog").open;
  const heard = speak(hint.text);
  if (isSeen || (await heard)) await call("POST", "/receipts", { hint_id: hint.id }).catch(() => {});
}

export async function dropIfErased() {
  const hint = shown;
  const logged = hint && (await get("/timeline", { held: false }));
  if (!hint || hint !== shown || logged.some(({ id, text }) => id === hint.id && text === hint.text)) return;
  shown = null;
  $("#hint").replaceChildren();
  window.speechSynthesis?.cancel();
}

export function speak(text) {
  if (!isAudible()) return false;
  return new Promise((resolve) => {
    said = new SpeechSynthesisUtterance(text); // Kept, or Chromium may collect it before it ends.
    Object.assign(said, { voice: voice(), onend: () => resolve(true), onerror: () => resolve(false) });
    setTimeout(resolve, SPEECH_MS, false);
    speechSynthesis.speak(said);
  });
}

export function reactions(hintId, chosen = null) {
  const button = ([reaction, label]) => {
    const onclick = async (_, pressed) => {
      toast((await call("POST", "/feedback", { hint_id: hintId, reaction })).effect);
      for (const each of pressed.parentNode.children) each.ariaPressed = String(each === pressed);
    };
    return el("button", { "aria-pressed": String(reaction === chosen), "data-key": hintId + reaction, onclick }, label);
  };
  return el("div", { class: "row", role: "group", "aria-label": "Feedback" }, Object.entries(REACTIONS).map(button));
}

function noteVoice() {
  aloud.parentNode.lastChild.textContent = ` Read hints aloud${voice() ? "" : " (this device has no English voice)"}`;
}

aloud.checked = localStorage.getItem("aloud") !== "false";
on("#aloud", "change", () => {
  localStorage.setItem("aloud", aloud.checked);
  if (!aloud.checked) window.speechSynthesis?.cancel();
});
// Safari speaks only after it has once done so for a tap.
addEventListener("click", () => speak(""), { once: true });
window.speechSynthesis?.addEventListener("voiceschanged", noteVoice);
noteVoice();
