// Search as you type.

function setUpSearch() {
  const form = one("#words")?.form;
  if (!form) return;
  let latest = 0;
  let timer;
  const search = async () => {
    const number = ++latest;
    const values = new FormData(form);
    const address = `/search?${new URLSearchParams(values)}`;
    const hits = await fetchPart(address, "#hits");
    if (number !== latest) return;
    one("#hits").replaceChildren(...hits);
    history.replaceState(null, "", address);
    // Back resets the form, which must then agree with these hits.
    for (const input of form.querySelectorAll("input")) input.defaultValue = values.get(input.name) ?? "";
    for (const option of form.querySelectorAll("option")) {
      option.toggleAttribute("selected", option.value === values.get(option.closest("select").name));
    }
  };
  form.addEventListener("input", () => {
    latest++;
    clearTimeout(timer);
    timer = setTimeout(search, 90);
  });
}

setUpSearch();
