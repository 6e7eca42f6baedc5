// A chart over time is one stop for Tab, and the arrow keys move among its bars.
function setUpBarKeys() {
  const bars = all(".over-time a");
  const makeTheStop = (stop) => bars.forEach((bar) => (bar.tabIndex = bar === stop ? 0 : -1));
  makeTheStop(bars.at(-1));
  one(".over-time")?.addEventListener("keydown", (event) => {
    const place = bars.indexOf(event.target);
    const next = bars[{ ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: bars.length - 1 }[event.key]];
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    makeTheStop(next);
    next.focus();
  });
}

setUpBarKeys();
