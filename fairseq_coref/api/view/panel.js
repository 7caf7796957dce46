// The list beside the text: a document's entities, or what a search has found. Users' text is only ever set as text.

const RESULTS_AT_A_TIME = 100;

class Panel {
  constructor(nav) {
    this.input = nav.querySelector("input");
    this.found = nav.querySelector("#found");
    this.results = this.found.querySelector(".entries");
    this.hits = new Map(); // by their buttons
    this.list = this.tabStop = this.pressed = null;
  }

  /** Lists the open document's entities, or those of all documents that match the search. */
  refresh() {
    const query = this.input.value.trim();
    if (this.list) this.list.hidden = true;
    this.list = query ? this.found : reader.list;
    this.list.hidden = false;
    this.hits.clear();
    this.results.replaceChildren();
    this.waiting = query ? search(query, articles.map((_, index) => readerOf(index)), reader) : [];
    if (query) this.announce(query, this.waiting);
    this.setTabStop(this.extend() ?? this.list.querySelector("button"));
    this.point(reader.currentEntry, !query);
  }

  announce(query, hits) {
    const documents = new Set(hits.map((hit) => hit.reader)).size;
    const count = `${hits.length.toLocaleString("en")} found${documents > 1 ? ` in ${documents} documents` : ""}`;
    this.found.querySelector("h2").textContent = hits.length ? count : "Nothing found";
    this.found.querySelector(".heading span").hidden = documents !== 1;
    const where = articles.length > 1 ? ` in any of the ${articles.length} documents` : "";
    if (!hits.length) this.results.append(element("p", "No entity matches “", element("bdi", query), `”${where}.`));
  }

  /** Adds the next results, and gives the first of them. */
  extend() {
    this.more?.remove();
    const buttons = this.waiting.splice(0, RESULTS_AT_A_TIME).map((hit) => this.buttonFor(hit));
    this.more = this.waiting.length ? element("button", `${this.waiting.length.toLocaleString("en")} more…`) : null;
    if (this.more) this.more.tabIndex = -1;
    this.results.append(...buttons, ...(this.more ? [this.more] : []));
    return buttons[0];
  }

  /** A copy of the entity's entry, over the mention that matches and the document's name. */
  buttonFor(hit) {
    const button = hit.entry.cloneNode(true);
    button.tabIndex = -1;
    button.setAttribute("aria-pressed", false);
    if (hit.text) button.append(element("span", element("q", element("bdi", hit.text))));
    if (articles.length > 1) {
      const { article } = hit.reader;
      button.append(element("span", `${articles.indexOf(article) + 1}. `, element("bdi", article.dataset.name)));
    }
    this.hits.set(button, hit);
    return button;
  }

  /** The results keep their order when one opens another document, so that a reader can go through them. */
  press(button) {
    if (button === this.more) return this.focus(this.extend());
    const hit = this.hits.get(button);
    if (hit && hit.reader !== reader) showDocument(articles.indexOf(hit.reader.article));
    reader.follow(hit?.entry ?? button);
  }

  /** Marks the chosen entity, if it is listed. */
  point(entry, goThere = true) {
    this.pressed?.setAttribute("aria-pressed", false);
    this.pressed = this.list === this.found ? [...this.hits].find(([, hit]) => hit.entry === entry)?.[0] : entry;
    this.pressed?.setAttribute("aria-pressed", true);
    if (!this.pressed || !goThere) return;
    this.setTabStop(this.pressed);
    this.pressed.scrollIntoView({ block: "nearest" });
  }

  /** The list is one stop for Tab, however long it is. The arrow keys move within it. */
  setTabStop(button) {
    if (this.tabStop) this.tabStop.tabIndex = -1;
    this.tabStop = button;
    if (button) button.tabIndex = 0;
  }

  focus(button) {
    this.setTabStop(button);
    button.focus();
  }

  move(from, way) {
    const buttons = [...this.list.querySelectorAll("button")];
    const next = buttons[buttons.indexOf(from) + way];
    if (next) this.focus(next);
    else if (way < 0) this.input.focus();
  }
}
