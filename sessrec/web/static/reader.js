"use strict";
// Every screen works without this. It adds keys, copying, and search as you type.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

async function fetchPart(address, selector) {
  const response = await fetch(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return [...(page.querySelector(selector) ?? page.querySelector("main") ?? page.body).childNodes];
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
    place.replaceChildren(...(await fetchPart(place.dataset.load, place.dataset.part ?? "body")));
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
  try {
    const text = control.dataset.copy ?? (await (await fetch(control.href)).text());
    await navigator.clipboard.writeText(text);
    control.textContent = "Copied";
  } catch {
    if (control.href) location.href = control.href;
    else control.textContent = "Not copied";
  }
  setTimeout(() => (control.textContent = control.dataset.label), 1500);
}

function setUpSearch() {
  const words = one("#words");
  if (!words) return;
  let latest = 0;
  let timer;
  const search = async () => {
    const number = ++latest;
    const address = `/search?${new URLSearchParams(new FormData(words.form))}`;
    const hits = await fetchPart(address, "#hits");
    if (number !== latest) return;
    one("#hits").replaceChildren(...hits);
    history.replaceState(null, "", address);
  };
  words.form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, 90);
  });
}

// A hit may be inside a fold.
function openTheTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (location.hash === "#first" || location.hash === "#last") {
    goTo(all("[data-stop]").at(location.hash === "#first" ? 0 : -1));
  }
  if (!target?.matches("article")) return;
  const words = (new URLSearchParams(location.search).get("q") ?? "").toLowerCase().match(/[\p{L}\p{N}]+/gu);
  for (const fold of words ? target.querySelectorAll("details") : []) {
    fold.open ||= words.every((word) => fold.textContent.toLowerCase().includes(word));
  }
  goTo(target);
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
setUpTheme();
showCopyButtons();
setUpSearch();
openTheTarget();
loadSlowParts();
