// Everything that the page shows. Text from outside is only ever set as text.

export const element = (id) => document.getElementById(id);

const TITLES = { bona_fide: "Live face", attack: "Not live", undecided: "Can't tell yet" };
const MEANINGS = {
  bona_fide: "This looks like a real person.",
  attack: "This looks like a photo or a screen.",
};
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

export function showResult(result, advice, isFinal) {
  if (result.verdict === "error") return say("error", "Not checked", result.message);
  const title = isFinal && result.verdict === "undecided" ? "Can't tell" : TITLES[result.verdict];
  const help = result.reasons.map((reason) => sentence(advice[reason] ?? reason)).join(" ");
  say(result.verdict, title, MEANINGS[result.verdict] ?? help);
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
}

export function drawFaces(faces, width, height) {
  const boxes = faces.map(({ verdict, box_xyxy: [x, y, right, bottom] }) => (
    { class: verdict, x, y, width: right - x, height: bottom - y, rx: (right - x) / 12 }
  ));
  draw("boxes", boxes, width, height);
}

export const firstAttack = (timeline) => timeline.find(({ verdict }) => verdict === "attack");

export function drawTimeline(timeline) {
  const bars = timeline.map(({ verdict }, x) => ({ class: verdict, x, width: 1, height: 1 }));
  const attack = firstAttack(timeline);
  const summary = attack ? `first not live at ${attack.time.toFixed(1)} seconds` : "no attack";
  element("timeline").setAttribute("aria-label", `Frames over time: ${summary}`);
  draw("timeline", bars, timeline.length, 1);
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
