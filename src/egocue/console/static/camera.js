// The view: this device's camera, whose frames are sent to egocue, or else what the server sees.

import { request, sleep } from "./api.js";
import { $, on, setText, toast } from "./dom.js";

const FRAME_MS = 200;
const LONGEST_SIDE = 768;
const NOTHING = { paused: "Paused. Nothing is captured.", idle: "No camera is on.", connecting: "Connecting…" };

const video = $("#view video");
const picture = $("#view img");
let state = null;
let isWanted = false;
let isOpening = false;
let isHeld = false;

export const isOn = () => Boolean(video.srcObject);

export function follow(next) {
  state = next;
  if (isHeld || state.controls.paused || !state.takes_frames) release();
  else if (isWanted) open().catch((error) => toast(error.message));
  draw();
}

/** Keeps the camera off, whatever the server says. */
export function hold(held) {
  isHeld = held;
  if (held) release();
}

function release() {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = null;
  draw();
}

async function open() {
  if (isOn() || isOpening) return;
  isOpening = true;
  try {
    if (!navigator.mediaDevices) throw new Error("browsers allow it only over HTTPS or on localhost");
    const wishes = { facingMode: "environment", width: { ideal: 1280 } };
    const stream = await navigator.mediaDevices.getUserMedia({ video: wishes });
    video.srcObject = stream;
    if (isHeld || state.controls.paused || !isWanted) return release();
    stream.getVideoTracks()[0].onended = () => {
      isWanted = false;
      release();
      toast("The camera has stopped.");
    };
    video.play().catch(() => {}); // A pause may come first.
    send(stream);
  } catch (error) {
    isWanted = false;
    throw new Error(`The camera cannot be used: ${error.message}.`);
  } finally {
    isOpening = false;
    draw();
  }
}

/** One frame at a time, so that none queues on a slow network. */
async function send(stream) {
  const canvas = document.createElement("canvas");
  let awake = null;
  while (video.srcObject === stream) {
    const paced = sleep(FRAME_MS);
    // A phone that goes to sleep stops its camera. The lock is lost whenever the page is hidden.
    if (!document.hidden && (!awake || awake.released)) {
      awake = (await navigator.wakeLock?.request().catch(() => null)) ?? { release() {} };
    }
    if (video.videoWidth && !stream.getVideoTracks()[0].muted) {
      const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
      [canvas.width, canvas.height] = [video.videoWidth * scale, video.videoHeight * scale];
      canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
      const frame = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85));
      // The header tells of a pause, and of a lost server.
      if (video.srcObject === stream) await request("POST", "/frames", frame).catch(() => {});
    }
    await paced;
  }
  awake?.release();
}

function draw() {
  if (!state) return;
  video.hidden = !isOn();
  picture.hidden ||= isOn() || state.capture !== "live";
  $("#camera").hidden = !state.takes_frames || state.controls.paused;
  setText("#camera", isOn() ? "Stop the camera" : "Use this camera");
  setText("#view p", isOn() || state.capture === "live" ? "" : (NOTHING[state.capture] ?? "Capture has stopped."));
}

async function mirror() {
  for (;;) {
    const paced = sleep(FRAME_MS);
    if (state?.capture === "live" && !isOn() && !document.hidden && !$("#page-live").hidden) {
      const frame = await request("GET", "/view").then((response) => response.blob()).catch(() => null);
      URL.revokeObjectURL(picture.src);
      if (frame?.size) picture.src = URL.createObjectURL(frame);
      picture.hidden = !frame?.size;
      draw();
    }
    await paced;
  }
}

on("#camera", "click", () => {
  [isHeld, isWanted] = [false, !isOn()];
  return isWanted ? open() : release();
});
mirror();
