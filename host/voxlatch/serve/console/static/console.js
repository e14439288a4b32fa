// Dialogs, parts of a page that keep themselves up to date, and dragging in a week.
"use strict";

const LOOK_MS = 200;
const RETRY_MS = 2000;
const SLOWEST_FORM_MS = 60000;
const DAY = 24 * 60;
const DRAG_STEP = 30; // minutes

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if ("opens" in button.dataset) document.getElementById(button.dataset.opens).showModal();
  if ("closes" in button.dataset) button.closest("dialog").close();
  if ("prints" in button.dataset) print();
});

// A screen reader passes over what is there as a page loads, unless it has the focus.
const failed = document.querySelector("dialog[data-failed]");
if (failed) {
  document.querySelector("main > [data-error]").remove();
  failed.showModal();
}
document.querySelector("[data-error], [data-notice]")?.focus();

// Each live part's HTML as the service last sent it, which the browser may since have altered.
const sent = new Map();
for (const part of document.querySelectorAll("[data-live]")) sent.set(part.id, part.innerHTML);

// Loading the page again would drop the answer to a form or a link that is on its way.
let leftAt = -Infinity;
for (const leaving of ["submit", "beforeunload"]) addEventListener(leaving, () => (leftAt = Date.now()));
function loadAgain() {
  if (Date.now() > leftAt + SLOWEST_FORM_MS) location.replace(location.pathname + location.search);
}

// A download leaves the page as it is, so its form takes what is typed, and then forgets any secret.
document.addEventListener("submit", ({ target: form }) => {
  const filters = document.getElementById(form.dataset.filters);
  if (filters) form.action = `?${new URLSearchParams(new FormData(filters))}`;
  if ("clears" in form.dataset) setTimeout(() => form.reset());
});

// A preview no longer holds once the choices that it was made with have changed.
document.addEventListener("change", ({ target }) => {
  document.getElementById(target.form?.dataset.outdates)?.setAttribute("disabled", "");
});

function update(page) {
  const shape = (of) => of.querySelector("[data-shape]")?.dataset.shape;
  if (shape(page) !== shape(document) && !document.querySelector("dialog[open]")) loadAgain();
  for (const [id, html] of sent) {
    const part = document.getElementById(id);
    const fresh = page.getElementById(id);
    if (!fresh || fresh.innerHTML === html) continue;
    const focused = part.contains(document.activeElement) && document.activeElement.id;
    sent.set(id, fresh.innerHTML);
    part.replaceChildren(...fresh.childNodes);
    if (focused === false) continue;
    part.tabIndex = -1; // never another button, which a key on its way would press
    (document.getElementById(focused) ?? part).focus({ preventScroll: true });
  }
  document.body.dataset.seen = page.body.dataset.seen;
}

// A click is lost if its button is replaced between the press and the release.
let pressing = false;
document.addEventListener("pointerdown", () => (pressing = true));
for (const end of ["pointerup", "pointercancel", "contextmenu"]) {
  document.addEventListener(end, () => setTimeout(() => (pressing = false)));
}

async function look() {
  const { source, seen } = document.body.dataset;
  const signal = AbortSignal.timeout(10000);
  const answer = await fetch(source, { headers: { "X-Seen": seen }, signal });
  if (answer.status === 401 || answer.status === 404) return loadAgain();
  if (!answer.ok) throw new Error(answer.statusText);
  const html = await answer.text();
  if (html && !pressing) update(new DOMParser().parseFromString(html, "text/html"));
}

async function keepLooking() {
  const lost = document.getElementById("lost");
  lost.hidden = await look().then(() => true, () => false);
  setTimeout(keepLooking, lost.hidden && !document.hidden ? LOOK_MS : RETRY_MS);
}
if (document.body.dataset.source) setTimeout(keepLooking, LOOK_MS);

// The typed times are what is saved. The bars follow them, and a drag types for you.
const days = [...document.querySelectorAll(".week.editable .day")];

function spansOf(day) {
  const spans = day.nextElementSibling.value.matchAll(/(\d+):(\d\d)\s*[-–—]\s*(\d+):(\d\d)/g);
  return [...spans].map(([, h, m, endH, endM]) => [60 * h + +m, 60 * endH + +endM]);
}

function drawWeek() {
  const draw = (day, start, end) => {
    const bar = document.createElementNS(day.namespaceURI, "rect");
    const percent = (minutes) => `${(100 * minutes) / DAY}%`;
    const shape = { x: percent(start), width: percent(Math.max(0, end - start)), height: "100%", rx: 3 };
    for (const [name, value] of Object.entries(shape)) bar.setAttribute(name, value);
    day.append(bar);
  };
  for (const bar of document.querySelectorAll(".week.editable rect")) bar.remove();
  days.forEach((day, index) => {
    for (const [start, end] of spansOf(day)) {
      draw(day, start, end > start ? end : DAY);
      if (end < start && index < 7) draw(days[(index + 1) % 7], 0, end);
    }
  });
}

for (const day of days) {
  const input = day.nextElementSibling;
  const two = (number) => String(number).padStart(2, "0");
  const clock = (minutes) => `${two(Math.floor(minutes / 60))}:${two(minutes % 60)}`;
  const minuteAt = ({ clientX }) => {
    const { left, width } = day.getBoundingClientRect();
    const share = Math.min(1, Math.max(0, (clientX - left) / width));
    return DRAG_STEP * Math.round((share * DAY) / DRAG_STEP);
  };
  let from;
  input.addEventListener("input", drawWeek);
  day.addEventListener("pointerdown", (event) => {
    from = minuteAt(event);
    day.setPointerCapture(event.pointerId);
  });
  day.addEventListener("pointermove", (event) => {
    const to = minuteAt(event);
    if (!day.hasPointerCapture(event.pointerId) || to === from) return;
    input.value = `${clock(Math.min(from, to))}-${clock(Math.max(from, to))}`;
    drawWeek();
  });
}
drawWeek();
