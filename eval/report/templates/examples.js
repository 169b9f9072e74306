
const PAGE_SIZE = 25;
const CONTEXT_WORDS = 12;

function quote(doc, label, [first, last]) {
  const before = wordsOf(doc, first - CONTEXT_WORDS, first - 1) + spaceAfter(doc, first - 1);
  const after = spaceAfter(doc, last) + wordsOf(doc, last + 1, last + CONTEXT_WORDS);
  const words = element("span", "", before, element("mark", "", wordsOf(doc, first, last)), after);
  return element("p", "quote", element("span", "", label), words);
}

function clusterExamples(data, viewer) {
  const spansOf = (example) => [example.mention, example.related].filter(Boolean);
  return {
    order: "in the order of the text",
    text(example) {
      const doc = data.documents[example.document];
      return [doc.name, ...spansOf(example).map((span) => wordsOf(doc, ...span))].join(" ");
    },
    render(example) {
      const doc = data.documents[example.document];
      const names = data.classes[example.kind];
      const missing = example.kind.startsWith("missing");
      const facts = element("div", "facts", element("b", "", names.label), element("span", "", example.type));
      if (example.distance !== "no link") facts.append(element("span", "", example.distance));
      if (missing && doc.why && !doc.why[example.mention]) facts.append(element("b", "", "lost to pruning"));
      const side = missing ? "gold" : "predicted";
      facts.append(linkButton(`Open in ${doc.name}`, () => viewer.reveal(example.document, side, example.mention)));
      const labels = [names.mention, names.related];
      return element("li", "", facts, ...spansOf(example).map((span, n) => quote(doc, labels[n], span)));
    },
  };
}

function gapExamples(data) {
  function passage(row) {
    const characters = Array.from(row.text); // Offsets count code points.
    const spans = [{ ...row.a, tag: "A" }, { ...row.b, tag: "B" }, row.pronoun].sort(longestFirst);
    const paragraph = element("p");
    nest(paragraph, 0, characters.length, spans, {
      text: (start, end) => characters.slice(start, end).join(""),
      open({ tag }) {
        const mark = element("mark", tag ? "" : "pronoun");
        if (tag) mark.dataset.tag = tag;
        return mark;
      },
    });
    return paragraph;
  }

  function choices(row) {
    const names = { A: `A: ${row.a.text}`, B: `B: ${row.b.text}`, neither: "Neither" };
    const rows = Object.entries(names).map(([choice, name]) => {
      const includes = (answer) => answer === choice || (answer === "both" && choice !== "neither");
      const gold = includes(row.gold);
      const said = includes(row.answer) && verdict(gold ? "answered" : "✗ answered", !gold);
      return choiceRow(element("span", "", name, gold && verdict("✓ gold"), said), row.probabilities?.[choice]);
    });
    return element("div", "", ...rows);
  }

  return {
    order: data.examples[0].row.confidence === null ? "in the order of the key" : "the most confident first",
    text: ({ row }) => `${row.id} ${row.text}`,
    render({ kind, row }) {
      const facts = [row.id, row.gender].map((fact) => element("span", "", fact));
      const heading = element("div", "facts", element("b", "", data.classes[kind].label), ...facts);
      return element("li", "", heading, element("div", "row", passage(row), choices(row)));
    },
  };
}

function setUpExamples(panel, data, view) {
  const card = panel.querySelector(".examples");
  const [controls, status, list, more] = card.children;
  const bars = [...panel.querySelectorAll("button.bar")];

  function addControl(label, control) {
    controls.append(element("label", "", `${label} `, control));
    control.addEventListener("input", filter);
    return control;
  }
  const menu = (label, options) =>
    addControl(label, element("select", "", ...options.map(([value, text]) => new Option(text, value))));

  const classes = Object.entries(data.classes).map(([kind, { label }]) => [kind, label]);
  const kinds = menu("Class", [["", "All errors"], ...classes, ...(data.classes.correct ? [["*", "All rows"]] : [])]);
  const facets = Object.entries(data.facets)
    .filter(([, [, values]]) => values.length > 1)
    .map(([facet, [label, values]]) => [facet, menu(label, [["", "All"], ...values.map((value) => [value, value])])]);
  const search = addControl("Search", Object.assign(element("input"), { type: "search" }));
  let matching = [];

  function showMore() {
    const shown = list.children.length;
    list.append(...matching.slice(shown, shown + PAGE_SIZE).map(view.render));
    more.hidden = list.children.length === matching.length;
    const counts = `${list.children.length.toLocaleString("en")} of ${matching.length.toLocaleString("en")}`;
    const meaning = data.classes[kinds.value]?.meaning ?? "";
    status.textContent = matching.length ? `${meaning} Showing ${counts}, ${view.order}.` : "Nothing matches.";
  }

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    const inClass = ({ kind }) => (kinds.value ? [kind, "*"].includes(kinds.value) : kind !== "correct");
    matching = data.examples.filter(
      (example) =>
        inClass(example) &&
        facets.every(([facet, { value }]) => !value || example[facet] === value) &&
        (!wanted || view.text(example).toLowerCase().includes(wanted)),
    );
    for (const bar of bars) bar.setAttribute("aria-pressed", bar.dataset.kind === kinds.value);
    list.replaceChildren();
    showMore();
  }

  more.addEventListener("click", showMore);
  for (const bar of bars) {
    bar.addEventListener("click", () => {
      for (const control of [search, ...facets.map(([, select]) => select)]) control.value = "";
      kinds.value = bar.dataset.kind;
      filter();
      card.querySelector("h2").focus({ preventScroll: true });
      card.querySelector("h2").scrollIntoView();
    });
  }
  filter();
}
