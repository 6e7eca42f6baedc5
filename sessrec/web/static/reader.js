"use strict";
// Every screen works without this. It adds keys and copying, and keeps your place.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

const cameBack = () => performance.getEntriesByType("navigation")[0]?.type === "back_forward";

function notice(text) {
  return Object.assign(document.createElement("p"), { className: "notice", role: "status", textContent: text });
}

// Asks the server. If that fails, `problem` says why in words, and `page` is its error page, if any.
async function ask(address) {
  try {
    const response = await fetch(address);
    const text = await response.text();
    if (response.ok) return { text };
    if (response.status === 403) return { problem: "The token has changed. Open the URL that sessrec browse prints." };
    const page = parsed(text);
    return { page, problem: page.querySelector("main .text")?.textContent ?? "The reader failed. See its terminal." };
  } catch {
    return { problem: "The reader has stopped. Run sessrec browse, and try again." };
  }
}

function parsed(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

// Returns the nodes of a part of another page, or a notice of why there are none.
async function fetchPart(address, selector) {
  const { text, page, problem } = await ask(address);
  if (problem) return [...(page?.querySelector(`main ${selector}`)?.childNodes ?? [notice(problem)])];
  const whole = parsed(text);
  return [...(whole.querySelector(selector) ?? whole.querySelector("main") ?? whole.body).childNodes];
}

function setUpTheme() {
  const button = one("#theme");
  const isDark = () =>
    localStorage.theme ? localStorage.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const show = () => {
    if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
    button.setAttribute("aria-pressed", isDark());
  };
  button.addEventListener("click", () => {
    localStorage.theme = isDark() ? "light" : "dark";
    show();
  });
  button.hidden = false;
  show();
}

// One at a time, so that a click never waits behind a hundred audits.
async function loadSlowParts() {
  for (const place of all("[data-load]")) {
    place.setAttribute("aria-busy", true);
    place.replaceChildren(...(await fetchPart(place.dataset.load, place.dataset.part ?? "body")));
    place.removeAttribute("aria-busy");
    place.removeAttribute("data-load");
    showCopyButtons();
  }
}

function showCopyButtons() {
  for (const button of all("button[data-copy]")) button.hidden = false;
}

async function copy(event) {
  const control = event.target.closest("[data-copy], [data-copy-from]");
  if (!control) return;
  event.preventDefault();
  control.dataset.label ??= control.textContent;
  one("#not-copied")?.remove();
  const { text, problem } = control.href ? await ask(control.href) : { text: control.dataset.copy };
  control.textContent = "Not copied";
  if (problem) {
    control.parentElement.after(Object.assign(notice(`Not copied: ${problem}`), { id: "not-copied" }));
  } else {
    try {
      await navigator.clipboard.writeText(text);
      control.textContent = "Copied";
    } catch {
      if (control.href) location.href = control.href; // There it can be copied by hand.
    }
  }
  setTimeout(() => (control.textContent = control.dataset.label), 1500);
}

function openTheTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (location.hash === "#first" || location.hash === "#last") {
    goTo(all("[data-stop]").at(location.hash === "#first" ? 0 : -1));
  }
  if (target?.matches("article")) goTo(target);
}

// Notes in the history which entry a link was followed from, and where on the screen it was.
function rememberThePlace(event) {
  const link = event.target.closest("a[href]");
  if (!link) return;
  const stop = link.closest(".hit, .day");
  const place = stop && { link: stop.querySelector("a").href, top: stop.getBoundingClientRect().top };
  history.replaceState({ ...history.state, place }, "");
}

function returnToThePlace() {
  const place = history.state?.place;
  const stop = place && all(".hit, .day").find((each) => each.querySelector("a")?.href === place.link);
  if (!stop) return;
  stop.focus({ preventScroll: true });
  scrollBy(0, stop.getBoundingClientRect().top - place.top);
}

function afterBack(event) {
  if (!event.persisted && !cameBack()) return;
  // A browser brings back what was last chosen in a form, which led to another list than this.
  for (const form of all("form")) form.reset();
  returnToThePlace();
}

function goTo(stop) {
  stop?.focus({ preventScroll: true });
  stop?.scrollIntoView({ block: "start" });
}

function step(forwards) {
  const stops = all("[data-stop]");
  const from = document.activeElement.closest("article, [data-stop]");
  const direction = forwards ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const isAhead = (stop) =>
    from ? from.compareDocumentPosition(stop) & direction : stop.getBoundingClientRect().top > 0 === forwards;
  const next = forwards ? stops.find(isAhead) : stops.findLast(isAhead);
  const otherPage = one(forwards ? "a[rel=next]" : "a[rel=prev]");
  if (next) goTo(next);
  else if (otherPage) location.href = otherPage.href.split("#")[0] + (forwards ? "#first" : "#last");
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "ArrowDown" && event.target.id === "words") goTo(one("[data-stop]"));
    return;
  }
  if (event.key === "j" || event.key === "k") step(event.key === "j");
  else if (event.key === "Enter" && event.target.matches(".day, .hit")) event.target.querySelector("a")?.click();
  else if (event.key === "/") {
    event.preventDefault();
    if (one("#words")) one("#words").focus();
    else one("#to-search").click();
  }
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", copy);
document.addEventListener("click", rememberThePlace);
addEventListener("pageshow", afterBack);
setUpTheme();
showCopyButtons();
openTheTarget();
loadSlowParts();
