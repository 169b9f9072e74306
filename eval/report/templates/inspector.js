// The panel beside a document: the chosen mention's errors, the model's reasons, and its entity.

function mentionLink(doc, mention, label = wordsOf(doc, ...mention.span)) {
  return link(label, { in: "documents", document: doc.name, mention: mention.id, example: "" });
}

function errorNotes({ doc, at, classes }, mention) {
  return mention.errors.map((error) => {
    const { label, meaning, related } = classes[error.kind];
    const side = error.kind === "span_error" ? "gold" : sideOf(error);
    const ends = error.related ? [at(sideOf(error), error.mention), at(side, error.related)] : [];
    const [first, second] = ends.map((end) => mentionLink(doc, end));
    const name = link(label, { in: "examples", example: error.id });
    const pair = first && element("span", "pair", first, ` ${error.kind === "span_error" ? "for" : related} `, second);
    return element("p", "error", element("b", "", name), ` ${meaning} `, pair);
  });
}

function candidateRow({ doc, at }, mention, [span, probability, taken]) {
  const mark = taken ? [" ", verdict("← taken")] : [];
  const gold = (mention.side === "gold" ? mention : mention.twin)?.entity;
  if (!span) {
    const right = !gold || [mention, mention.twin].includes(gold.mentions[0]);
    return choiceRow(element("span", "", element("i", "", "no antecedent"), right && verdict("✓ gold"), ...mark), probability);
  }
  const target = at("predicted", span) ?? at("gold", span);
  const match = target?.side === "gold" ? target : target?.twin;
  const right = gold && match?.entity === gold && verdict(String(match.span) === String(span) ? "✓ gold" : "≈ gold");
  const back = mention.start - span[1];
  const distance = back > 0 && element("small", "", `${counted(back, "word")} back`);
  const name = target ? mentionLink(doc, target) : wordsOf(doc, ...span);
  return choiceRow(element("span", "", name, " ", distance, " ", right, ...mark), probability);
}

// Why the link that was taken, which comes first, need not be the likeliest.
function decision({ links, constraint }) {
  if (constraint) return `The constraint “${constraint}” decided this link; the probabilities are from before it.`;
  const [[span, probability, taken]] = links;
  const isOutranked = span && taken && links.some(([, other]) => other > probability);
  return isOutranked && "An entity's mentions count together, and this link's entity has the most probability in all.";
}

function reasons(view, mention) {
  const why = view.doc.why[mention.span];
  if (!why) {
    const lost = "Lost to pruning: the model dropped this span before it looked for antecedents.";
    return view.at("predicted", mention.span) ? [] : [element("p", "", element("b", "", lost))];
  }
  const most = Math.max(...why.attention);
  const words = why.attention.map((weight, n) =>
    shaded(weight, most, `${view.doc.words[mention.start + n]} `, element("small", "", percent(weight, 0))),
  );
  const decided = why.links.length > 0 && decision(why);
  return [
    element("h3", "", "Candidate antecedents"),
    ...why.links.map((candidate) => candidateRow(view, mention, candidate)),
    ...(decided ? [element("p", "note decision", decided)] : []),
    ...(words.length > 1
      ? [element("h3", "", "Head-word attention"), element("p", "heads", ...joined(words, " "))]
      : []),
  ];
}

function aboutMention(view, mention) {
  const heading = element("p", "chosen", wordsOf(view.doc, ...mention.span), " ", element("small", "", mention.side));
  const errors = isWrong(mention) ? errorNotes(view, mention) : [element("p", "note", "No error here.")];
  return [heading, ...errors, ...(view.doc.why ? reasons(view, mention) : [])];
}

// A line for each mention of the group, with its entity on each side.
function groupTable({ doc }, group) {
  const mentions = differencesFirst(group);
  const rows = mentions.map((mention) => {
    const labels = SIDES.map((side) => (side === mention.side ? mention : mention.twin)?.entity.label ?? "none");
    const kinds = new Set(mention.errors.map(({ kind }) => kind.split("_")[0]));
    const flag = kinds.size > 0 && verdict([...kinds].join(", "), true);
    return [element("span", "", mentionLink(doc, mention), " ", flag), String(mention.sentence), ...labels];
  });
  const listing = table(["Mention", "Sent.", "Gold", "Pred."], rows);
  mentions.forEach((mention, n) => (listing.tBodies[0].rows[n].mention = mention));
  return listing;
}

function groupsTable({ doc, groups }) {
  const differences = (group) => group.mentions.filter(isWrong).length;
  const opening = (group) => {
    const [first, second] = differencesFirst(group);
    return first.errors.some(isEntityError) && second ? second : first;
  };
  const rows = groups
    .toSorted((a, b) => differences(b) - differences(a))
    .map((group) => [
      mentionLink(doc, opening(group), `${group.label}: ${wordsOf(doc, ...group.mentions[0].span)}`),
      String(group.mentions.length),
      String(differences(group)),
    ]);
  return table(["Entity", "Mentions", "Wrong"], rows);
}

// Gives a function that shows a mention or, with none, the document's entities.
function setUpInspector(panel) {
  const [heading, about, listing] = panel.children;
  let listed;
  return (view, mention) => {
    const group = mention?.entity.group;
    const hint = `Choose a mention or an entity${view.doc.why ? " to see why the model linked it as it did" : ""}.`;
    about.replaceChildren(...(mention ? aboutMention(view, mention) : [element("p", "note", hint)]));
    about.scrollTop = panel.scrollTop = 0;
    heading.hidden = !mention;
    if (listed !== (group ?? view)) {
      listed = group ?? view;
      listing.replaceChildren(group ? groupTable(view, group) : groupsTable(view));
      listing.scrollTop = 0;
    }
    if (!mention) return;
    const [size, wrong] = [group.mentions.length, group.mentions.filter(isWrong).length];
    heading.firstElementChild.textContent = `Entity ${group.label}: ${wrong} of ${size} wrong`;
    for (const row of listing.querySelectorAll("tbody tr")) {
      row.ariaCurrent = [mention, mention.twin].includes(row.mention);
      if (row.ariaCurrent === "true") listing.scrollTop = row.offsetTop - listing.clientHeight / 2;
    }
  };
}
