// One document that is already drawn: its mentions, and which of them is chosen.

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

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

class Reader {
  constructor(article, list) {
    this.article = article;
    this.list = list;
    this.text = article.querySelector(".text");
    const marks = [...this.text.querySelectorAll("mark")];
    this.mentions = marks.filter(isFirstPiece);
    this.pieces = groupBy(marks, (mark) => mark.dataset.id);
    this.chains = groupBy(marks, (mark) => mark.dataset.entity);
    this.rows = new Map([...this.text.querySelectorAll(".row")].map((row, index) => [row, index]));
    this.entries = new Map([...this.list.querySelectorAll("button")].map((entry) => [entry.dataset.entity, entry]));
    this.current = null;
  }

  /** The chosen entity's mentions, on the side of the chosen mention. */
  get chain() {
    if (!this.current) return [];
    const side = isLastColumn(this.current);
    return this.chains.get(this.current.dataset.entity).filter((m) => isFirstPiece(m) && isLastColumn(m) === side);
  }

  get currentEntry() {
    return this.entries.get(this.current?.dataset.entity);
  }

  /** Chooses the mention that `mark` is a piece of, or none. */
  choose(mark, scroll = true) {
    this.highlight(false);
    this.current = mark ? this.pieces.get(mark.dataset.id)[0] : null;
    this.highlight(true);
    this.text.classList.toggle("following", Boolean(mark));
    this.report();
    panel.point(this.currentEntry);
    if (!mark) return;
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
    if (entry === this.currentEntry) this.step(this.chain, 1);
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
      `entity ${entity} `, element("span", "(", this.entries.get(entity).querySelector("bdi").cloneNode(true), ")"),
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

  /** What each entity can be found by. Its name is the first of its wordings. */
  get searchable() {
    return (this.index ??= [...this.entries].map(([entity, entry]) => {
      const mentions = this.chains.get(entity).filter(isFirstPiece).flatMap((mark) => this.spellings(mark));
      const faults = [...entry.querySelectorAll("em")].map((tag) => tag.textContent);
      const texts = new Set([entry.querySelector("bdi").textContent, ...mentions]);
      return { entry, faults, wordings: [...texts].map(fold) };
    }));
  }

  spellings(mark) {
    const text = this.pieces.get(mark.dataset.id).map((piece) => piece.textContent).join(" ").trim();
    return [text || mark.querySelector("[data-empty]")?.dataset.empty, mark.dataset.spelling].filter(Boolean);
  }
}
