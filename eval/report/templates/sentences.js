// A document's sentences, gold beside predicted.

function mentionNode(mention) {
  const node = element("span", "mention");
  node.classList.toggle("alone", hasOwnEdges(mention));
  node.classList.toggle("mislinked", mention.errors.some(isLinkError));
  node.classList.toggle("moved", Boolean(isMoved(mention)));
  Object.assign(node, { mention, tabIndex: -1 });
  node.dataset.label = mention.entity.label;
  node.style.setProperty("--hue", mention.entity.hue % 360);
  mention.nodes.push(node);
  return node;
}

// A mention grows with what it holds, so that nested borders stay apart.
function padMention(_, node) {
  const levels = [":scope > .mention", ":scope > .mention > .mention"];
  node.style.setProperty("--depth", levels.filter((inner) => node.querySelector(inner)).length);
}

// The first word of each sentence, and the word after its last.
function sentenceBounds(doc) {
  let to = 0;
  return doc.sentences.map((length) => [to, (to += length)]);
}

function sentenceRows({ doc, mentions }) {
  const ordered = [...mentions.values()].sort(longestFirst).reverse();
  let inside = [];
  return sentenceBounds(doc).map(([from, to], index) => {
    inside = inside.filter(({ end }) => end > from);
    while (ordered.at(-1)?.start < to) inside.push(Object.assign(ordered.pop(), { sentence: index + 1 }));
    const cells = SIDES.map((side) => {
      const cell = element("div", side);
      const own = inside.filter((mention) => mention.side === side);
      nest(cell, from, to, own, {
        open: mentionNode,
        close: padMention,
        text: (start, end) => wordsOf(doc, start, end - 1),
        gap: (end) => spaceAfter(doc, end - 1),
      });
      return cell;
    });
    const row = element("div", "sentence", element("div", "", String(index + 1)), ...cells);
    return Object.assign(row, { cells, hasError: inside.some(isWrong) });
  });
}

// Gives a function that puts `className` on a group's mentions, on both sides, and takes it off the last group's.
function lamp(className) {
  let nodes = [];
  return (group) => {
    for (const node of nodes) node.classList.remove(className);
    nodes = group?.mentions.flatMap(({ nodes, twin }) => [...nodes, ...(twin?.nodes ?? [])]) ?? [];
    for (const node of nodes) node.classList.add(className);
  };
}
