// Long lists: a page at a time, or only the rows in sight beside what is chosen among them.
const PAGE = 50; // items drawn at a time, so that a run of thousands opens at once

/** `items`, a page at a time, from the page that holds the one at `place`. Each notes its place in `data-place`. */
function paged(name, items, draw, place = 0) {
  let first = place - (place % PAGE);
  let end = first;
  const earlier = el("button.more", { onclick: () => addEarlier().at(-1).focus() });
  const more = el("button.more", { onclick: () => addLater()[0].focus() });
  const list = el(name, {}, earlier, more);

  function drawn(from, to) {
    Object.assign(earlier, { textContent: say("earlier", first), hidden: !first });
    Object.assign(more, { textContent: say("more", items.length - end), hidden: end >= items.length });
    return items.slice(from, to).map((item, offset) => {
      const node = draw(item);
      node.dataset.place = from + offset;
      if (!node.href) node.tabIndex = -1;
      return node;
    });
  }
  function addEarlier() {
    const nodes = drawn((first -= PAGE), first + PAGE);
    earlier.after(...nodes);
    return nodes;
  }
  function addLater() {
    const nodes = drawn(end, (end += PAGE));
    more.before(...nodes);
    return nodes;
  }
  addLater();
  if (place) addLater(); // so that there is enough below it to scroll it to the top
  return list;
}

/**
 * A list beside what is chosen in it. A narrow window shows one of the two at a time, and there the detail has an
 * entry of its own in the browser's history. `conditions` gives what else the address must hold.
 */
function splitView(view, side, list, conditions) {
  const detail = el("article.detail", { tabindex: -1 });
  const node = el("div.split", {}, side, detail);
  let chosen;
  const address = () => (detail.offsetParent ? href(view, chosen, conditions()) : href(view, "", { ...conditions(), row: chosen }));
  const note = () => node.isConnected && readAddress().view === view && amendAddress(address());
  const back = el("button.back", { onclick: close }, say("back"));
  const toMatch = el("button.link.toMatch", { onclick: () => bestMatch().scrollIntoView({ block: "center" }) }, say("toMatch"));
  const bestMatch = () => detail.querySelector(".text .best") ?? detail.querySelector(".best");
  /** Beside its row, a memory can open at its match. With nothing beside it, it opens at its top, which says what it is. */
  function scrollToStart() {
    detail.scrollTop = 0;
    toMatch.hidden = !(bestMatch()?.getBoundingClientRect().bottom > innerHeight);
    if (!toMatch.hidden && side.offsetParent && !detail.querySelector("h2 mark, .summary mark")) toMatch.click();
  }
  function close() {
    node.classList.remove("open");
    list.focus();
    if (history.state?.overList) history.back();
    else note();
  }
  detail.addEventListener("keydown", (event) => event.key === "Escape" && close());
  return {
    node,
    detail,
    note,
    show(id, ...content) {
      chosen = id;
      detail.replaceChildren(back, toMatch, ...content.flat().filter(Boolean));
      scrollToStart();
      note();
    },
    open(focus) {
      const covers = !detail.offsetParent;
      node.classList.add("open");
      if (covers) history.pushState({ overList: true }, "", address());
      if (focus || covers) detail.focus();
      if (covers) scrollToStart();
    },
  };
}

/** A list box that draws only the rows in sight, so that its speed does not depend on its length. */
function listBox(label, rowHeight, draw, onChoose, onOpen) {
  const SPARE_ROWS = 8;
  let items = [];
  let chosen = 0;
  const rows = el("div.rows");
  const node = el("div.list", { role: "listbox", tabindex: 0, "aria-label": label, onscroll: paint }, rows);

  function row(index) {
    const item = draw(items[index]);
    const place = { "aria-posinset": index + 1, "aria-setsize": items.length, "aria-selected": index === chosen };
    const style = { top: `${index * rowHeight}px`, height: `${rowHeight}px` };
    const onclick = () => (choose(index), onOpen(false));
    return el("div.row", { role: "option", id: `row-${index}`, ...place, style, onclick }, item);
  }

  function paint() {
    const first = Math.max(0, Math.floor(node.scrollTop / rowHeight) - SPARE_ROWS);
    const count = Math.min(items.length - first, Math.ceil(innerHeight / rowHeight) + 2 * SPARE_ROWS);
    rows.replaceChildren(...Array.from({ length: count }, (_, offset) => row(first + offset)));
  }

  function choose(index) {
    chosen = index;
    const top = index * rowHeight;
    node.scrollTop = Math.min(top, Math.max(node.scrollTop, top + rowHeight - node.clientHeight));
    node.setAttribute("aria-activedescendant", items[index] ? `row-${index}` : "");
    paint();
    onChoose(items[index]);
  }

  new ResizeObserver(paint).observe(node);
  node.addEventListener("keydown", (event) => {
    const index = stepped(event, chosen, items.length, ["ArrowUp", "ArrowDown"]);
    if (index !== null) choose(index);
    else if (event.key === "Enter" && items.length) onOpen(true);
  });
  return {
    node,
    /** With `strict`, nothing is chosen in place of an item that is not there. */
    fill(newItems, item, strict) {
      items = newItems;
      rows.style.height = `${items.length * rowHeight}px`;
      choose(strict ? items.indexOf(item) : Math.max(0, items.indexOf(item)));
    },
  };
}
