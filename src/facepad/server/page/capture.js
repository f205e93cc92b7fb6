// <facepad-capture>: the browser's side of a liveness session. docs/sessions.md describes it.
// It works as a classic script or a module, and asks nothing of any site but the service.
(() => {
  "use strict";
  if (customElements.get("facepad-capture")) return;

  const HOME = new URL(".", document.currentScript?.src || location.href);
  const LONG_SIDE = 960;
  const FRAME_MILLISECONDS = 100;
  const STALE_MILLISECONDS = 1500; // An answer about an older frame says nothing of now.
  const SILENT_MILLISECONDS = 10000;

  // Show the camera in `video` until `signal` aborts. `fail` takes the name of a trouble.
  async function openCamera(video, signal, fail) {
    if (!navigator.mediaDevices) return fail("insecure");
    try {
      const media = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } });
      const release = () => media.getTracks().forEach((track) => track.stop());
      if (signal.aborted) return release();
      signal.addEventListener("abort", release);
      media.getTracks()[0].onended = () => fail("camera_stopped");
      video.srcObject = media;
      await video.play();
    } catch ({ name }) {
      const known = { NotAllowedError: "camera_blocked", NotFoundError: "no_camera", NotReadableError: "camera_in_use" };
      if (!signal.aborted) fail(known[name] ?? "camera_stopped");
    }
  }

  // Send frames, unmirrored, each once the last is answered, so that none queue.
  // `onStale` is called when an answer is overdue, and `onAnswer` is told whether it was.
  function sendFrames(video, { address, protocols, signal, onAnswer, onStale, fail }) {
    const socket = new WebSocket(String(address).replace(/^http/, "ws"), ["facepad", ...protocols]);
    const canvas = document.createElement("canvas");
    let sentAt = null;
    const timers = [];
    const after = (milliseconds, action) => timers.push(setTimeout(action, milliseconds));
    const stopTimers = () => timers.splice(0).forEach(clearTimeout);
    const lose = () => signal.aborted || fail(sentAt === null ? "not_connected" : "connection_lost");

    function send() {
      const scale = Math.min(LONG_SIDE / Math.max(video.videoWidth, video.videoHeight), 1);
      canvas.width = Math.round(video.videoWidth * scale);
      canvas.height = Math.round(video.videoHeight * scale);
      canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
      sentAt = performance.now();
      canvas.toBlob((jpeg) => {
        if (signal.aborted || socket.readyState !== WebSocket.OPEN) return;
        if (jpeg) socket.send(jpeg);
        else after(FRAME_MILLISECONDS, send);
      }, "image/jpeg", 0.92);
    }

    after(SILENT_MILLISECONDS, lose);
    socket.onopen = send;
    socket.onclose = lose;
    socket.onmessage = ({ data }) => {
      if (signal.aborted) return;
      const answer = JSON.parse(data);
      const age = performance.now() - sentAt;
      stopTimers();
      after((answer.verdict === "error" ? 1000 : FRAME_MILLISECONDS) - age, send);
      after(STALE_MILLISECONDS, onStale);
      after(SILENT_MILLISECONDS, lose);
      onAnswer(answer, canvas, age > STALE_MILLISECONDS);
    };
    signal.addEventListener("abort", () => {
      stopTimers();
      socket.close();
    });
  }

  const TEXTS = {
    label: "Liveness check",
    progress: "Progress",
    start: "Start",
    cancel: "Cancel",
    retry: "Try again",
    ready: "A quick face check",
    ready_hint: "Follow each prompt as soon as it appears.",
    starting: "Starting the camera",
    starting_hint: "Allow it if your browser asks.",
    face_forward: "Look at the camera",
    turn_left: "Turn to your left",
    turn_right: "Turn to your right",
    hold: "Hold it there",
    waiting: "Waiting for the connection",
    passed: "All done",
    passed_hint: "Thank you. The camera is off.",
    failed: "That didn't work",
    failed_hint: "Find even light, keep the camera steady and follow each prompt.",
    expired: "Time ran out",
    expired_hint: "Find even light, and bring your face into the oval.",
    error: "The check stopped",
    // Advice.
    no_face: "Bring your face into the oval.",
    face_too_small: "Move closer.",
    too_dark: "Find more light.",
    overexposed: "Move out of the glare.",
    blurred: "Keep the camera steady.",
    face_cut_off: "Move back a little.",
    face_unclear: "Keep both eyes in view.",
    face_covered: "Uncover your face.",
    no_colour: "Use a colour camera.",
    face_lost: "We lost sight of you. Let's start again.",
    wrong_way: "That was the other way. Let's start again.",
    too_early: "Wait for each prompt. Let's start again.",
    too_late: "Let's start again, more slowly.",
    // Troubles.
    insecure: "The camera needs a secure (HTTPS) page.",
    camera_blocked: "Allow the camera in your browser's settings for this site.",
    no_camera: "No camera was found.",
    camera_in_use: "Close the other program that is using the camera.",
    camera_stopped: "The camera stopped.",
    no_session: "The check could not be started.",
    not_connected: "The service is busy, or this check is no longer open.",
    connection_lost: "The connection was lost.",
  };

  const OVAL = "M150 14a118 146 0 0 1 0 292a118 146 0 0 1 0-292z";
  const MARKUP = `
    <div part="card" role="group">
      <div class="words" role="status" aria-live="assertive" aria-atomic="false" tabindex="-1">
        <p part="prompt"></p>
        <p part="hint"></p>
      </div>
      <div part="view">
        <video muted playsinline disablepictureinpicture aria-hidden="true"></video>
        <svg viewBox="0 0 300 320" role="progressbar" aria-valuemin="0" aria-valuemax="100">
          <path class="track" d="${OVAL}"/>
          <path class="done" d="${OVAL}" pathLength="100"/>
          <path class="sign person" d="M150 92a37 45 0 1 0 .01 0M88 246c6-32 32-46 62-46s56 14 62 46"/>
          <path class="sign tick" d="m102 164 34 34 64-72"/>
          <path class="sign alarm" d="M150 108v66m0 36v1"/>
          <g class="arrow left"><circle cx="36" cy="160" r="34"/><path d="M52 160H21m14-15-15 15 15 15"/></g>
          <g class="arrow right"><circle cx="264" cy="160" r="34"/><path d="M248 160h31m-14-15 15 15-15 15"/></g>
        </svg>
      </div>
      <button part="button" type="button"></button>
    </div>`;

  const STYLE = new CSSStyleSheet();
  STYLE.replaceSync(`
    :host { display: block; max-width: 26rem; }
    :host([hidden]) { display: none; }
    * { box-sizing: border-box; margin: 0; }
    [part=card] {
      --accent: var(--facepad-accent, light-dark(#3553d6, #93a9ff));
      --card: var(--facepad-background, light-dark(#fff, #1a1d27));
      --text: var(--facepad-text, light-dark(#171a23, #eceef4));
      --tone: var(--accent);
      display: grid; justify-items: center; gap: 1rem; padding: 1.25rem;
      border-radius: 1.25rem; background: var(--card); color: var(--text); text-align: center;
      container-type: inline-size;
    }
    [part=card][data-state=passed] { --tone: var(--facepad-passed, light-dark(#0f7a3d, #4ade80)); }
    [part=card]:is([data-state=failed], [data-state=expired], [data-state=error]) {
      --tone: var(--facepad-failed, light-dark(#c42020, #ff8080));
    }
    .words { min-height: 5.4rem; outline: 0; overflow-wrap: anywhere; }
    [part=prompt] { font-size: clamp(1.25rem, 8.5cqi, 1.9rem); font-weight: 700; line-height: 1.25; letter-spacing: -.02em; }
    [part=hint] { margin-top: .3rem; line-height: 1.4; opacity: .8; text-wrap: balance; }
    [data-state=running] [part=hint] { font-size: 1.1rem; font-weight: 600; opacity: 1; }
    [data-cue^=turn] [part=prompt] { color: var(--accent); }
    [part=view] { position: relative; width: min(100%, max(50vh, 11rem)); aspect-ratio: 300 / 320; }
    video, svg { position: absolute; inset: 0; width: 100%; height: 100%; }
    /* A mirror, so that the person's left is the screen's. The frames that are sent are not flipped. */
    video { object-fit: cover; scale: -1 1; clip-path: ellipse(36.6% 43.1%); opacity: 0; transition: opacity .2s; }
    :host([mirrored]) video { scale: none; }
    [data-state=running] video { opacity: 1; }
    svg { overflow: visible; fill: none; stroke-linecap: round; stroke-linejoin: round; }
    .track { stroke: color-mix(in srgb, var(--tone) 22%, var(--card)); stroke-width: 7; fill: color-mix(in srgb, var(--tone) 7%, var(--card)); }
    [data-state=running] .track { fill: none; }
    .done { stroke: var(--tone); stroke-width: 7; stroke-dasharray: 100 101; transition: stroke-dashoffset .3s; }
    .sign, .arrow { display: none; }
    .sign { stroke: var(--tone); stroke-width: 14; }
    .person { stroke-width: 7; opacity: .6; }
    :is([data-state=ready], [data-state=starting]) .person, [data-state=passed] .tick,
    :is([data-state=failed], [data-state=expired], [data-state=error]) .alarm,
    [data-cue=turn_left] .left, [data-cue=turn_right] .right { display: inline; }
    .arrow { stroke: var(--card); stroke-width: 6; animation: nudge .5s ease-in-out infinite alternate; }
    .arrow circle { fill: var(--accent); stroke-width: 4; }
    .left { --toward: -10px; }
    .right { --toward: 10px; }
    @keyframes nudge { to { translate: var(--toward); } }
    button {
      width: 100%; min-height: 3rem; border: 1px solid var(--accent); border-radius: .75rem;
      background: var(--accent); color: var(--card); font: inherit; font-weight: 600; cursor: pointer;
    }
    :is([data-state=starting], [data-state=running]) button {
      border-color: color-mix(in srgb, var(--text) 45%, var(--card)); background: none; color: inherit;
    }
    button:hover { filter: brightness(.94); }
    button:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px; }
    button:empty { visibility: hidden; }
    @media (prefers-reduced-motion: reduce) { * { animation: none !important; transition: none !important; } }
  `);

  customElements.define("facepad-capture", class extends HTMLElement {
    static observedAttributes = ["token"];
    static camera = { openCamera, sendFrames }; // The service's own page uses these too.

    #texts = TEXTS;
    #shown = { state: "ready" };
    #run = new AbortController();
    #usedToken = null;

    constructor() {
      super();
      const root = this.attachShadow({ mode: "open" });
      root.adoptedStyleSheets = [STYLE];
      root.innerHTML = MARKUP;
      this.#find("button").onclick = () => (this.#isBusy ? this.cancel() : this.start());
      if (Object.hasOwn(this, "texts")) { // Set before this script had loaded.
        this.#texts = { ...TEXTS, ...this.texts };
        delete this.texts;
      }
    }

    connectedCallback() { this.#show(this.#shown); }
    disconnectedCallback() { this.cancel(); }
    attributeChangedCallback() { if (!this.#isBusy) this.#show({ state: "ready" }); }

    get texts() { return { ...this.#texts }; }
    set texts(texts) {
      this.#texts = { ...TEXTS, ...texts };
      this.#show(this.#shown);
    }

    async start() {
      if (this.#isBusy) return;
      const { signal } = (this.#run = new AbortController());
      const video = this.#find("video");
      const fail = (trouble) => signal.aborted || this.#end("error", trouble);
      this.#run.id = null;
      this.#show({ state: "starting" });
      await openCamera(video, signal, fail); // First, so that a refusal uses up no session.
      if (signal.aborted) return;
      try {
        const { id, token } = await (this.createSession?.() ?? this.#givenSession());
        if (signal.aborted) return;
        if (!id || !token) throw new Error("<facepad-capture> needs a session's id and token");
        [this.#run.id, this.#usedToken] = [id, token];
        const server = this.getAttribute("server")?.replace(/\/?$/, "/");
        const home = server ? new URL(server, location.href) : HOME;
        const address = new URL(`v1/sessions/${encodeURIComponent(id)}/frames`, home);
        const onAnswer = (answer) => this.#take(answer);
        const onStale = () => this.#show({ ...this.#shown, cue: "waiting", hint: null });
        sendFrames(video, { address, protocols: [`token.${token}`], signal, onAnswer, onStale, fail });
        this.#show({ state: "running", cue: "face_forward" });
      } catch (error) {
        console.error(error);
        fail("no_session");
      }
    }

    cancel() { if (this.#isBusy) this.#end("cancelled"); }

    get #isBusy() { return ["starting", "running"].includes(this.#shown.state); }
    #find(selector) { return this.shadowRoot.querySelector(selector); }
    #givenSession() { return { id: this.getAttribute("session"), token: this.getAttribute("token") }; }

    #take({ verdict, status, prompt, holding, progress, advice }) {
      if (verdict === "error") return; // This frame was not judged; the next may be.
      if (status !== "running") return this.#end(status);
      const cue = holding ? "hold" : prompt;
      if (cue !== this.#shown.cue && !holding) navigator.vibrate?.(40); // Felt with the head turned.
      this.#show({ state: "running", cue, hint: advice[0], progress });
    }

    #end(status, trouble = null) {
      const { id } = this.#run;
      this.#run.abort();
      this.#show({ state: status === "cancelled" ? "ready" : status, hint: trouble });
      const detail = { id, status, trouble };
      this.dispatchEvent(new CustomEvent("facepad-end", { detail, bubbles: true, composed: true }));
    }

    #show(shown) {
      const { state, cue = state, hint, progress = state === "passed" ? 1 : 0 } = (this.#shown = shown);
      const [card, button, meter] = ["[part=card]", "button", "svg"].map((part) => this.#find(part));
      const canStart = this.createSession || !this.#usedToken || this.getAttribute("token") !== this.#usedToken;
      let action = state === "ready" ? "start" : "retry";
      if (this.#isBusy) action = "cancel";
      else if (state === "passed" || !canStart) action = null;
      if (!action && this.shadowRoot.activeElement === button) this.#find(".words").focus();

      Object.assign(card.dataset, { state, cue });
      card.setAttribute("aria-label", this.#texts.label);
      this.#say(this.#find("[part=prompt]"), cue);
      this.#say(this.#find("[part=hint]"), hint ?? `${cue}_hint`);
      this.#say(button, action);
      meter.setAttribute("aria-label", this.#texts.progress);
      meter.setAttribute("aria-valuenow", Math.round(100 * progress));
      this.#find(".done").style.strokeDashoffset = 100.5 * (1 - progress);
    }

    // A screen reader speaks every change, so the same words are not set twice.
    #say(element, name) {
      const text = this.#texts[name] ?? "";
      if (element.textContent !== text) element.textContent = text;
    }
  });
})();
