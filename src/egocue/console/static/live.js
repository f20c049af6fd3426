// The first page, beside the view: telling and asking, the procedure in progress, and what is pending or recent.

import { call, get } from "./api.js";
import { $, el, on, showList } from "./dom.js";
import { speak } from "./hint.js";
import { summary } from "./reminders.js";
import { outline } from "./timeline.js";

const SHOWN = 4;
const STATES = { claimed: "said to be done", perhaps: "perhaps done", later: "" };

export async function refresh() {
  const [runs, intents, moments] = await Promise.all([get("/runs"), get("/intents"), get("/timeline", { limit: SHOWN })]);
  showList($("#runs"), runs, procedure);
  showList($("#waiting"), intents.slice(-SHOWN).reverse(), (intent) => el("li", {}, summary(intent)));
  showList($("#lately"), moments.slice(0, SHOWN), outline);
}

function procedure(run) {
  const step = ({ state, text }) => el("li", { class: state }, text, el("span", { class: "dim" }, STATES[state] ?? state));
  return el(
    "div",
    { class: "card" },
    el("h2", {}, run.procedure),
    el("ol", { class: "steps" }, run.steps.map(step)),
    run.corrections.map((correction) => el("p", { class: "banner" }, correction)),
  );
}

for (const [form, reply] of [["#tell", "#reply"], ["#remind", "#remind-reply"]]) {
  on(form, "submit", async (_, { text }) => {
    const understood = await call("POST", "/tell", { text: text.value });
    text.value = "";
    $(reply).textContent = [understood.summary, understood.question].filter(Boolean).join(" ");
    if (understood.kind === "question") speak(understood.summary);
  });
}
