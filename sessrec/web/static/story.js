// A feature's or a session's page: the outline follows the reading, and arrows move in long rows.

function setUpOutline() {
  const outline = one("#outline");
  if (!outline) return;
  const list = outline.querySelector("nav");
  const links = [...list.querySelectorAll("a")];
  const entries = all("main > article");
  const wide = matchMedia("(min-width: 64rem)");

  // The entries at a page's end never reach the top, so one that has the focus comes first.
  const entryBeingRead = () => {
    const top = one(".views").getBoundingClientRect().bottom + 24;
    const inSight = entries.filter((entry) => {
      const box = entry.getBoundingClientRect();
      return box.bottom > top && box.top < innerHeight;
    });
    return inSight.find((entry) => entry.contains(document.activeElement)) ?? inSight[0] ?? entries[0];
  };
  const showPlace = () => {
    const anchor = `#${entryBeingRead()?.id}`;
    const current = links.find((link) => link.hash === anchor) ?? links[0];
    if (!current) return;
    for (const link of links) link.ariaCurrent = link === current ? "location" : null;
    if (list.contains(document.activeElement)) return;
    makeTheOnlyTabStop(current, links);
    const offset = current.offsetTop - list.scrollTop;
    if (offset < 0 || offset + current.offsetHeight > list.clientHeight) {
      list.scrollTop = current.offsetTop - list.clientHeight / 2;
    }
  };
  const foldIfNarrow = () => (outline.open = wide.matches);

  wide.addEventListener("change", foldIfNarrow);
  list.addEventListener("click", foldIfNarrow);
  outline.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    foldIfNarrow();
    outline.querySelector("summary").focus();
  });
  outline.addEventListener("toggle", showPlace);
  document.addEventListener("scroll", showPlace);
  for (const entry of entries) entry.addEventListener("focusin", showPlace);
  foldIfNarrow();
  showPlace();
}

function makeTheOnlyTabStop(chosen, links) {
  for (const link of links) link.tabIndex = link === chosen ? 0 : -1;
}

// The outline and the chart are each one press of Tab. The chart may arrive after the page.
function moveWithinRow(event) {
  const row = event.target.closest("#outline nav, .effort svg");
  if (!row || event.ctrlKey || event.metaKey || event.altKey) return;
  const links = [...row.querySelectorAll("a")];
  const at = links.indexOf(event.target);
  if (event.key === "Tab") makeTheOnlyTabStop(event.target, links);
  const places = {
    ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1,
    Home: 0, End: links.length - 1,
  };
  if (!(event.key in places)) return;
  event.preventDefault();
  links[places[event.key]]?.focus();
}

document.addEventListener("keydown", moveWithinRow);
setUpOutline();
