// The camera's frames to /v1/stream. The next is sent when the last is answered, so none queue.

import { drawFaces, element, say, showResult, showStage } from "./view.js";

const LONG_SIDE = 960;
const FRAME_MILLISECONDS = 100;
const PROBLEMS = {
  NotAllowedError: ["Camera blocked", "Allow the camera in your browser's settings for this site, then try again. You can also choose a file."],
  NotFoundError: ["No camera found", "Connect a camera, or choose a file."],
  NotReadableError: ["Camera in use", "Close the other program that is using it, then try again."],
};

// Runs until `signal` aborts. It calls `fail` with a title and advice if it cannot go on.
export async function watchCamera({ settings, key, signal, fail }) {
  if (!navigator.mediaDevices) {
    return fail("The camera needs HTTPS", "Start the server with a certificate, or choose a file.");
  }
  say("waiting", "Starting the camera", "Allow it if your browser asks.");
  const video = element("camera");
  try {
    const media = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } });
    const release = () => media.getTracks().forEach((track) => track.stop());
    if (signal.aborted) return release();
    signal.addEventListener("abort", release);
    media.getTracks()[0].onended = () => fail("The camera stopped", "Start it again to go on.");
    video.srcObject = media;
    showStage("camera");
    await video.play();
  } catch (error) {
    return fail(...(PROBLEMS[error.name] ?? ["The camera did not start", error.message || error.name]));
  }
  if (!signal.aborted) sendFrames(video, { settings, key, signal, fail });
}

function sendFrames(video, { settings, key, signal, fail }) {
  const address = new URL("v1/stream", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  const hex = [...new TextEncoder().encode(key)].map((byte) => byte.toString(16).padStart(2, "0"));
  const socket = new WebSocket(address, key ? ["facepad", `key.${hex.join("")}`] : []);
  signal.addEventListener("abort", () => socket.close());
  const canvas = document.createElement("canvas");
  let sentAt = null;

  function send() {
    if (signal.aborted) return;
    const scale = Math.min(LONG_SIDE / Math.max(video.videoWidth, video.videoHeight), 1);
    canvas.width = Math.round(video.videoWidth * scale);
    canvas.height = Math.round(video.videoHeight * scale);
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    sentAt = performance.now();
    const deliver = (jpeg) => (jpeg ? socket.send(jpeg) : setTimeout(send, FRAME_MILLISECONDS));
    canvas.toBlob((jpeg) => signal.aborted || deliver(jpeg), "image/jpeg", 0.92);
  }

  socket.onopen = send;
  socket.onmessage = ({ data }) => {
    if (signal.aborted) return;
    const result = JSON.parse(data);
    showResult(result, settings.advice, false);
    // The largest face takes the steady verdict, so that its box does not flicker.
    const faces = (result.faces ?? []).map((face, index) => (
      index ? face : { ...face, verdict: result.verdict }
    ));
    drawFaces(faces, canvas.width, canvas.height);
    const wait = result.verdict === "error" ? 1000 : FRAME_MILLISECONDS;
    setTimeout(send, sentAt + wait - performance.now());
  };
  socket.onclose = () => {
    if (sentAt !== null) return fail("Connection lost", "Start the camera again to reconnect.");
    fail("Could not connect", `${key ? "Check the API key. Otherwise the" : "The"} server is busy or has stopped.`);
  };
}
