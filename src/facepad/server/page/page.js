// The controls. One job runs at a time, and starting another aborts it.

import { watchCamera } from "./camera.js";
import { checkFile } from "./files.js";
import { element, say, showStage } from "./view.js";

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

function check(file) {
  if (file) start((context) => checkFile(file, context), false);
}

element("toggle").onclick = () => (
  cameraIsOn ? stop("idle", "Camera off", "Start it again, or choose a file.") : start(watchCamera, true)
);
element("choose").onclick = () => element("file").click();
element("file").onchange = ({ target }) => {
  check(target.files[0]);
  target.value = "";
};
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop") check(event.dataTransfer.files[0]);
  });
}
