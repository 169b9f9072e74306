// The viewer of documents: its controls, its chosen mention and its keys.

const SENTENCES_LAID_OUT_AT_ONCE = 500;
const DOCUMENTS_SUGGESTED = 12;
const LEAST_PANEL_SHOWN = 200; // Pixels.
const PANE_MARGIN = 60;

// Where else the words are, for a reader whose document lacks them.
function otherDocuments(documents, doc, query) {
  const search = searchFor(query);
  const has = (other) => sentenceBounds(other).some(([from, to]) => search(wordsOf(other, from, to - 1)).length);
  const others = documents.filter((other) => other !== doc && has(other));
  const links = others
    .slice(0, DOCUMENTS_SUGGESTED)
    .map(({ name }) => link(name, { document: name, mention: "", find: query }));
  return others.length ? [` Found in ${counted(others.length, "other document")}: `, ...joined(links, ", ")] : [];
}

// A mention that is out of view, or nearly so, comes to the middle, where there is text on both sides of it.
function scrollToShow(node, pane) {
  const offset = () => node.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  if (offset() > PANE_MARGIN && offset() < pane.clientHeight - PANE_MARGIN) return;
  node.scrollIntoView({ block: "nearest" }); // In a long document, this lays the sentence out.
  pane.scrollTop += offset() - pane.clientHeight / 2;
}

function setUpDocuments(card, { documents, examples, classes }) {
  const part = (name) => card.querySelector(`.${name}`);
  const [chooser, finder, onlyErrors, clear] = ["chooser", "finder", "only-errors", "clear"].map(part);
  const [status, viewer, sentences, panel] = ["status", "viewer", "sentences", "inspector"].map(part);
  const [inspect, light, preview] = [setUpInspector(panel), lamp("lit"), lamp("hovered")];
  const change = (changes) => go({ in: "documents", example: "", ...changes });
  let view, rows, filtered, current, crossing;

  function open(doc) {
    const errors = examples.filter((example) => documents[example.document] === doc);
    view = { doc, classes, ...align(doc, errors) };
    rows = sentenceRows(view);
    sentences.replaceChildren(sentences.firstElementChild);
    for (const row of rows) sentences.append(row);
    sentences.classList.toggle("long", rows.length > SENTENCES_LAID_OUT_AT_ONCE);
    sentences.scrollTop = 0;
    filtered = current = null;
  }

  function filter(query) {
    const search = searchFor(query);
    const found = rows.filter((row) => !query || search(row.cells[0].textContent).length);
    const kept = new Set(found.filter((row) => row.hasError || !onlyErrors.checked));
    for (const row of rows) row.hidden = !kept.has(row);
    const wanted = [query && `“${query}”`, onlyErrors.checked && "an error"].filter(Boolean).join(" and ");
    const count = kept.size
      ? `${kept.size} of ${counted(rows.length, "sentence")} with`
      : "No sentence of this document has";
    const elsewhere = query && !kept.size ? otherDocuments(documents, view.doc, query) : [];
    status.replaceChildren(wanted && `${count} ${wanted}.`, ...elsewhere);
    clear.hidden = !wanted;
    makeTabStop(visible().find((mention) => mention === current) ?? visible()[0]);
  }

  // One mention at a time is a tab stop; keys reach the rest.
  function makeTabStop(mention) {
    sentences.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
    mention?.nodes.find((node) => !node.closest("[hidden]"))?.setAttribute("tabindex", 0);
  }

  function visible(side = "sentence") {
    const nodes = sentences.querySelectorAll(`.${side} .mention:not(.sentence[hidden] *)`);
    return [...new Set([...nodes].map((node) => node.mention))];
  }

  function select(mention) {
    for (const node of current?.nodes ?? []) node.classList.remove("current");
    current = mention;
    for (const node of current?.nodes ?? []) node.classList.add("current");
    light(mention?.entity.group);
    inspect(view, mention);
  }

  function draw() {
    const doc = named("document", (name) => documents.find((each) => each.name === name)) ?? documents[0];
    if (doc !== view?.doc) open(doc);
    chooser.selectedIndex = documents.indexOf(doc);
    finder.value = place.find ?? "";
    onlyErrors.checked = Boolean(place.errors);
    const mention = named("mention", (id) => view.mentions.get(id));
    if (mention !== current) select(mention);
    const query = finder.value.trim();
    if (filtered !== `${onlyErrors.checked} ${query}`) filter(query);
    filtered = `${onlyErrors.checked} ${query}`;
    highlight(
      "find",
      rows.flatMap((row) => (row.hidden ? [] : row.cells)),
      query,
    );
  }

  // The filters stay as they are, and this one sentence is let through.
  function reveal(mention) {
    const [node] = mention.nodes;
    node.closest(".sentence").hidden = false;
    node.focus({ preventScroll: true });
    viewer.scrollIntoView({ block: "nearest" });
    scrollToShow(node, sentences);
  }

  function choose(mention) {
    makeTabStop(mention);
    if (mention !== current) change({ document: view.doc.name, mention: mention.id });
  }

  function across(side) {
    if (side === current.side) return undefined;
    const others = visible(side);
    const nearest = others.find((other) => longestFirst(other, current) >= 0) ?? others.at(-1);
    const to = crossing?.to === current ? crossing.from : (current.twin ?? nearest);
    crossing = { from: current, to };
    return to;
  }

  function along(by) {
    const others = visible(current.side);
    return others[others.indexOf(current) + by];
  }

  // Goes round `mentions`, in which the chosen one may stand as its twin.
  function around(mentions, by) {
    const index = mentions.findIndex((mention) => mention === current || mention === current.twin);
    return mentions.at((index + by) % mentions.length);
  }

  function nextError(by) {
    const stops = [...view.mentions.values()].filter(
      (mention) =>
        mention === current ||
        (isWrong(mention) && mention !== current.twin && (mention.side === "gold" || !mention.twin)),
    );
    return around(stops.sort(longestFirst), by);
  }

  const moves = {
    ArrowDown: () => along(1),
    ArrowUp: () => along(-1),
    ArrowLeft: () => across("gold"),
    ArrowRight: () => across("predicted"),
    n: () => around(differencesFirst(current.entity.group), 1),
    p: () => around(differencesFirst(current.entity.group), -1),
    e: () => nextError(1),
    E: () => nextError(-1),
  };

  function press(key) {
    if (key === "Escape") return change({ mention: "" });
    const next = moves[key]();
    if (next) reveal(next);
  }

  for (const { name, f1 } of documents) chooser.add(new Option(`${name} (F1 ${f1.toFixed(1)})`));
  chooser.addEventListener("change", () =>
    jump({ in: "documents", document: documents[chooser.selectedIndex].name, mention: "", example: "" }),
  );
  finder.addEventListener("input", () => change({ find: finder.value }));
  onlyErrors.addEventListener("input", () => jump({ in: "documents", example: "", errors: onlyErrors.checked ? "only" : "" }));
  clear.addEventListener("click", () => {
    jump({ in: "documents", example: "", find: "", errors: "" });
    finder.focus();
  });
  sentences.addEventListener("mouseover", ({ target }) => preview(target.mention?.entity.group));
  sentences.addEventListener("mouseleave", () => preview());
  sentences.addEventListener("focusin", ({ target }) => target.mention && choose(target.mention));
  sentences.addEventListener("click", ({ target }) => {
    if (!target.mention) return;
    choose(target.mention);
    if (panel.getBoundingClientRect().top > innerHeight - LEAST_PANEL_SHOWN)
      viewer.scrollIntoView({ block: "nearest" });
  });
  viewer.addEventListener("keydown", (event) => {
    const isOurs = event.key === "Escape" || event.key in moves;
    if (!isOurs || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.mention) choose(event.target.mention);
    else if (!current || event.key.startsWith("Arrow")) return;
    event.preventDefault();
    press(event.key);
  });
  for (const key of panel.querySelectorAll("[data-key]")) key.addEventListener("click", () => press(key.dataset.key));

  return {
    draw,
    arrive() {
      if (!current) return card.scrollIntoView();
      if (!card.contains(document.activeElement)) card.scrollIntoView();
      reveal(current);
    },
  };
}
