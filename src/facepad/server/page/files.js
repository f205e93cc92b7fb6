// A chosen or dropped file to /v1/check, with a preview if the browser can show it.

import { drawFaces, drawTimeline, element, firstAttack, say, showResult, showStage } from "./view.js";

export async function checkFile(file, { settings, key, signal, fail }) {
  if (file.size > settings.maxBytes) {
    return fail("Not checked", `The file is larger than ${settings.maxBytes / 1e6} MB.`);
  }
  showStage("nothing", file.name);
  say("waiting", "Checking…");
  const body = new FormData();
  body.append("file", file);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  let result;
  try {
    const response = await fetch("v1/check", { method: "POST", body, headers, signal });
    if (response.status === 401) return fail("Not checked", "The API key is wrong.");
    result = await response.json();
  } catch {
    return fail("Not checked", "The file could not be sent, or the server did not answer.");
  }
  showResult(result, settings.advice, true);
  if (result.verdict !== "error") preview(file, result, signal);
}

function preview(file, { verdict, faces, timeline }, signal) {
  const address = URL.createObjectURL(file);
  const [picture, clip] = [element("picture"), element("clip")];
  const on = (target, event, listener) => target.addEventListener(event, listener, { signal });
  const show = (showing) => {
    showStage(showing, file.name);
    if (timeline) drawTimeline(timeline);
  };
  signal.addEventListener("abort", () => {
    clip.pause();
    URL.revokeObjectURL(address);
  });
  show("nothing");
  on(picture, "load", () => {
    show("picture");
    // An animated picture has no clock by which to place its boxes.
    if (!timeline) drawFaces(faces, picture.naturalWidth, picture.naturalHeight);
  });
  if (timeline) {
    const follow = () => {
      const frame = timeline.findLast(({ time }) => time <= clip.currentTime) ?? timeline[0];
      drawFaces(frame.faces, clip.videoWidth, clip.videoHeight);
    };
    on(clip, "loadeddata", () => {
      show("clip");
      if (verdict === "attack") clip.currentTime = firstAttack(timeline).time + 0.001;
      follow();
    });
    on(clip, "timeupdate", follow);
    on(clip, "error", () => { picture.src = address; });
  }
  (timeline ? clip : picture).src = address;
}
