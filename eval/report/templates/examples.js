// The list of examples, with its filters. `view` knows what an example is made of.

const PAGE_SIZE = 25;
const EVERY_CLASS = "all";

function exampleItem(example, label, view) {
  const here = { in: "examples", example: example.id };
  const facts = view.facts(example).map((fact) => element("span", "searched", fact));
  const links = view.targets(example).map(([name, target]) => link(`Open in ${name}`, target, here));
  const own = Object.assign(link(element("b", "searched", label), here), { title: "The address of this example" });
  const item = element("li", "", element("div", "facts", own, ...facts, ...links), ...view.body(example));
  return Object.assign(item, { example, tabIndex: -1 });
}

// By their keys in the address.
function addMenus(parent, { classes, facets, menu: [title, usual] }) {
  const kinds = Object.entries(classes).map(([kind, { label }]) => [kind, label]);
  const menus = [["class", title, [["", usual], ...kinds, ...(classes.correct ? [[EVERY_CLASS, "All rows"]] : [])]]];
  for (const [facet, [label, values]] of Object.entries(facets)) {
    if (values.length > 1) menus.push([facet, label, [["", "All"], ...values.map((value) => [value, value])]]);
  }
  return menus.map(([key, label, options]) => {
    const select = element("select", "", ...options.map(([value, text]) => new Option(text, value)));
    select.autocomplete = "off";
    parent.append(element("label", "", `${label} `, select));
    return [key, select];
  });
}

function setUpExamples(card, data, view) {
  const part = (name) => card.querySelector(`.${name}`);
  const [searchBox, clear, status, list, earlier, more] = ["search", "clear", "status", "list", "earlier", "more"].map(
    part,
  );
  const menus = addMenus(part("menus"), data);
  const noFilters = Object.fromEntries(menus.map(([key]) => [key, ""]));
  const change = (changes) => go({ in: "examples", example: "", ...changes });
  const choose = (changes) => jump({ in: "examples", example: "", ...changes });
  const labelOf = ({ kind }) => data.classes[kind].label;
  const itemOf = (example) => [...list.children].find((item) => item.example === example);
  let listed, chosen, matching, outside, hidden, from, to;

  function passesMenus(example) {
    const inClass = place.class ? [example.kind, EVERY_CLASS].includes(place.class) : example.kind !== "correct";
    return inClass && menus.slice(1).every(([facet]) => !place[facet] || example[facet] === place[facet]);
  }

  // An example that is asked for by name and fails the filters is shown above the others, and is not counted.
  function filter(query) {
    const search = searchFor(query);
    const shown = (example) => [labelOf(example), ...view.facts(example), ...view.texts(example)];
    const found = new Set(
      data.examples.filter((example) => !query || shown(example).some((text) => search(text).length)),
    );
    const isNamed = (example) => view.names(example).some((name) => collator.compare(name, query) === 0);
    const passes = (example) => passesMenus(example) && (found.has(example) || isNamed(example));
    matching = data.examples.filter(passes);
    outside = data.examples.filter((example) => (example === chosen || isNamed(example)) && !passes(example));
    hidden = query ? [...found].filter((example) => !passes(example) && !outside.includes(example)).length : 0;
    from = to = PAGE_SIZE * Math.floor(Math.max(matching.indexOf(chosen), 0) / PAGE_SIZE);
    const apart = outside.map((example) => exampleItem(example, labelOf(example), view));
    for (const item of apart) item.className = "outside";
    list.replaceChildren(...apart, ...items(from, (to += PAGE_SIZE)));
  }

  function items(start, end) {
    return matching.slice(start, end).map((example) => exampleItem(example, labelOf(example), view));
  }

  function describe(query) {
    const range = `${from + 1} to ${Math.min(to, matching.length)} of ${matching.length.toLocaleString("en")}`;
    const nothing = query && !outside.length ? `No example here has “${query}” as whole words.` : "No example passes the filters.";
    const meaning = data.classes[place.class]?.meaning ?? "";
    status.replaceChildren(matching.length ? `${meaning} Showing ${range}, ${data.order}. ` : `${nothing} `);
    if (outside.length) status.append("The shaded example is outside the filters, and is not counted. ");
    const everywhere = { in: "examples", ...noFilters, class: data.classes.correct ? EVERY_CLASS : "", search: query };
    if (hidden) status.append(link(`Show ${hidden.toLocaleString("en")} more that the filters hide`, everywhere));
  }

  function draw() {
    for (const [key, select] of menus) {
      select.value = named(key, (value) => [...select.options].find((option) => option.value === value))?.value ?? "";
    }
    searchBox.value = place.search ?? "";
    chosen = named("example", (id) => data.examples.find((example) => example.id === id));
    const query = searchBox.value.trim();
    const filters = [query, ...menus.map(([, select]) => select.value)];
    if (listed !== JSON.stringify(filters) || (chosen && !itemOf(chosen)) || outside.some((it) => it !== chosen && !query)) filter(query);
    listed = JSON.stringify(filters);
    describe(query);
    clear.hidden = !filters.some(Boolean);
    earlier.hidden = from === 0;
    more.hidden = to >= matching.length;
    for (const item of list.children) item.ariaCurrent = item.example === chosen;
    for (const bar of card.parentElement.querySelectorAll("a.bar")) bar.ariaCurrent = bar.dataset.value === place.class;
    highlight("search", list.querySelectorAll(".searched"), query);
  }

  function arrive() {
    const target = itemOf(chosen) ?? card.querySelector("h2");
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  }

  function moveTo(example) {
    change({ example: example.id });
    itemOf(example).focus();
  }

  for (const [key, select] of menus) select.addEventListener("input", () => choose({ [key]: select.value }));
  searchBox.addEventListener("input", () => change({ search: searchBox.value }));
  clear.addEventListener("click", () => {
    choose({ ...noFilters, search: "" });
    searchBox.focus();
  });
  more.addEventListener("click", () => {
    list.append(...items(to, (to += PAGE_SIZE)));
    moveTo(matching[to - PAGE_SIZE]);
  });
  earlier.addEventListener("click", () => {
    from -= PAGE_SIZE;
    list.children[outside.length].before(...items(from, from + PAGE_SIZE));
    moveTo(matching[from + PAGE_SIZE - 1]);
  });
  // A figure counts the whole key, so its link drops every other filter.
  for (const anchor of card.parentElement.querySelectorAll("a[data-filter]")) {
    const { filter: key, value } = anchor.dataset;
    leadTo(anchor, { in: "examples", ...noFilters, search: "", example: "", [key]: value });
  }
  return { draw, arrive };
}
