// One tap is one action, on what was under the finger before the page moved. A live page moves at
// any moment, and a finger that is already on its way cannot follow it.

const REACTION_MS = 500; // from seeing a control to touching it
const DOUBLE_TAP_MS = 800;
const FRAMES_MS = 50; // by which an animation's clock may run ahead of a touch's
const KEPT_MS = 10000; // longer than any press
const CONTROLS = "a[href], button, select, input:not([type=hidden]), textarea, label, summary";

const main = document.getElementById("main");
let moves = []; // oldest first: when the page moved, where its controls had been, and the scroll
let selfScrolled = 0; // what of the scroll is the page's doing, and not the reader's
const scrolled = () => scrollY - selfScrolled;
let touch; // where and when the finger last came down
let pressed; // where and when a form's button was last tapped

// Make every change to the page through this.
export function whileWatchingTaps(change) {
  const [before, scrolledBefore] = [places(), scrolled()];
  change();
  const moved = [...places()].filter(([control, place]) => !isSame(place, before.get(control)));
  selfScrolled = scrollY - scrolledBefore;
  if (!moved.length && [...before.keys()].every((control) => control.isConnected)) return;
  const at = performance.now();
  moves = [...moves.filter((move) => at - move.at < KEPT_MS), { at, before, scrolledBefore }];
  // What has only just arrived neither takes a tap nor lights up under one.
  const holdMs = Math.max(REACTION_MS, (pressed?.at ?? 0) + DOUBLE_TAP_MS - at) + FRAMES_MS;
  for (const [control] of moved) {
    control.animate({ pointerEvents: ["none", "none"] }, holdMs).startTime = at;
  }
}

function places() {
  // What lies in a closed <details> is not drawn, yet has a box.
  const controls = [...main.querySelectorAll(CONTROLS)].filter(
    (each) => each.matches("summary") || !each.closest("details:not([open])"),
  );
  return new Map(controls.map((each) => [each, { box: boxOf(each), meaning: meaningOf(each) }]));
}

// A tile's link covers the whole tile.
const boxOf = (control) =>
  (control.matches(".tile h2 a") ? control.closest(".tile") : control).getBoundingClientRect();

// An update may put an element to another use, so the element alone does not say what a tap does.
function meaningOf(control) {
  const fields = [...(control.form?.querySelectorAll("[type=hidden]") ?? [])];
  const action = control.form?.getAttribute("action");
  return JSON.stringify([control.href, action, fields.map((field) => field.value)]);
}

const isSame = (place, other) =>
  place.meaning === other?.meaning &&
  ["top", "left"].every((edge) => Math.abs(place.box[edge] - other.box[edge]) < 4);

const holds = (box, x, y) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;

// The control that the tap was meant for, if it is still to be had.
function aimedAt(target) {
  const { x, y, at } = touch;
  if (pressed && at - pressed.at < DOUBLE_TAP_MS && holds(pressed.box, x, y)) return null;
  const move = moves.find((each) => at - each.at < REACTION_MS);
  if (!move) return target;
  const yThen = y + scrolled() - move.scrolledBefore;
  const [control, place] = [...move.before].findLast(([, { box }]) => holds(box, x, yThen)) ?? [];
  return control?.isConnected && meaningOf(control) === place.meaning ? control : null;
}

main.addEventListener("pointerdown", (event) => {
  touch = { x: event.clientX, y: event.clientY, at: event.timeStamp };
});

main.addEventListener("click", (event) => {
  if (!touch || !event.detail) return; // a key, or a tap that has been passed on
  const target = event.target.closest(CONTROLS);
  const aimed = aimedAt(target);
  if (aimed?.matches("form button")) {
    const box = aimed === target ? boxOf(aimed) : new DOMRect(touch.x - 24, touch.y - 24, 48, 48);
    pressed = { box, at: touch.at };
  }
  if (aimed === target || aimed?.contains(target)) return;
  event.preventDefault();
  event.stopPropagation();
  setTimeout(() => aimed?.click());
});
