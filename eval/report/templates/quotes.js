// An example from a document: a mention and a related one, each in its context.

const CONTEXT_WORDS = 12;

function inContext(doc, [first, last]) {
  const before = wordsOf(doc, first - CONTEXT_WORDS, first - 1) + spaceAfter(doc, first - 1);
  return [before, wordsOf(doc, first, last), spaceAfter(doc, last) + wordsOf(doc, last + 1, last + CONTEXT_WORDS)];
}

function quote(label, [before, mention, after]) {
  const words = element("span", "searched", before, element("mark", "", mention), after);
  return element("p", "quote", element("span", "", label), words);
}

// How the list of examples shows them.
function quoteExamples({ documents, classes, systems }) {
  const contexts = ({ document, mention, related }) =>
    [mention, related].filter(Boolean).map((span) => inContext(documents[document], span));
  return {
    facts(example) {
      const { name, why } = documents[example.document];
      const lost = why && sideOf(example) === "gold" && !(why[example.mention] && why[spanToOpen(example)]);
      const distance = example.distance !== "no link" && example.distance;
      return [name, example.type, distance, lost && "lost to pruning"].filter(Boolean);
    },
    texts: (example) => contexts(example).map((parts) => parts.join("")),
    names: ({ id }) => [id],
    targets(example) {
      const { name } = documents[example.document];
      const target = (side) => ({
        in: "documents",
        document: name,
        mention: mentionId(side, spanToOpen(example)),
        example: "",
      });
      // What one system alone gets right is a mention of the key, but may be none of another system's.
      return (
        systems?.map(([system, tab]) => [system, { tab, ...target("gold") }]) ?? [
          ["the document", target(sideOf(example))],
        ]
      );
    },
    body(example) {
      const { mention, related } = classes[example.kind];
      return contexts(example).map((parts, n) => quote([mention, related][n], parts));
    },
  };
}
