// Signs in, switches pages, and keeps the open one true to the store.

import { call, listen, request, RETRY_MS, sleep, token } from "./api.js";
import * as camera from "./camera.js";
import * as controls from "./controls.js";
import { $, on, setText, toast } from "./dom.js";
import * as hint from "./hint.js";
import * as live from "./live.js";
import * as memory from "./memory.js";
import * as reminders from "./reminders.js";
import * as timeline from "./timeline.js";

const PAGES = { live, timeline, memory, reminders, controls };
const CAPTURE = { idle: "Not watching", connecting: "Connecting", live: "Watching", paused: "Paused" };
const REFRESH_MS = 700;
const PAUSE_MS = 3000;

let page = null;
let state = null;
let stream = null;
let isRefreshing = false;
let isStale = false;

function route() {
  if (location.hash.startsWith("#token=")) {
    token.set(location.hash.slice("#token=".length));
    history.replaceState(null, "", "#live");
  }
  const [name, id] = location.hash.slice(1).split("/");
  const last = page;
  page = token.get() && (Object.hasOwn(PAGES, name) ? name : "live");
  $("#sign-in").hidden = Boolean(page);
  $("nav").hidden = $("#pause").hidden = !page;
  for (const each of Object.keys(PAGES)) {
    $(`#page-${each}`).hidden = each !== page;
    $(`nav a[href="#${each}"]`).ariaCurrent = each === page ? "page" : null;
  }
  connect();
  if (!page) return;
  if (last && last !== page) $(`#page-${page}`).focus({ preventScroll: true });
  (PAGES[page].open ?? PAGES[page].refresh)?.(id && decodeURIComponent(id)).catch((error) => toast(error.message));
}

/** A page that can neither be seen nor heard must not take hints, which would then be spent. */
function connect() {
  const isInUse = !document.hidden || camera.isOn();
  const role = page && (isInUse ? "in use" : hint.isAudible() && "reader");
  if (role === stream?.role) return;
  stream?.abort();
  stream = role ? Object.assign(new AbortController(), { role }) : null;
  if (!stream) return;
  const { signal } = stream;
  const start = () => listen({ state: takeState, hint: hint.present, lost }, signal);
  // One hidden tab is enough to read hints out, and a browser allows only six connections.
  if (isInUse || !navigator.locks) start();
  else navigator.locks.request("reader", { signal }, start).catch(() => {});
}

function takeState(next) {
  const last = state;
  state = next;
  const { paused } = state.controls;
  const hasStopped = ["stalled", "ended"].includes(state.capture);
  showFault(state.fault ?? (hasStopped ? `Capture from ${state.source} has stopped.` : ""));
  $("#capture").dataset.state = state.capture;
  setText("#capture", (CAPTURE[state.capture] ?? "Capture stopped") + (state.is_quiet && !paused ? ", quiet" : ""));
  setText("#pause", paused ? "Resume" : "Pause");
  $("#pause").className = paused ? "main" : "";
  $("#outlets-banner").hidden = !state.outlets.length;
  setText("#outlets-banner", `Data may leave this machine. ${state.outlets.join(" ")}`);
  if (paused) camera.hold(false); // The server's pause has taken over.
  camera.follow(state);
  controls.follow(state);
  if (last && last.erasure !== state.erasure) dropWhatIsShown();
  else if (last?.revision !== state.revision) refresh();
}

function dropWhatIsShown() {
  hint.dropIfErased().catch(() => {});
  for (const node of document.querySelectorAll("#reply, #remind-reply, #lately, #waiting, #moments, #intents, #runs")) {
    node.replaceChildren();
  }
  memory.reload().catch(() => {});
  refresh();
}

async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  for (isRefreshing = true; isStale && page; await sleep(REFRESH_MS)) {
    isStale = false;
    await PAGES[page].refresh?.().catch(() => {}); // A lost server is told of by the stream.
  }
  isRefreshing = false;
}

function lost(error) {
  showFault(`${error.message} No hints come to this page. Trying again.`);
  $("#capture").dataset.state = "lost";
  setText("#capture", "Offline");
}

function showFault(text) {
  $("#fault").hidden = !text;
  setText("#fault", text);
}

const isPausedInTime = () =>
  request("PATCH", "/controls", { paused: true }, AbortSignal.timeout(PAUSE_MS)).then(() => true, () => false);

function signOut() {
  token.clear();
  location.reload();
}

on("#sign-in", "submit", (_, form) => {
  token.set(form.token.value.trim().replace(/.*#token=/, ""));
  form.reset();
  route();
});
on("#sign-out", "click", signOut);
on("#pause", "click", async () => {
  const paused = !state?.controls.paused;
  if (!paused) return call("PATCH", "/controls", { paused });
  camera.hold(true); // At once, and even if the server is away.
  $("#unpaused").hidden = await isPausedInTime();
  while (!$("#unpaused").hidden && page) {
    await sleep(RETRY_MS);
    $("#unpaused").hidden = await isPausedInTime();
  }
});
addEventListener("refused", () => {
  token.clear();
  camera.hold(true);
  toast("That token is not this server's.");
  route();
});
addEventListener("hashchange", route);
document.addEventListener("visibilitychange", connect);
route();
