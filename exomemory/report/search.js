// Finding the words of a search in a memory, and marking them.
const PARTICLE = /^(?:\p{sc=Hiragana}{1,2}|\p{P})$/u;
const SEGMENTER = new Intl.Segmenter("ja", { granularity: "word" });
const FORMS = new Map(); // each character, folded: every row in sight folds its whole memory

/** Width, letter case and accents make no difference. The voicing marks of kana do. */
const folded = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").toLowerCase().replaceAll("ς", "σ");

/** Each word of `query` as its segments. Japanese is typed without spaces, so one word may be several. */
function searchWords(query) {
  const segments = (word) => (JAPANESE.test(word) ? Array.from(SEGMENTER.segment(word), ({ segment }) => segment) : [word]);
  return folded(query).split(/\s+/).filter(Boolean).map(segments);
}

/** The longest pieces that make up a word and are all in `text`, or null. Particles between pieces may be missing. */
function piecesIn(text, segments) {
  const whole = segments.join("");
  if (text.includes(whole)) return [whole];
  const rest = { [segments.length]: [] }; // by place: the pieces of the word from there on
  for (let from = segments.length - 1; from >= 0; from--) {
    for (let to = segments.length; to > from && !rest[from]; to--) {
      const piece = segments.slice(from, to).join("");
      // One character alone is in nearly every long note.
      if (rest[to] && piece.length > 1 && text.includes(piece)) rest[from] = [piece, ...rest[to]];
    }
    if (PARTICLE.test(segments[from])) rest[from] ??= rest[from + 1];
  }
  return rest[0]?.length ? rest[0] : null;
}

function searchedText({ id, title, text, summary, quote, source, cues = [], tags = [], keywords = [] }) {
  return [text, title, summary, quote, ...cues, ...tags, ...keywords, source, id].join("\n");
}

/** The terms by which `memory` matches all of `words`, or null if it does not. */
function termsIn(memory, words) {
  const terms = words.map((segments) => piecesIn((memory.searchable ??= folded(searchedText(memory))), segments));
  return terms.includes(null) ? null : terms.flat();
}

/** Where `terms` are in `text`, as {start, end, best}, in order. The best is the first of the rarest term. */
function places(text, terms) {
  const MOST_OF_A_TERM = 100;
  if (!terms.length) return [];
  // Folding changes lengths, so each place in the folded text notes where it came from.
  const [starts, ends] = [[], []];
  const plain = text.replace(/[^][\p{M}\uff9e\uff9f]*/gu, (character, at) => {
    const form = FORMS.get(character) ?? FORMS.set(character, folded(character)).get(character);
    for (let count = form.length; count; count--) {
      starts.push(at);
      ends.push(at + character.length);
    }
    return form;
  });
  const byTerm = terms.map((term) => {
    const own = [];
    for (let at = plain.indexOf(term); at >= 0 && own.length < MOST_OF_A_TERM; at = plain.indexOf(term, at + term.length)) {
      own.push({ start: starts[at], end: ends[at + term.length - 1] });
    }
    return own;
  });
  const [rarest] = byTerm.filter((own) => own.length).sort((a, b) => a.length - b.length);
  if (rarest) rarest[0].best = true;
  return byTerm.flat().sort((a, b) => a.start - b.start);
}

/** `node`, with `terms` marked in all of its text. */
function withMarks(node, terms) {
  if (!terms.length) return node;
  const texts = [];
  for (const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT); walker.nextNode(); ) texts.push(walker.currentNode);
  // No term holds a line end, so each place lies within one of the texts.
  const ahead = places(texts.map(({ data }) => data).join("\n"), terms).reverse();
  let offset = 0;
  for (const text of texts) {
    const piece = (from, to) => text.data.slice(from - offset, to - offset);
    const [pieces, limit] = [[], offset + text.length];
    let done = offset;
    while (ahead.at(-1)?.start < limit) {
      const { start, end, best } = ahead.pop();
      if (end > done) {
        pieces.push(piece(done, start), el("mark", {}, piece(Math.max(start, done), end)));
        done = end;
      }
      if (best) pieces.at(-1)?.classList.add("best");
    }
    if (pieces.length) text.replaceWith(...pieces, piece(done, limit));
    offset = limit + 1;
  }
  return node;
}

const found = (name, text, terms) => withMarks(prose(name, text), terms);

/** How well the head of `memory` matches: each word in its title counts for more than all those in its summary. */
function headMatch(memory, words) {
  const count = (text) => words.filter((segments) => piecesIn(text, segments)).length;
  memory.head ??= [memory.title, memory.summary].map((text) => folded(text ?? ""));
  return count(memory.head[0]) * (words.length + 1) + count(memory.head[1]);
}

/** The line of `memory` around its best match, unless the start of `heading` already shows every term. */
function passage(memory, heading, terms) {
  const [IN_SIGHT, LEAD, LENGTH] = [20, 10, 160]; // in characters; a narrow row holds some twenty Japanese ones
  const unseen = terms.filter((term) => !folded(heading.slice(0, IN_SIGHT)).includes(term));
  const text = searchedText({ ...memory, text: plainText(memory) });
  const place = places(text, unseen).find(({ best }) => best);
  if (!place) return "";
  const start = Math.max(0, place.start - LEAD);
  return (start ? "…" : "") + text.slice(start, start + LENGTH).toWellFormed();
}
