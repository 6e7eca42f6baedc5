// Opens a search hit at its words. In the address, `mark` has the words as the record spells them,
// and `snippet` the text around them, which tells their place from others in the same entry.

const wordsIn = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

// Returns an element's text, and each of its text nodes with the place where it starts.
function textWithNodes(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  let text = "";
  while (walker.nextNode()) {
    nodes.push({ node: walker.currentNode, start: text.length });
    text += walker.currentNode.data;
  }
  return { text, nodes };
}

// Marks each occurrence of the forms, and returns its marks with the text around it.
function markForms(element, forms) {
  const { text, nodes } = textWithNodes(element);
  const starts = new Set(nodes.map(({ start }) => start));
  const isEdge = (at) => starts.has(at) || !/^([a-z0-9]{2}|[A-Z][a-z0-9])$/.test(text.slice(at - 1, at + 1));
  const patterns = forms.map((form) => wordsIn(form).map(inAnyComposition).join("[^\\p{L}\\p{N}]*"));
  const matches = [...text.matchAll(new RegExp(patterns.join("|"), "giu"))];
  const places = [];
  for (const match of matches.reverse()) { // From the end, so that earlier offsets stay true.
    const from = match.index;
    const to = from + match[0].length;
    if (!isEdge(from) || !isEdge(to)) continue;
    const parts = nodes.filter(({ node, start }) => start < to && start + node.length > from && node.data.trim());
    const marks = parts.map(({ node, start }) => markPart(node, from - start, to - start));
    places.unshift({ marks, around: text.slice(Math.max(from - 60, 0), to + 140) });
  }
  return places;
}

function inAnyComposition(word) {
  return `(?:${word}|${word.normalize("NFD")})`;
}

function markPart(node, from, to) {
  const range = new Range();
  range.setStart(node, Math.max(from, 0));
  range.setEnd(node, Math.min(to, node.length));
  const mark = document.createElement("mark");
  range.surroundContents(mark);
  return mark;
}

// Chooses the place with the most of the snippet's words around it. A fold's summary only repeats
// what is inside, so it loses a tie.
function likeliestPlace(places, snippet) {
  const wanted = new Set(wordsIn(snippet));
  const score = ({ marks, around }) => {
    const shared = new Set(wordsIn(around).filter((word) => wanted.has(word)));
    return shared.size - (marks[0].closest("summary") ? 0.5 : 0);
  };
  const scores = places.map(score);
  return places[scores.indexOf(Math.max(...scores))];
}

// Shows the snippet in an entry that doesn't show the words itself, such as a session's name.
function quoteSnippet(entry, snippet) {
  const quote = notice(`Found by search: ${snippet}`);
  entry.prepend(quote);
  return quote;
}

function landOnTheWords() {
  const parameters = new URLSearchParams(location.search);
  const forms = (parameters.get("mark") ?? "").split("|").filter((form) => wordsIn(form).length);
  const snippet = parameters.get("snippet") ?? "";
  const entry = document.getElementById(location.hash.slice(1));
  if (!entry || !forms.length) return;
  let places = markForms(entry, forms);
  if (!places.length) places = markForms(quoteSnippet(entry, snippet), forms);
  const mark = likeliestPlace(places, snippet)?.marks[0];
  if (!mark) return;
  mark.id = "found";
  for (let fold = mark.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  if (cameBack()) return;
  const show = () => mark.scrollIntoView({ block: "center" });
  show();
  addEventListener("load", show); // The browser goes to the anchor until then.
}

landOnTheWords();
