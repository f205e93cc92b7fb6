// The camera's frames to /v1/stream, by the code that <facepad-capture> uses.

import "../capture.js";
import { drawFaces, element, say, showResult, showStage } from "./view.js";

const { openCamera, sendFrames } = customElements.get("facepad-capture").camera;
const TROUBLES = {
  insecure: ["The camera needs HTTPS", "Start the server with a certificate, or choose a file."],
  camera_blocked: ["Camera blocked", "Allow the camera in your browser's settings for this site, then try again. You can also choose a file."],
  no_camera: ["No camera found", "Connect a camera, or choose a file."],
  camera_in_use: ["Camera in use", "Close the other program that is using it, then try again."],
  camera_stopped: ["The camera stopped", "Start it again to go on."],
  not_connected: ["Could not connect", "The server is busy or has stopped, or the API key is wrong."],
  connection_lost: ["Connection lost", "Start the camera again to reconnect."],
};

// Runs until `signal` aborts. It calls `fail` with a title and advice if it cannot go on.
export async function watchCamera({ settings, key, signal, fail }) {
  const video = element("camera");
  const report = (trouble) => fail(...TROUBLES[trouble]);
  say("waiting", "Starting the camera", "Allow it if your browser asks.");
  await openCamera(video, signal, report);
  if (signal.aborted) return;
  showStage("camera");

  function onStale() {
    say("waiting", "No answer", "Waiting for the server.");
    showStage("camera");
  }

  function onAnswer(result, frame, isStale) {
    if (isStale) return onStale();
    showResult(result, settings.advice, false, frame);
    const faces = (result.faces ?? []).map((face) => ({ ...face, verdict: face.steady }));
    drawFaces(faces, frame.width, frame.height);
  }

  const hex = [...new TextEncoder().encode(key)].map((byte) => byte.toString(16).padStart(2, "0"));
  const protocols = key ? [`key.${hex.join("")}`] : [];
  const address = new URL("v1/stream", location.href);
  sendFrames(video, { address, protocols, signal, onAnswer, onStale, fail: report });
}
