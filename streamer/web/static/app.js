// The server writes all the HTML. This keeps it current, sounds the alarm and sends the buttons.

import { Link } from "./link.js";
import { morph } from "./morph.js";
import { checkLogin, signInAgain } from "./session.js";
import { ring } from "./sound.js";
import { whileWatchingTaps } from "./taps.js";
import { localise } from "./times.js";

const PATIENCE_MS = 15000;
const NOTICE_MS = 10000;
const $ = (id) => document.getElementById(id);
const address = () => location.pathname + location.search;
let pageTitle = document.title;
let shown = address();
let visits = 0;
let noticeTimer;

localise(document);
setInterval(localise, 60000, document); // after midnight, "23:50" needs its day
const link = new Link(shown, showRegions, announce, checkLogin);

function showRegions(regions) {
  if (regions.later && document.readyState === "loading") {
    return addEventListener("DOMContentLoaded", () => showRegions(regions));
  }
  const focused = document.activeElement;
  for (const [id, html] of Object.entries(regions)) {
    const template = document.createElement("template");
    template.innerHTML = html;
    if ($(id)) whileWatchingTaps(() => morph($(id), localise(template.content)));
  }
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
  if (document.body.dataset.link !== link.state) {
    whileWatchingTaps(() => (document.body.dataset.link = link.state));
    if (!lost) notify(); // whatever failed for want of a connection is over
  }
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

// Show a "problem" or a "reply" for a while, in place of the last one.
function notify(kind, text) {
  for (const id of ["problem", "reply"]) {
    $(id).textContent = id === kind ? text : "";
    $(id).hidden = !$(id).textContent;
  }
  clearTimeout(noticeTimer);
  if (kind) noticeTimer = setTimeout(notify, NOTICE_MS);
}

// Pages change in place, since a newly loaded one would be mute until touched again.
async function visit(url, { shows, remember }) {
  const ticket = ++visits;
  let response, html;
  try {
    response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
    html = await response.text();
  } catch {
    return notify("problem", "That page could not be fetched: there is no connection.");
  }
  if (ticket !== visits) return;
  if (response.redirected) return location.assign(response.url);
  if (!response.ok) return notify("problem", reasonFor(response, html));
  const page = localise(new DOMParser().parseFromString(html, "text/html"));
  if (remember) history.pushState(null, "", url);
  shown = address();
  pageTitle = page.title;
  whileWatchingTaps(() => {
    for (const id of ["nav", "calls"]) morph($(id), page.getElementById(id));
    $("page").replaceWith(page.getElementById("page"));
    if (!shows) scrollTo(0, 0);
    $(shows ?? "main").focus({ preventScroll: !shows });
  });
  link.open(shown);
}

// A proxy whose dashboard is down answers with a page of its own.
const reasonFor = (response, text) =>
  response.headers.get("Content-Type")?.startsWith("text/plain")
    ? text
    : "The dashboard is not answering.";

addEventListener("click", (event) => {
  if (event.target.closest("[data-prints]")) return print();
  const anchor = event.target.closest("a[href^='/']:not([data-leaves])");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  notify();
  visit(anchor.href, { shows: anchor.dataset.shows, remember: true });
});
$("look-up").addEventListener("click", () => scrollTo(0, 0));
addEventListener("popstate", () => address() === shown || visit(location.href, {}));

addEventListener("submit", async (event) => {
  const form = event.target;
  if ("leaves" in form.dataset) return;
  event.preventDefault();
  notify();
  try {
    const response = await fetch(form.getAttribute("action"), {
      method: "POST",
      body: new URLSearchParams(new FormData(form)),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const text = await response.text();
    if (response.status === 401) signInAgain();
    else if (response.ok) notify("reply", text);
    else notify("problem", `That did not work. ${reasonFor(response, text)}`);
  } catch {
    notify("problem", "That did not work: there is no connection.");
  }
});

// A screen that has gone to sleep shows and sounds nothing. A browser takes the lock back from a
// hidden page, and some grant it only after a touch.
let wakeLock;
async function stayAwake() {
  if (!wakeLock || wakeLock.released) {
    wakeLock = await navigator.wakeLock?.request("screen").catch(() => {});
  }
}
for (const moment of ["visibilitychange", "click"]) document.addEventListener(moment, stayAwake);
stayAwake();
