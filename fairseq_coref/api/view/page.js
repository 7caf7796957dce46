// The page's documents, and what each key and click does.

const articles = [...document.querySelectorAll("article")];
const chooser = document.querySelector("select");
const statusLine = document.querySelector("[role=status]");
const strip = document.querySelector("canvas");
const hint = [...statusLine.childNodes];
const ERRORS = ".missed, .extra, p:last-child .misplaced";
const lists = document.querySelectorAll("nav .list");
const panel = new Panel(document.querySelector("nav"));
const readers = [];
let reader;

function readerOf(index) {
  return (readers[index] ??= new Reader(articles[index], lists[index]));
}

/** The address ends in the document's number, so that a reload or a link opens the same one. */
function showDocument(index) {
  reader = readerOf(index);
  articles.forEach((each) => (each.hidden = each !== reader.article));
  reader.report();
  if (chooser) chooser.selectedIndex = index;
  if (!document.activeElement.closest("select, #found")) reader.text.focus();
  if (chooser && location.protocol !== "about:" && indexInAddress() !== index) location.replace(`#${index + 1}`);
}

function turnTo(index) {
  if (!articles[index]) return;
  if (document.activeElement !== chooser) document.activeElement.blur(); // it may be a result that is about to go
  showDocument(index);
  panel.refresh();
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
  "]": () => chooser && turnTo(chooser.selectedIndex + 1),
  "[": () => chooser && turnTo(chooser.selectedIndex - 1),
  "/": () => {
    panel.input.focus();
    panel.input.select();
  },
  "?": () => document.querySelector("details").toggleAttribute("open"),
  Escape: () => {
    document.querySelector("details").open = false;
    panel.input.value = "";
    reader.choose(null);
    reader.text.focus();
    panel.refresh();
  },
};

function actionFor({ key, code, shiftKey, target }) {
  if (target.closest("nav") && (key === "ArrowDown" || key === "ArrowUp")) {
    return () => panel.move(target, key === "ArrowDown" ? 1 : -1);
  }
  if (target === panel.input && key === "Enter") return () => panel.tabStop && panel.press(panel.tabStop);
  if (target === panel.input && key !== "Escape") return undefined;
  // On a Hebrew, Arabic or Cyrillic keyboard, a key does what the Latin one in its place does.
  const latin = /^[^\x00-\x7f]+$/.test(key) && /^Key(.)$/.exec(code)?.[1];
  return KEYS[latin ? (shiftKey ? latin : latin.toLowerCase()) : key];
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return; // Enter and Esc then belong to the input method
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey); // Ctrl with Alt types [ and ] on many keyboards
  const action = isShortcut || (event.altKey && /^[a-z]$/i.test(event.key)) ? undefined : actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

document.addEventListener("click", ({ target, offsetX }) => {
  const [mark, button] = [target.closest("mark"), target.closest("button")];
  if (button?.closest("nav")) panel.press(button);
  else if (button?.dataset.verdict) reader.stepToError(`.${button.dataset.verdict}:is(${ERRORS})`, 1);
  else if (button) reader.step(reader.chain, button.id === "next" ? 1 : -1);
  else if (target === strip) reader.jumpTo(offsetX / strip.clientWidth);
  else if (target.closest(".row") && getSelection().isCollapsed) reader.choose(mark, false);
});

document.addEventListener("input", ({ target }) => {
  if (target === chooser) turnTo(chooser.selectedIndex);
  else panel.refresh();
});
addEventListener("hashchange", () => chooser?.selectedIndex === indexInAddress() || turnTo(indexInAddress()));
turnTo(indexInAddress());
