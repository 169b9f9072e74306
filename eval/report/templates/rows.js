// A GAP row: its passage, the answer, and what decided it. Offsets count code points.

const CHOICES = ["A", "B", "neither"];
const WORDS_NAMED = 5;
const includes = (answer, choice) => answer === choice || (answer === "both" && choice !== "neither");
const signed = (score) => `${score < 0 ? "−" : "+"}${Math.abs(score).toFixed(2)}`;

function marked(className, tag) {
  const mark = element("mark", className);
  if (tag) mark.dataset.tag = tag;
  return mark;
}

function passage({ text, a, b, pronoun, why }) {
  const characters = Array.from(text);
  const attention = why?.attention ?? [];
  const most = Math.max(...attention.map(([, , weight]) => weight));
  const spans = [
    { ...a, node: () => marked("", "A") },
    { ...b, node: () => marked("", "B") },
    { ...pronoun, node: () => marked("pronoun") },
    ...(why?.cluster ?? []).map(([start, end]) => ({ start, end, node: () => element("u") })),
    ...attention.map(([start, end, weight]) => ({ start, end, node: () => shaded(weight, most) })),
  ];
  const paragraph = element("p", "passage searched");
  nest(paragraph, 0, characters.length, spans.sort(longestFirst), {
    text: (start, end) => characters.slice(start, end).join(""),
    open: ({ node }) => node(),
  });
  return paragraph;
}

function choices(row) {
  const names = { A: `A: ${row.a.text}`, B: `B: ${row.b.text}`, neither: "Neither" };
  return CHOICES.map((choice) => {
    const gold = includes(row.gold, choice);
    const said = includes(row.answer, choice) && verdict(gold ? "answered" : "✗ answered", !gold);
    return choiceRow(
      element("span", "", names[choice], " ", gold && verdict("✓ gold"), " ", said),
      row.probabilities?.[choice],
    );
  });
}

// In an ensemble, the members' weighted votes decide.
function evidenceTable({ a, b, why, members }) {
  const attentionTo = (name) =>
    why.attention.reduce((sum, [start, end, weight]) => sum + (start < name.end && name.start < end ? weight : 0), 0);
  const logitLabel = why.decided_by === "ranker" ? "Ranker: logit" : "Funnel: logit";
  const lines = [
    ["Ranker: link score", why.names.map(({ link }) => link), signed],
    ["Ranker: same entity", why.names.map((name) => name.same_entity), percent],
    [logitLabel, why.names.map(({ logit }) => logit), signed],
    ["Pronoun's attention", why.attention.length ? [a, b].map(attentionTo) : [], percent],
  ];
  const rows = lines
    .filter(([, values]) => values.some((value) => value !== undefined))
    .map(([label, values, format]) => [
      label,
      ...values.map((value) => (value === undefined ? "none" : format(value))),
    ]);
  if (!rows.length) return null;
  const made = table(["Evidence", "A", "B"], rows);
  const deciding = made.tBodies[0].rows[rows.findIndex(([label]) => label === logitLabel)];
  if (deciding && !members && ["funnel", "ranker"].includes(why.decided_by)) {
    deciding.className = "decides";
    deciding.cells[0].append(element("small", "", " ← decides: the largest wins, and “neither” has 0"));
  }
  return made;
}

function evidenceLines({ text, pronoun, why }) {
  const characters = Array.from(text);
  const words = ([start, end]) => characters.slice(start, end).join("");
  const line = (label, items) =>
    element("p", "quote", element("span", "", label), element("span", "", ...joined(items, " · ")));
  const mention = (span) =>
    span[0] === pronoun.start && span[1] === pronoun.end ? element("b", "", words(span)) : words(span);
  const cluster = (label, { cluster: spans, pruned }) =>
    line(label, spans.length ? spans.map(mention) : [element("i", "", pruned ? "lost to pruning" : "none")]);
  const strongest = why.attention.toSorted((x, y) => y[2] - x[2]).slice(0, WORDS_NAMED);
  const own = cluster("Pronoun's cluster", why);
  const isDetected = why.decided_by === "clusters";
  if (isDetected) own.lastChild.append(" ", element("small", "decides", "← decides: the answer is the name in it"));
  const taken = [why.antecedent ? words(why.antecedent) : element("i", "", "no antecedent")];
  if (why.constraint) taken.push(`decided by the constraint “${why.constraint}”`);
  return [
    own,
    isDetected && !why.pruned && line("Link taken", taken),
    ...why.names.map((name, n) => {
      const label = `${CHOICES[n]}'s cluster`;
      const isShared = name.cluster.length > 0 && String(name.cluster) === String(why.cluster);
      return isShared ? line(label, [element("i", "", "the pronoun's")]) : cluster(label, name);
    }),
    strongest.length > 0 &&
      line(
        "Attends most to",
        strongest.map((word) => `${words(word)} ${percent(word[2], 0)}`),
      ),
  ];
}

// The answers of an ensemble's members, or of the systems compared.
function votesTable(title, votes, gold) {
  const hasChances = votes.some(({ probabilities }) => probabilities);
  const rows = votes.map(({ name, weight, answer, probabilities }) => [
    element("span", "", name, " ", weight !== undefined && element("small", "", `× ${weight.toFixed(2)}`)),
    verdict(`${answer === gold ? "✓" : "✗"} ${answer ?? "none"}`, answer !== gold),
    ...(hasChances ? CHOICES.map((choice) => probabilities && percent(probabilities[choice], 0)) : []),
  ]);
  return table([title, "Answer", ...(hasChances ? ["A", "B", "Neither"] : [])], rows);
}

function rowBlock(row) {
  const { why, members, systems, gold } = row;
  const text = element("div", "", passage(row), why && element("div", "reasons", ...evidenceLines(row)));
  const tables = [
    why && evidenceTable(row),
    members && votesTable("Member", members, gold),
    systems && votesTable("System", systems, gold),
  ];
  return element("div", "row", text, element("div", "answer", ...choices(row), ...tables));
}

// How the list of examples shows those that are made of GAP rows.
function rowExamples({ systems = [] }) {
  return {
    facts: ({ rows }) => rows.flatMap(({ id, gender }) => [id, gender]),
    texts: ({ rows }) => rows.map(({ text }) => text),
    names: ({ rows }) => rows.map(({ id }) => id),
    targets: ({ id }) => systems.map(([name, tab]) => [name, { tab, in: "examples", example: id }]),
    body: ({ rows }) => rows.map(rowBlock),
  };
}
