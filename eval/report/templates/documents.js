
const SIDES = ["gold", "predicted"];
const SENTENCES_LAID_OUT_AT_ONCE = 500;
const letters = (n) => (n >= 26 ? letters(Math.floor(n / 26) - 1) : "") + String.fromCharCode(97 + (n % 26));

// Each side's mentions by "first,last". A predicted entity takes the label of the gold one it shares most with.
function indexMentions(doc) {
  const sides = {};
  for (const side of SIDES) {
    sides[side] = new Map();
    doc[side].forEach((spans, index) => {
      const entity = { index, label: side === "gold" ? String(index + 1) : null, hue: index * 137.5 + 210 };
      entity.mentions = spans.map((span) => ({ side, entity, span, start: span[0], end: span[1] + 1, nodes: [] }));
      for (const mention of entity.mentions) sides[side].set(String(mention.span), mention);
    });
  }
  const overlaps = new Map();
  for (const [key, mention] of sides.predicted) {
    const twin = sides.gold.get(key);
    if (!twin) continue;
    [mention.twin, twin.twin] = [twin, mention];
    const pair = `${twin.entity.index} ${mention.entity.index}`;
    if (!overlaps.has(pair)) overlaps.set(pair, { gold: twin.entity, predicted: mention.entity, size: 0 });
    overlaps.get(pair).size++;
  }
  const taken = new Set();
  for (const { gold, predicted } of [...overlaps.values()].sort((a, b) => b.size - a.size)) {
    if (predicted.label || taken.has(gold)) continue;
    taken.add(gold);
    Object.assign(predicted, { label: gold.label, hue: gold.hue });
  }
  let unmatched = 0;
  for (const { entity } of sides.predicted.values()) entity.label ??= letters(unmatched++);
  return sides;
}

function statusOf({ twin, entity }) {
  return !twin ? "alone" : twin.entity.label === entity.label ? "" : "moved";
}

function mentionNode(mention) {
  const node = element("span", `mention ${statusOf(mention)}`);
  Object.assign(node, { mention, tabIndex: -1 });
  node.style.setProperty("--hue", mention.entity.hue % 360);
  mention.nodes.push(node);
  return node;
}

function sentenceRows(doc, sides) {
  const waiting = SIDES.map((side) => [...sides[side].values()].sort(longestFirst).reverse());
  const inside = [[], []];
  let from = 0;
  return doc.sentences.map((length, number) => {
    const to = from + length;
    const cells = SIDES.map((side, column) => {
      inside[column] = inside[column].filter(({ end }) => end > from);
      while (waiting[column].at(-1)?.start < to) inside[column].push(waiting[column].pop());
      const cell = element("div", side);
      nest(cell, from, to, inside[column], {
        open: mentionNode,
        text: (start, end) => wordsOf(doc, start, end - 1),
        gap: (end) => spaceAfter(doc, end - 1),
        close(mention, node) {
          node.append(element("sub", "", mention.entity.label));
          // A mention grows with what it holds, so that nested borders stay apart.
          const depth = [":scope > .mention", ":scope > .mention > .mention"].filter((inner) => node.querySelector(inner));
          node.style.setProperty("--depth", depth.length);
        },
      });
      return cell;
    });
    const row = element("div", "sentence", element("div", "", String(number + 1)), ...cells);
    row.words = wordsOf(doc, from, to - 1).toLowerCase();
    row.hasError = inside.flat().some(statusOf);
    from = to;
    return row;
  });
}

function reasons(doc, sides, mention, reveal) {
  const why = doc.why[mention.span];
  if (!why) {
    const lost = "Lost to pruning: the model dropped this span before it looked for antecedents.";
    return sides.predicted.has(String(mention.span)) ? [] : [element("p", "", element("b", "", lost))];
  }
  const gold = sides.gold.get(String(mention.span))?.entity;
  const needsNoAntecedent = !gold || String(gold.mentions[0].span) === String(mention.span);
  const links = why.links.map(([span, probability]) => {
    const target = span && (sides.predicted.get(String(span)) ?? sides.gold.get(String(span)));
    const right = span ? gold && sides.gold.get(String(span))?.entity === gold : needsNoAntecedent;
    const words = span ? wordsOf(doc, ...span) : element("i", "", "no antecedent");
    const name = target ? linkButton(words, () => reveal(target)) : words;
    const back = span && mention.start - span[1];
    const distance = back > 0 && element("small", "", `${back} word${back > 1 ? "s" : ""} back`);
    return choiceRow(element("span", "", name, " ", distance, " ", right && verdict("✓ gold")), probability);
  });
  const attention = why.attention.map((weight, n) => choiceRow(element("span", "", doc.words[mention.start + n]), weight));
  return [
    element("h3", "", "Candidate antecedents"),
    ...links,
    ...(attention.length > 1 ? [element("h3", "", "Head-word attention"), ...attention] : []),
  ];
}

function describe(doc, sides, mention, reveal) {
  const placed = SIDES.map((side) => {
    const entity = sides[side].get(String(mention.span))?.entity;
    const name = side === "gold" ? "Gold: " : "Predicted: ";
    if (!entity) return element("p", "", name, "not a mention");
    const size = entity.mentions.length;
    const first = linkButton(wordsOf(doc, ...entity.mentions[0].span), () => reveal(entity.mentions[0]));
    return element("p", "", name, `entity ${entity.label}, `, first, `, ${size} mention${size > 1 ? "s" : ""}`);
  });
  const heading = element("p", "chosen", wordsOf(doc, ...mention.span));
  return [heading, ...placed, ...(doc.why ? reasons(doc, sides, mention, reveal) : [])];
}

function setUpDocuments(panel, documents) {
  const [chooser, finder, onlyErrors, sentences, inspector] = [
    ".chooser", ".finder", ".only-errors", ".sentences", ".inspector",
  ].map((selector) => panel.querySelector(selector));
  let doc, sides, rows, current, lit = [];

  // Lights the entity, and the same spans on the other side, where they may lie in several entities.
  function light(mention) {
    for (const node of lit) node.classList.remove("lit");
    lit = mention?.entity.mentions.flatMap(({ nodes, twin }) => [...nodes, ...(twin?.nodes ?? [])]) ?? [];
    for (const node of lit) node.classList.add("lit");
  }

  // One mention at a time is a tab stop; the arrow keys reach the rest.
  function makeTabStop(node) {
    sentences.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
    node?.setAttribute("tabindex", 0);
  }

  function select(mention) {
    for (const node of current?.nodes ?? []) node.classList.remove("current");
    current = mention;
    for (const node of mention.nodes) node.classList.add("current");
    light(mention);
    inspector.replaceChildren(...describe(doc, sides, mention, reveal));
  }

  const visible = (side) => [...sentences.querySelectorAll(`.sentence:not([hidden]) .${side} .mention`)];

  function filter() {
    const wanted = finder.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.words.includes(wanted) || (onlyErrors.checked && !row.hasError);
    makeTabStop(visible("gold")[0] ?? visible("predicted")[0]);
  }

  function reveal(mention) {
    if (mention.nodes[0].closest(".sentence").hidden) {
      [finder.value, onlyErrors.checked] = ["", false];
      filter();
    }
    mention.nodes[0].focus({ preventScroll: true });
    mention.nodes[0].scrollIntoView({ block: "nearest" });
  }

  function show() {
    doc = documents[chooser.value];
    sides = indexMentions(doc);
    rows = sentenceRows(doc, sides);
    current = null;
    const headings = ["", "Gold", "Predicted"].map((name) => element("div", "", name));
    sentences.replaceChildren(element("div", "sentence heading", ...headings));
    for (const row of rows) sentences.append(row);
    sentences.classList.toggle("long", rows.length > SENTENCES_LAID_OUT_AT_ONCE);
    sentences.scrollTop = 0;
    const hint = `Choose a mention to see its entity${doc.why ? ", and why the model linked it as it did" : ""}.`;
    inspector.replaceChildren(element("p", "note", hint));
    filter();
  }

  function step(event) {
    const mention = event.target.mention;
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const side = { ArrowLeft: "gold", ArrowRight: "predicted" }[event.key];
    if (!mention || (!by && !side)) return;
    event.preventDefault();
    const others = [...new Set(visible(side ?? mention.side).map((node) => node.mention))];
    const across = () => others.find((other) => longestFirst(other, mention) >= 0) ?? others.at(-1);
    const next = by ? others[others.indexOf(mention) + by] : across();
    if (next) reveal(next);
  }

  documents.forEach(({ name, f1 }, index) => chooser.add(new Option(`${name} (F1 ${f1.toFixed(1)})`, index)));
  chooser.addEventListener("change", show);
  for (const control of [finder, onlyErrors]) control.addEventListener("input", filter);
  sentences.addEventListener("mouseover", ({ target }) => light(target.closest(".mention")?.mention ?? current));
  sentences.addEventListener("mouseleave", () => light(current));
  sentences.addEventListener("focusin", ({ target }) => {
    if (!target.mention) return;
    makeTabStop(target);
    select(target.mention);
  });
  sentences.addEventListener("keydown", step);
  show();

  return {
    reveal(index, side, span) {
      chooser.value = index;
      if (doc !== documents[index]) show();
      panel.querySelector(".documents").scrollIntoView();
      reveal(sides[side].get(String(span)));
    },
  };
}
