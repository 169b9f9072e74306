// Search is for whole words in a row. Capitals, accents and punctuation make no difference.

const WORD = /[\p{L}\p{M}\p{N}]+|\p{So}/gu;
const collator = new Intl.Collator("en", { sensitivity: "base" });

// Gives a function from a text to the [start, end) of each match in it.
function searchFor(query) {
  const wanted = query.match(WORD) ?? [];
  const verdicts = new Map(); // Most texts lack the first word, and are passed over quickly.
  function isFirst(word) {
    if (!verdicts.has(word)) verdicts.set(word, collator.compare(word, wanted[0]) === 0);
    return verdicts.get(word);
  }
  return (text) => {
    if (!wanted.length || !text.match(WORD)?.some(isFirst)) return [];
    const words = [...text.matchAll(WORD)];
    const matches = [];
    for (let at = 0; at + wanted.length <= words.length; at++) {
      if (!wanted.every((word, n) => collator.compare(word, words[at + n][0]) === 0)) continue;
      const last = words[at + wanted.length - 1];
      matches.push([words[at].index, last.index + last[0].length]);
    }
    return matches;
  };
}

// Ranges leave the elements as they are, so a match may cross the edge of a mention.
function rangesIn(block, search) {
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  const nodes = [];
  for (let start = 0; walker.nextNode(); start += walker.currentNode.length) {
    nodes.push({ node: walker.currentNode, start });
  }
  function pointAt(offset) {
    const { node, start } = nodes.findLast(({ start }) => start <= offset);
    return [node, offset - start];
  }
  return search(block.textContent).map(([start, end]) => {
    const range = new Range();
    range.setStart(...pointAt(start));
    range.setEnd(...pointAt(end));
    return range;
  });
}

// `name` is that of a ::highlight() in the style sheet.
function highlight(name, blocks, query) {
  if (!CSS.highlights) return;
  const [found, search] = [new Highlight(), searchFor(query)];
  for (const block of query ? blocks : []) for (const range of rangesIn(block, search)) found.add(range);
  CSS.highlights.set(name, found);
}
