// Everything that the page shows. Text from outside is only ever set as text.

export const element = (id) => document.getElementById(id);

const TITLES = { bona_fide: "Live face", attack: "Not live", undecided: "Can't tell yet" };
const FINAL_TITLES = { ...TITLES, undecided: "Can't tell", error: "Not checked" };
const MEANINGS = {
  bona_fide: "This looks like a real person.",
  attack: "This looks like a photo or a screen.",
};
const CAUSES = ["too_dark", "face_too_small"];
const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");

// A screen reader speaks every change, so the same words are not set twice.
function setText(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

export function say(state, title, advice = "") {
  document.querySelector("main").dataset.state = state;
  setText("verdict", title);
  setText("advice", advice && sentence(advice));
  element("scoring").hidden = true;
}

// Whether a canvas or picture has next to no highlights.
function isDark(image) {
  const context = new OffscreenCanvas(32, 32).getContext("2d");
  context.drawImage(image, 0, 0, 32, 32);
  const levels = context.getImageData(0, 0, 32, 32).data.filter((_, at) => at % 4 < 3).sort();
  return levels[Math.floor(0.98 * levels.length)] < 35;
}

// Darkness or distance hides a face, or makes it blurred and unclear too. Name the cause.
function adviceFor(reasons, advice, image) {
  const isMissing = reasons.includes("no_face");
  if (isMissing && !isDark(image)) return "No face found. Move closer, and face the camera.";
  const causes = isMissing ? ["too_dark"] : reasons.filter((reason) => CAUSES.includes(reason));
  return (causes.length ? causes : reasons).map((reason) => sentence(advice[reason] ?? reason)).join(" ");
}

export function showResult(result, advice, isFinal, image) {
  if (result.verdict === "error") return say("error", "Not checked", result.message);
  const title = (isFinal ? FINAL_TITLES : TITLES)[result.verdict];
  say(result.verdict, title, MEANINGS[result.verdict] ?? adviceFor(result.reasons, advice, image));
  if (result.score === null) return;
  element("scoring").hidden = false;
  element("fill").style.width = `${100 * result.score}%`;
  element("mark").style.left = `${100 * Math.min(result.threshold, 1)}%`;
  setText("score", `Score ${result.score.toFixed(2)}; live from ${result.threshold.toFixed(2)}`);
}

export function showStage(showing, fileName = "") {
  element("stage").dataset.showing = showing;
  setText("file-name", fileName);
  element("boxes").replaceChildren();
  element("timeline").replaceChildren();
  element("legend").hidden = true;
}

// One button for each of several files. Without `chosen`, only their verdicts are brought up to date.
export function listFiles(files, results, chosen, choose) {
  const list = element("files");
  if (files.length < 2) return list.replaceChildren();
  if (list.children.length !== files.length) {
    list.replaceChildren(...files.map(() => element("file-row").content.firstElementChild.cloneNode(true)));
  }
  list.querySelectorAll("button").forEach((button, index) => {
    const verdict = results[index]?.verdict;
    const [name, outcome] = button.children;
    name.textContent = files[index].name;
    outcome.textContent = verdict ? FINAL_TITLES[verdict] : "Waiting";
    outcome.className = verdict ?? "";
    button.disabled = !verdict;
    if (!choose) return;
    button.setAttribute("aria-current", index === chosen);
    button.onclick = () => choose(index);
  });
}

export function drawFaces(faces, width, height) {
  const boxes = faces.map(({ verdict, box_xyxy: [x, y, right, bottom] }) => (
    { class: verdict, x, y, width: right - x, height: bottom - y, rx: (right - x) / 12 }
  ));
  draw("boxes", boxes, width, height);
}

export function drawTimeline(timeline) {
  const end = timeline.at(-1).time + 0.2;
  const bars = timeline.map(({ verdict, time }, at) => {
    const x = at && time;
    return { class: verdict, x, width: (timeline[at + 1]?.time ?? end) - x, height: 1 };
  });
  const attack = timeline.find(({ verdict }) => verdict === "attack");
  const summary = attack ? `first not live at ${attack.time.toFixed(1)} seconds` : "no attack";
  element("timeline").setAttribute("aria-label", `Frames over time: ${summary}`);
  draw("timeline", bars, end, 1);
  setText("duration", `${end.toFixed(1)} s`);
  element("legend").hidden = false;
}

function draw(id, rectangles, width, height) {
  const svg = element(id);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren(...rectangles.map((attributes) => {
    const rectangle = document.createElementNS(svg.namespaceURI, "rect");
    for (const [name, value] of Object.entries(attributes)) rectangle.setAttribute(name, value);
    return rectangle;
  }));
}
