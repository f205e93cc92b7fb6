// The controls. One job runs at a time, and starting another aborts it.

import { watchCamera } from "./camera.js";
import { checkFiles } from "./files.js";
import { element, listFiles, say, showStage } from "./view.js";

const loading = fetch("page/settings.json").then((response) => response.json());
loading.then(({ needsKey }) => { element("key-field").hidden = !needsKey; });

let job = new AbortController();
let cameraIsOn = false;

function setCamera(isOn) {
  cameraIsOn = isOn;
  element("toggle").textContent = isOn ? "Stop camera" : "Start camera";
}

function stop(state, title, advice) {
  job.abort();
  setCamera(false);
  showStage("nothing");
  listFiles([], []);
  say(state, title, advice);
}

async function start(work, usesCamera) {
  stop("waiting", "One moment");
  const { signal } = (job = new AbortController());
  const fail = (title, advice) => signal.aborted || stop("error", title, advice);
  setCamera(usesCamera);
  const settings = await loading;
  const key = element("key").value.trim();
  if (settings.needsKey && !key) {
    element("key").focus();
    return fail("API key needed", "Enter this server's API key, then try again.");
  }
  if (!signal.aborted) work({ settings, key, signal, fail });
}

function check(files) {
  if (files.length) start((context) => checkFiles(files, context), false);
}

function drop({ items }) {
  const files = [...items].filter(({ kind }) => kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? { name: entry.name, isFolder: true } : item.getAsFile();
  });
  if (files.length) check(files);
  else stop("error", "Not checked", "That is a link or text. Save the picture, and drop the file itself.");
}

element("toggle").onclick = () => (
  cameraIsOn ? stop("idle", "Camera off", "Start it again, or choose a file.") : start(watchCamera, true)
);
element("choose").onclick = () => element("file").click();
element("file").onchange = ({ target }) => {
  check([...target.files]);
  target.value = "";
};
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop") drop(event.dataTransfer);
  });
}
