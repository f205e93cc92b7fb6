// Chosen or dropped files to /v1/check, one after another. Each is shown as the server saw it.

import { drawFaces, drawTimeline, element, listFiles, say, showResult, showStage } from "./view.js";

export async function checkFiles(files, context) {
  const { settings, signal } = context;
  const results = [];
  let showing = new AbortController();
  signal.addEventListener("abort", () => showing.abort());

  function choose(index) {
    showing.abort();
    showing = new AbortController();
    listFiles(files, results, index, choose);
    show(files[index], results[index], settings, showing.signal);
  }

  showStage("nothing", files[0].name);
  say("waiting", "Checking…");
  listFiles(files, results, 0, choose);
  for (const file of files) {
    const result = await check(file, context);
    if (signal.aborted) return;
    if (results.push(result) === 1) choose(0);
    else listFiles(files, results);
  }
}

async function check(file, { settings, key, signal }) {
  const refusal = (message) => ({ verdict: "error", message });
  if (file.isFolder) return refusal("This is a folder. Open it, and drop the files themselves.");
  if (file.size > settings.maxBytes) return refusal(`The file is larger than ${settings.maxBytes / 1e6} MB.`);
  const body = new FormData();
  body.append("file", file);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  try {
    const response = await fetch("v1/check?preview=true", { method: "POST", body, headers, signal });
    return response.status === 401 ? refusal("The API key is wrong.") : await response.json();
  } catch {
    return refusal("The file could not be sent, or the server did not answer.");
  }
}

async function show(file, result, settings, signal) {
  const { faces, timeline, preview } = result;
  const picture = element("picture");
  showStage("nothing", file.name);
  if (!preview) return showResult(result, settings.advice, true);
  say("waiting", "Checking…");
  picture.src = `data:image/jpeg;base64,${preview.jpeg}`;
  await picture.decode().catch(() => {}); // Another file has taken its place.
  if (signal.aborted) return;

  const facesAt = (now) => (timeline.findLast(({ time }) => time <= now) ?? timeline[0]).faces;
  const stage = (showing) => {
    showStage(showing, file.name);
    if (timeline) drawTimeline(timeline);
    drawFaces(timeline ? facesAt(preview.time) : faces, preview.width, preview.height);
  };
  showResult(result, settings.advice, true, picture);
  stage("picture");
  if (!timeline) return;

  // The clip takes the picture's place if the browser can play it.
  const clip = element("clip");
  clip.addEventListener("loadeddata", () => {
    if (!clip.videoWidth) return; // Only its sound.
    stage("clip");
    clip.currentTime = preview.time + 0.001;
  }, { signal });
  clip.addEventListener("timeupdate", () => {
    if (clip.videoWidth) drawFaces(facesAt(clip.currentTime), preview.width, preview.height);
  }, { signal });
  const address = (clip.src = URL.createObjectURL(file));
  signal.addEventListener("abort", () => {
    clip.pause();
    URL.revokeObjectURL(address);
  });
}
