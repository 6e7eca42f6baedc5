"use strict";
{
  const [text, agent, unfold, theme, count, nothing, filters] = [
    "text", "agent", "unfold", "theme", "count", "nothing", "filters",
  ].map((id) => document.getElementById(id));
  const days = [...document.querySelectorAll("section")].map((section) => ({
    section,
    entries: [...section.querySelectorAll("article")],
  }));
  const total = days.reduce((sum, day) => sum + day.entries.length, 0);

  const lowered = new Map();
  const textOf = (entry) => {
    if (!lowered.has(entry)) {
      // Without the spaces, a fold's summary and its content would run together as one word.
      const walker = document.createTreeWalker(entry, NodeFilter.SHOW_TEXT);
      const parts = [];
      while (walker.nextNode()) parts.push(walker.currentNode.data);
      lowered.set(entry, parts.join(" ").toLowerCase());
    }
    return lowered.get(entry);
  };

  const filter = () => {
    const words = text.value.toLowerCase().split(/\s+/).filter(Boolean);
    const wanted = agent.value;
    let shown = 0;
    for (const { section, entries } of days) {
      const before = shown;
      for (const entry of entries) {
        const matches =
          (wanted === "*" || entry.dataset.agent === wanted) &&
          words.every((word) => textOf(entry).includes(word));
        entry.toggleAttribute("hidden", !matches);
        if (matches) shown += 1;
      }
      section.toggleAttribute("hidden", shown === before);
    }
    count.textContent = `${shown.toLocaleString("en")} of ${total.toLocaleString("en")}`;
    nothing.hidden = shown > 0;
  };

  const clearFilters = () => {
    text.value = "";
    agent.value = "*";
    filter();
  };

  const toggle = (button) => {
    const pressed = button.getAttribute("aria-pressed") !== "true";
    button.setAttribute("aria-pressed", pressed);
    return pressed;
  };

  text.addEventListener("input", filter);
  agent.addEventListener("change", filter);
  unfold.addEventListener("click", () => {
    const open = toggle(unfold);
    for (const fold of document.querySelectorAll("details")) fold.open = open;
  });
  theme.addEventListener("click", () => {
    document.documentElement.dataset.theme = toggle(theme) ? "dark" : "light";
  });
  // A bar or a turning point may lead to an entry that the filters hide.
  document.querySelector("header").addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (link && document.querySelector(link.getAttribute("href")).hidden) clearFilters();
  });
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "/" && event.target !== text) {
      event.preventDefault();
      text.focus();
    } else if (event.key === "Escape") {
      clearFilters();
    }
  });

  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const followSystem = () => {
    if (!document.documentElement.dataset.theme) {
      theme.setAttribute("aria-pressed", systemIsDark.matches);
    }
  };
  systemIsDark.addEventListener("change", followSystem);
  followSystem();

  // The controls do nothing without this script, so only it shows them.
  filters.hidden = theme.hidden = false;
  filter();
}
