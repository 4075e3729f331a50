// A note's text, from the tree that markdown.py made of its Markdown.
const INLINE_TAGS = new Set(["a", "code", "em", "s", "strong"]);

/** Links to other memories keep `conditions`. */
function rendered(node, conditions) {
  if (typeof node === "string") return node;
  const [tag, { memory, ...attributes }, ...rest] = node;
  const children = rest.map((child) => rendered(child, conditions));
  if (memory) return el("a", { href: href("memories", memory, conditions) }, children);
  if (tag === "a") return el("a", { ...attributes, title: attributes.href, target: "_blank", rel: "noopener" }, children);
  if (tag === "table") return el("div.scrolling", {}, el(tag, {}, children));
  return el(tag, attributes, children);
}

function wordsOf(node) {
  if (typeof node === "string") return node;
  return node.slice(2).map(wordsOf).join("") + (INLINE_TAGS.has(node[0]) ? "" : " ");
}

const plainText = (memory) => memory.markdown?.map(wordsOf).join("") ?? memory.text;

/** Markdown can hide characters that were meant as they stand, so the text as it was written is one click away. */
function noteText(memory, terms, conditions) {
  const written = () => found("p.text", memory.text, terms);
  if (!memory.markdown) return [written()];
  const formatted = withMarks(prose("div.text.markdown", memory.text, memory.markdown.map((node) => rendered(node, conditions))), terms);
  let shown = formatted;
  function onclick() {
    const other = shown === formatted ? written() : formatted;
    shown.replaceWith(other);
    shown = other;
    button.textContent = say(shown === formatted ? "asWritten" : "asFormatted");
  }
  const button = el("button.link.written", { onclick }, say("asWritten"));
  return [formatted, button];
}
