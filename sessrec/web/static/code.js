// In Files, a click on the code opens its line, and the arrow keys go from line to line.

function setUpLines() {
  const source = one("#lines");
  if (!source) return;
  let timer;
  source.addEventListener("click", (event) => {
    const line = event.target.closest(".line");
    clearTimeout(timer);
    if (!line || event.target.closest("a")) return;
    // The wait lets a double click select a word.
    timer = setTimeout(() => getSelection().isCollapsed && line.querySelector(".number").click(), 300);
  });
  source.addEventListener("keydown", (event) => {
    const line = event.target.closest(".line");
    const distance = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!line || !distance || event.shiftKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    const lines = all(".line");
    lines[lines.indexOf(line) + distance]?.querySelector(".number").focus();
  });
  // Not sooner, since the browser's own jump to the line takes the focus away.
  addEventListener("load", () => one(".line:target .number")?.focus({ preventScroll: true }));
}

setUpLines();
