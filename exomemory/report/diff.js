// Which words a change took out and put in.
// Japanese has no spaces, so a run of kanji or of katakana counts as a word.
const WORD = /\p{sc=Han}+|[\p{sc=Katakana}ー]+|[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Hangul}\p{N}\p{M}_]+|\s+|./gsu;
const MOST_CELLS = 1_000_000; // beyond this table, all between the common start and end is shown as changed

/** For each word of `a` and of `b`, whether it is in their longest common subsequence. */
function common(a, b) {
  const [inA, inB] = [new Uint8Array(a.length), new Uint8Array(b.length)];
  let [start, endA, endB] = [0, a.length, b.length];
  for (; start < endA && start < endB && a[start] === b[start]; start++) inA[start] = inB[start] = 1;
  while (endA > start && endB > start && a[endA - 1] === b[endB - 1]) inA[--endA] = inB[--endB] = 1;
  const [height, width] = [endA - start + 1, endB - start + 1];
  if (height * width > MOST_CELLS) return [inA, inB];
  // A word outweighs the spaces around it, which match anywhere.
  const worth = (i, j) => (a[start + i] !== b[start + j] ? 0 : a[start + i].trim() ? 4 : 1);
  const best = new Uint16Array(height * width);
  for (let i = height - 2; i >= 0; i--) {
    for (let j = width - 2; j >= 0; j--) {
      const at = i * width + j;
      best[at] = Math.max(best[at + width + 1] + worth(i, j), best[at + width], best[at + 1]);
    }
  }
  for (let i = 0, j = 0; i < height - 1 && j < width - 1; ) {
    const at = i * width + j;
    if (worth(i, j) && best[at] === best[at + width + 1] + worth(i, j)) inA[start + i++] = inB[start + j++] = 1;
    else if (best[at] === best[at + width]) i++;
    else j++;
  }
  return [inA, inB];
}

function marked(words, kept, tag) {
  const stretches = [];
  words.forEach((word, at) => {
    const changed = !kept[at] || (word === " " && kept[at - 1] === 0 && kept[at + 1] === 0);
    if (stretches.at(-1)?.changed === changed) stretches.at(-1).text += word;
    else stretches.push({ changed, text: word });
  });
  return stretches.map(({ changed, text }) => (changed ? el(tag, {}, text) : text));
}

/** Each source with what the result lacks, and the result with what no source had. */
function compare(sources, result) {
  const words = result.match(WORD) ?? [];
  const inherited = new Uint8Array(words.length);
  const before = sources.map((source) => {
    const own = source.match(WORD) ?? [];
    const [kept, taken] = common(own, words);
    taken.forEach((flag, at) => (inherited[at] |= flag));
    return marked(own, kept, "del");
  });
  return { before, after: marked(words, inherited, "ins") };
}
