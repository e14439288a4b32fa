// Makes this browser the microphone, the speaker and the keypad of a simulated door.
// The unit decides when to speak and when to listen. Sound is sent only while it listens.

const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const PROCESSES = { echoCancellation: "echo cancelling", noiseSuppression: "noise suppression", autoGainControl: "gain control" };
const PROMPT_GAP_S = 0.12;
const ECHO_S = 0.1; // after a prompt, beyond the latency that the browser knows of
const IDLE_MS = 20000; // and then the microphone is let go
const LOOK_MS = 200;
const VERDICT_MS = 1500; // before the next prompt's words take its place
const NO_ACCESS = {
  NotAllowedError: "The browser was refused the microphone. Allow it for this page, by the icon in the address bar and in the system's privacy settings, and try again.",
  NotFoundError: "There is no microphone. Plug one in, and try again.",
  NotReadableError: "The microphone cannot be opened. Close any other program that is using it, and try again.",
};

const panel = document.getElementById("speaking");
const [cue, meter, trouble] = ["cue", "meter", "trouble"].map((id) => document.getElementById(id));
const speaker = Math.random().toString(36).slice(2); // so that two tabs do not talk over each other

let context, capture, source;
let processed = ""; // a warning, if the browser would not give raw sound
let failure = ""; // of what was last asked for
let playsUntil = 0; // in the context's time
let turn = null;
let pieces = [];
let verdictAt = -Infinity;
let activeAt = -Infinity;
let talking = null; // resolves once the door's news is being followed

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function show(text, state) {
  write(cue, text);
  panel.dataset.state = state;
}

function complain(text) {
  write(trouble, failure || text);
  trouble.hidden = !trouble.textContent;
}

function fail(error) {
  failure = error.message;
  complain("");
}

// The microphone

async function openMicrophone() {
  if (!navigator.mediaDevices) throw new Error("This browser gives no microphone to a page at this address. Open it at 127.0.0.1, or over https.");
  context ??= new AudioContext();
  context.resume();
  if (source) return;
  let stream;
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: { ...RAW, channelCount: 1 } });
  } catch (error) {
    throw new Error(NO_ACCESS[error.name] ?? `The microphone cannot be used (${error.message}).`);
  }
  if (!capture) {
    await context.audioWorklet.addModule(panel.dataset.capture);
    capture = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
    capture.port.onmessage = ({ data }) => hear(data);
    capture.connect(context.destination); // it gives silence, but some browsers run it only so
  }
  const [track] = stream.getAudioTracks();
  const kept = Object.keys(RAW).filter((name) => track.getSettings()[name]).map((name) => PROCESSES[name]);
  processed = kept.length ? `This browser keeps its ${kept.join(" and ")} on, which changes a voice. Expect more refusals.` : "";
  // When a headset is unplugged, go on with whichever microphone is left.
  track.addEventListener("ended", () => {
    closeMicrophone();
    inOrder(openMicrophone);
  });
  source = context.createMediaStreamSource(stream);
  source.connect(capture);
  panel.dataset.open = "";
}

function closeMicrophone() {
  for (const track of source?.mediaStream.getTracks() ?? []) track.stop();
  source?.disconnect();
  source = null;
  delete panel.dataset.open;
  meter.value = meter.min;
}

function hear({ samples, began }) {
  if (!source) return;
  const power = samples.reduce((sum, value) => sum + value * value, 0) / samples.length;
  meter.value = Math.max(meter.value - 1.5, 10 * Math.log10(power / 32768 ** 2 + 1e-12));
  if (!turn || began < playsUntil + (context.outputLatency || 0) + ECHO_S) return;
  pieces.push(samples);
  show(`Now say ${turn.say}`, "speaking");
}

// The speaker

function play({ samples, rate }) {
  const bytes = Uint8Array.from(atob(samples), (character) => character.charCodeAt(0));
  if (!bytes.length) return;
  const buffer = new AudioBuffer({ length: bytes.length / 2, sampleRate: rate });
  buffer.copyToChannel(Float32Array.from(new Int16Array(bytes.buffer), (value) => value / 32768), 0);
  const sound = new AudioBufferSourceNode(context, { buffer });
  const begins = Math.max(context.currentTime, playsUntil + PROMPT_GAP_S);
  sound.connect(context.destination);
  sound.start(begins);
  playsUntil = begins + buffer.duration;
}

// The door

async function post(body) {
  body.set("csrf", panel.dataset.csrf);
  const answer = await fetch(location.pathname, { method: "POST", body, signal: AbortSignal.timeout(30000) }).catch(() => {
    throw new Error("The service does not answer. Start it again, and open the link that it prints.");
  });
  if (answer.ok && !answer.redirected) return answer;
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  throw new Error(page.querySelector("[data-error]")?.textContent ?? "That did not work. Load the page again.");
}

async function exchange(seen) {
  const body = new FormData();
  const fields = { do: "sound", seen: seen ?? "", speaker, turn: turn?.number ?? 0, rate: Math.round(context.sampleRate) };
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  if (pieces.length) body.set("sound", new Blob(pieces.splice(0)));
  const answer = await (await post(body)).json();

  const wasAsked = turn;
  if (answer.turn?.number !== turn?.number) pieces = [];
  turn = answer.turn;
  if (wasAsked && !turn && panel.dataset.state === "speaking") show("…", "waiting");
  for (const news of answer.news ?? []) {
    if (news.event === "sound") play(news);
    if (news.event !== "decision") continue;
    show(news.accepted ? "Accepted" : "Refused", news.accepted ? "accepted" : "refused");
    verdictAt = performance.now();
  }
  if (turn && !pieces.length && context.currentTime < playsUntil && performance.now() > verdictAt + VERDICT_MS) {
    show(`After the beep, say ${turn.say}`, "waiting");
  }
  if (source) complain(answer.trouble || processed);
  if (answer.busy || turn) activeAt = performance.now();
  return answer;
}

async function follow(following) {
  let seen;
  try {
    do {
      const answer = await exchange(seen);
      seen = answer.seen;
      following();
      if (seen !== undefined) continue;
      if (!answer.busy && !waiting) break; // its door has gone
      await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    } while (performance.now() < activeAt + IDLE_MS);
  } catch (error) {
    fail(error);
  }
  following();
  closeMicrophone();
  talking = turn = null;
  if (!["accepted", "refused"].includes(panel.dataset.state)) show("", "idle");
}

// Keys must arrive in the order pressed, even while the browser is asking for permission.
let queue = Promise.resolve();
let waiting = 0;
function inOrder(work) {
  waiting++;
  queue = queue.then(work).catch(fail).finally(() => waiting--);
}

// Nothing is asked of the door until the microphone is known to work.
function send(body) {
  inOrder(async () => {
    failure = "";
    await openMicrophone();
    activeAt = performance.now();
    await (talking ??= new Promise(follow));
    await post(body);
  });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!("listens" in form.dataset || "stops" in form.dataset)) return;
  event.preventDefault();
  leftAt = -Infinity;
  const body = new FormData(form, event.submitter);
  if ("stops" in form.dataset) return inOrder(() => post(body));
  if (event.submitter?.name === "key") {
    body.set("key", event.submitter.value);
    showKey(event.submitter.value);
  } else show("", "idle");
  send(body);
});

let keyed = "";
function showKey(key) {
  keyed = key === "*" ? "" : keyed.slice(-10) + key;
  show(keyed, "keying");
  if (key === "#") keyed = "";
}

// The computer's own keys work the keypad too. Enter stands for #, once a code has been typed.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.repeat || event.target.matches("input, select")) return;
  const onKeypad = event.target.closest(".keypad");
  const typed = event.key === "Enter" && keyed && !onKeypad ? "#" : event.key === "Backspace" ? "*" : event.key;
  const key = [...document.querySelectorAll(".keypad button")].find((button) => button.value === typed);
  if (!key) return;
  event.preventDefault();
  key.click();
});
