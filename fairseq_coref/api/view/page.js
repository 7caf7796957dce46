"use strict";
// Follows chains through a page that is already drawn. Users' text is only ever read and set as text.

const articles = [...document.querySelectorAll("article")];
const chooser = document.querySelector("select");
const statusLine = document.querySelector("[role=status]");
const strip = document.querySelector("canvas");
const hint = [...statusLine.childNodes];
const ERRORS = ".missed, .extra, p:last-child .misplaced";
const readers = new Map();
let reader;

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

const isFirstPiece = (mark) => !mark.classList.contains("resumed");
const isLastColumn = (mark) => !mark.closest("p").nextElementSibling;
const follows = (node, other) => Boolean(other.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING);

/** One document: its mentions, its entity list, and which of them are chosen. */
class Reader {
  constructor(article) {
    this.text = article.querySelector(".text");
    this.filter = article.querySelector("input");
    this.list = article.querySelector(".entries");
    const marks = [...this.text.querySelectorAll("mark")];
    this.mentions = marks.filter(isFirstPiece);
    this.pieces = groupBy(marks, (mark) => mark.dataset.id);
    this.chains = groupBy(marks, (mark) => mark.dataset.entity);
    this.rows = new Map([...this.text.querySelectorAll(".row")].map((row, index) => [row, index]));
    this.entries = new Map([...this.list.querySelectorAll("button")].map((entry) => [entry.dataset.entity, entry]));
    this.current = this.tabStop = null;
    this.setTabStop(this.list.querySelector("button"));
  }

  /** The chosen entity's mentions, on the side of the chosen mention. */
  get chain() {
    if (!this.current) return [];
    const side = isLastColumn(this.current);
    return this.chains.get(this.current.dataset.entity).filter((m) => isFirstPiece(m) && isLastColumn(m) === side);
  }

  /** Chooses the mention that `mark` is a piece of, or none. */
  choose(mark, scroll = true) {
    this.highlight(false);
    this.current = mark ? this.pieces.get(mark.dataset.id)[0] : null;
    this.highlight(true);
    this.text.classList.toggle("following", Boolean(mark));
    this.report();
    if (!mark) return;
    const entry = this.entries.get(mark.dataset.entity);
    if (!entry.hidden) {
      this.setTabStop(entry);
      entry.scrollIntoView({ block: "nearest" });
    }
    if (scroll) mark.scrollIntoView({ block: this.isInSight(mark) ? "nearest" : "center" });
    if (document.activeElement.closest("button")) return; // a button stays ready for another press
    mark.tabIndex = -1;
    mark.focus({ preventScroll: true });
  }

  highlight(isOn) {
    if (!this.current) return;
    const { id, entity, partner } = this.current.dataset;
    const classes = { chain: this.chains.get(entity), current: this.pieces.get(id), partner: this.pieces.get(partner) };
    for (const [name, marks] of Object.entries(classes)) marks?.forEach((mark) => mark.classList.toggle(name, isOn));
    this.entries.get(entity).setAttribute("aria-pressed", isOn);
  }

  isInSight(element) {
    const [box, view] = [element.getBoundingClientRect(), this.text.getBoundingClientRect()];
    return box.bottom > view.top && box.top < view.bottom;
  }

  /** Goes to the next of `marks` (1) or the previous (-1), around the ends. With none chosen, starts from the view. */
  step(marks, way) {
    const from = this.current ?? this.firstRowInSight();
    const next = way > 0 ? marks.find((m) => follows(m, from)) : marks.findLast((m) => follows(from, m));
    if (marks.length) this.choose(next ?? marks.at(way > 0 ? 0 : -1));
  }

  firstRowInSight() {
    const section = [...this.text.children].find((each) => this.isInSight(each));
    return [...(section?.children ?? [])].find((row) => this.isInSight(row)) ?? this.text;
  }

  stepToError(selector, way) {
    this.step([...this.text.querySelectorAll(selector)].filter(isFirstPiece), way);
  }

  /** An entry leads to its entity's first mention, and after that to the next. */
  follow(entry) {
    if (this.current?.dataset.entity === entry.dataset.entity) this.step(this.chain, 1);
    else this.choose(this.chains.get(entry.dataset.entity)[0]);
  }

  /** How far into the document a mention stands, from 0 to 1. */
  place(mark) {
    return (this.rows.get(mark.closest(".row")) + 0.5) / this.rows.size;
  }

  jumpTo(place) {
    const distance = (mark) => Math.abs(this.place(mark) - place);
    if (this.current) this.choose(this.chain.reduce((best, mark) => (distance(mark) < distance(best) ? mark : best)));
  }

  report() {
    const { chain, current } = this;
    document.querySelectorAll("footer button").forEach((button) => (button.disabled = !current));
    statusLine.replaceChildren(...(current ? this.describe(current, chain) : hint));
    const pen = strip.getContext("2d");
    pen.clearRect(0, 0, strip.width, 1);
    if (!current) return;
    pen.fillStyle = `hsl(${current.style.getPropertyValue("--hue")} 70% 50%)`;
    for (const mark of chain) pen.fillRect(this.place(mark) * strip.width - 1, 0, 3, 1);
    pen.fillStyle = getComputedStyle(strip).color;
    pen.fillRect(this.place(current) * strip.width - 3, 0, 7, 1);
  }

  describe(mark, chain) {
    const name = ({ dataset: { entity } }) => [
      `entity ${entity} (`, this.entries.get(entity).querySelector("bdi").cloneNode(true), ")",
    ];
    const partner = this.pieces.get(mark.dataset.partner)?.[0];
    const side = isLastColumn(mark) ? "Predicted mention" : "Gold mention";
    const verdicts = {
      missed: [": missed"],
      extra: [": extra, the gold lacks it"],
      misplaced: partner && [isLastColumn(mark) ? ": should be in " : ": was put in ", ...name(partner)],
      unscored: [": not scored"],
    };
    return [
      `${document.body.matches(".compared") ? side : "Mention"} ${chain.indexOf(mark) + 1} of ${chain.length} in `,
      ...name(mark),
      ...[...mark.classList].flatMap((kind) => verdicts[kind] ?? []),
    ];
  }

  /** Keeps the entities that have the words in any mention, or as their number or fault. */
  applyFilter() {
    const fold = (text) => text.normalize("NFC").toLowerCase();
    this.wording ??= new Map([...this.entries].map(([entity, entry]) => {
      const parts = [...entry.querySelectorAll("bdi, em"), ...this.chains.get(entity)];
      return [entity, fold(parts.map((part) => part.textContent).join("\n"))];
    }));
    const wanted = fold(this.filter.value.trim());
    for (const [entity, entry] of this.entries) {
      entry.hidden = entity !== wanted && !this.wording.get(entity).includes(wanted);
    }
    for (const batch of this.list.children) {
      const shown = batch.querySelectorAll("button:not([hidden])").length;
      batch.hidden = !shown;
      batch.style.containIntrinsicSize = `${30 * shown}px`;
    }
    this.setTabStop(this.list.querySelector("button:not([hidden])"));
  }

  /** The list is one stop for Tab, however long it is. The arrow keys move within it. */
  setTabStop(entry) {
    if (this.tabStop) this.tabStop.tabIndex = -1;
    this.tabStop = entry;
    if (entry) entry.tabIndex = 0;
  }

  moveInList(from, way) {
    const shown = [...this.entries.values()].filter((entry) => !entry.hidden);
    const entry = shown[shown.indexOf(from) + way];
    if (entry) this.setTabStop(entry);
    (entry ?? (way < 0 ? this.filter : from)).focus();
  }
}

/** The address ends in the document's number, so that a reload or a link opens the same one. */
function showDocument(index) {
  const article = articles[index];
  if (!article) return;
  articles.forEach((each) => (each.hidden = each !== article));
  if (!readers.has(article)) readers.set(article, new Reader(article));
  reader = readers.get(article);
  reader.report();
  if (chooser) chooser.selectedIndex = index;
  if (document.activeElement !== chooser) reader.text.focus();
  if (chooser && location.protocol !== "about:" && indexInAddress() !== index) location.replace(`#${index + 1}`);
}

function indexInAddress() {
  const index = location.hash.slice(1) - 1;
  return articles[index] ? index : 0;
}

const KEYS = {
  j: () => reader.step(reader.mentions, 1),
  k: () => reader.step(reader.mentions, -1),
  n: () => reader.step(reader.chain, 1),
  p: () => reader.step(reader.chain, -1),
  e: () => reader.stepToError(ERRORS, 1),
  E: () => reader.stepToError(ERRORS, -1),
  o: () => reader.step(reader.pieces.get(reader.current?.dataset.partner)?.slice(0, 1) ?? [], 1),
  "]": () => chooser && showDocument(chooser.selectedIndex + 1),
  "[": () => chooser && showDocument(chooser.selectedIndex - 1),
  "/": () => reader.filter.select(),
  "?": () => document.querySelector("details").toggleAttribute("open"),
  Escape: () => {
    document.querySelector("details").open = false;
    reader.choose(null);
    reader.text.focus();
  },
};

function actionFor({ key, code, shiftKey, target }) {
  if (target.closest("nav") && (key === "ArrowDown" || key === "ArrowUp")) {
    return () => reader.moveInList(target, key === "ArrowDown" ? 1 : -1);
  }
  if (target === reader.filter && key === "Enter") return () => reader.tabStop && reader.follow(reader.tabStop);
  if (target === reader.filter && key !== "Escape") return undefined;
  // On a Hebrew, Arabic or Cyrillic keyboard, a key does what the Latin one in its place does.
  const latin = /^[^\x00-\x7f]+$/.test(key) && /^Key(.)$/.exec(code)?.[1];
  return KEYS[latin ? (shiftKey ? latin : latin.toLowerCase()) : key];
}

document.addEventListener("keydown", (event) => {
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey); // Ctrl with Alt types [ and ] on many keyboards
  const action = isShortcut || (event.altKey && /^[a-z]$/i.test(event.key)) ? undefined : actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

document.addEventListener("click", ({ target, offsetX }) => {
  const [mark, button] = [target.closest("mark"), target.closest("button")];
  if (button?.dataset.entity) reader.follow(button);
  else if (button?.dataset.verdict) reader.stepToError(`.${button.dataset.verdict}:is(${ERRORS})`, 1);
  else if (button) reader.step(reader.chain, button.id === "next" ? 1 : -1);
  else if (target === strip) reader.jumpTo(offsetX / strip.clientWidth);
  else if (target.closest(".row") && getSelection().isCollapsed) reader.choose(mark, false);
});

document.addEventListener("input", ({ target }) => {
  if (target === chooser) showDocument(chooser.selectedIndex);
  else reader.applyFilter();
});
addEventListener("hashchange", () => chooser?.selectedIndex === indexInAddress() || showDocument(indexInAddress()));
showDocument(indexInAddress());
