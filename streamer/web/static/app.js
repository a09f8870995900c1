// The server writes all the HTML. This keeps it current, sounds the alarm and sends the buttons.

import { Link } from "./link.js";
import { morph } from "./morph.js";
import { ring } from "./sound.js";
import { localise } from "./times.js";

const PATIENCE_MS = 15000;
const SETTLE_MS = 700;
const $ = (id) => document.getElementById(id);
const address = () => location.pathname + location.search;
let pageTitle = document.title;
let shown = address();
let visits = 0;
let callsMovedAt = -Infinity;

localise(document);
setInterval(localise, 60000, document); // after midnight, "23:50" needs its day
const link = new Link(shown, showRegions, announce);

function showRegions(regions) {
  const focused = document.activeElement;
  const calls = $("now").dataset.calls;
  for (const [id, html] of Object.entries(regions)) {
    const template = document.createElement("template");
    template.innerHTML = html;
    if ($(id)) morph($(id), localise(template.content));
  }
  if (!$("now").dataset.calls.startsWith(calls)) callsMovedAt = performance.now();
  if (document.activeElement !== focused) {
    (focused.isConnected ? focused : $("main")).focus({ preventScroll: true });
  }
}

// Tell the ear, the tab and a screen reader what the page shows.
function announce() {
  const lost = link.state === "lost";
  const { tone, headline, calls } = $("now").dataset;
  const urgent = tone === "alarm" || tone === "fault";
  const message = lost ? "Connection lost" : urgent ? headline : "";
  set(document.body.dataset, "link", link.state);
  set(document, "title", message ? `⚠ ${message} · ${pageTitle}` : pageTitle);
  set($("spoken"), "textContent", message);
  const outOfSight = $("calls").getBoundingClientRect().bottom < 60;
  set($("look-up"), "hidden", !(message && outOfSight && scrollY > 0));
  set($("look-up"), "textContent", `↑ ${message}`);
  set($("look-up"), "className", lost ? "alarm" : tone);
  ring(lost && tone !== "alarm" ? "fault" : tone, message + calls);
}

function set(object, property, value) {
  if (object[property] !== value) object[property] = value;
}

function complain(text) {
  $("problem").hidden = !text;
  $("problem").textContent = text;
}

// Pages change in place, since a newly loaded one would be mute until touched again.
async function visit(url, { shows, remember }) {
  const ticket = ++visits;
  let response, html;
  try {
    response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
    html = await response.text();
  } catch {
    return complain("That page could not be fetched: there is no connection.");
  }
  if (ticket !== visits) return;
  if (response.redirected) return location.assign(response.url);
  if (!response.ok) return complain(html);
  const page = localise(new DOMParser().parseFromString(html, "text/html"));
  if (remember) history.pushState(null, "", url);
  shown = address();
  pageTitle = page.title;
  for (const id of ["nav", "calls"]) morph($(id), page.getElementById(id));
  $("page").replaceWith(page.getElementById("page"));
  link.open(shown);
  if (!shows) scrollTo(0, 0);
  $(shows ?? "main").focus({ preventScroll: !shows });
}

addEventListener("click", (event) => {
  complain("");
  const anchor = event.target.closest("a[href^='/']:not([data-leaves])");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  visit(anchor.href, { shows: anchor.dataset.shows, remember: true });
});
$("look-up").addEventListener("click", () => scrollTo(0, 0));
addEventListener("popstate", () => address() === shown || visit(location.href, {}));

addEventListener("submit", async (event) => {
  const form = event.target;
  if ("leaves" in form.dataset) return;
  event.preventDefault();
  // The second half of a double tap would land on the next room's alert, which has just moved up.
  if (form.closest("#now") && performance.now() - callsMovedAt < SETTLE_MS) return;
  try {
    const response = await fetch(form.getAttribute("action"), {
      method: "POST",
      body: new URLSearchParams(new FormData(form)),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (!response.ok) complain(`That did not work. ${await response.text()}`);
  } catch {
    complain("That did not work: there is no connection.");
  }
});

// A screen that has gone to sleep shows and sounds nothing.
const stayAwake = () => navigator.wakeLock?.request("screen").catch(() => {});
document.addEventListener("visibilitychange", stayAwake);
stayAwake();
