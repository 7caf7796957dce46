// Finds entities in all documents, whatever the case, accents, punctuation and tokenisation.

const EXACT = 1, WHOLE_WORDS = 2, PART = 3;
const PLAIN_LETTERS = { æ: "ae", ð: "d", đ: "d", ħ: "h", ı: "i", ł: "l", ø: "o", œ: "oe", ß: "ss", þ: "th", ς: "σ" };
const SPECIAL_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
const ACCENT = /[\p{Diacritic}\p{Cf}\u0653-\u0655]/gu; // with invisible joiners, and Arabic's madda and hamza
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu;
const WORD = /[\p{L}\p{M}\p{N}]+|\p{S}/gu;

const unspaced = (text) => text.normalize("NFC").replace(/\s/g, "");

/** A text as it is compared: `spaced` has a space on each side of each word, and `joined` has none. */
function fold(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(ACCENT, "").replace(UNSPACED_SCRIPT, " $& ");
  const words = bare.replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter]).match(WORD) ?? [unspaced(text)];
  return { text, joined: words.join(""), spaced: ` ${words.join(" ")} ` };
}

/** Tells how well a folded text matches, or gives 0. Only whole words may be cut otherwise: "he" is not in "with eggs". */
function matcher(query) {
  const { joined, spaced } = fold(query);
  const letters = [...joined].map((letter) => `\\u{${letter.codePointAt(0).toString(16)}}`);
  const wholeWords = new RegExp(` ${letters.join(" ?")} `, "u");
  return (other) => {
    if (!other.joined.includes(joined)) return 0;
    if (other.joined === joined) return EXACT;
    if (wholeWords.test(other.spaced)) return WHOLE_WORDS;
    return other.spaced.includes(spaced.trim()) ? PART : 0;
  };
}

const compareRanks = (ours, theirs) => ours.map((value, index) => value - theirs[index]).find(Boolean) ?? 0;

/**
 * The entities that match, each with the text that matches best. The closest come first, and among equals those of the
 * document `here`, those spelled as typed, and those that the text names. Before them all come the entity
 * `here` with that number, and those with that fault or that id in their file.
 */
function search(query, readers, here) {
  const [match, typed] = [matcher(query), unspaced(query)];
  const [lower, isNumber] = [typed.toLowerCase(), /^\d+$/.test(typed)];
  const found = [];
  for (const reader of readers) {
    const away = Number(reader !== here);
    for (const { entry, faults, wordings } of reader.searchable) {
      const hits = [];
      if (!away && entry.dataset.entity === typed) hits.push({ rank: [0, 0, 0, 0] });
      if (faults.includes(lower) || (!isNumber && entry.dataset.fileId === typed)) hits.push({ rank: [0, 1, away, 0] });
      if (faults.some((fault) => fault.startsWith(lower))) hits.push({ rank: [PART, away, 1, 1] });
      wordings.forEach((wording, index) => {
        const closeness = match(wording);
        if (!closeness) return;
        const rank = [closeness, away, Number(!unspaced(wording.text).includes(typed)), Math.sign(index)];
        hits.push({ rank, text: index ? wording.text : undefined });
      });
      if (!hits.length) continue;
      found.push({ reader, entry, ...hits.reduce((best, hit) => (compareRanks(hit.rank, best.rank) < 0 ? hit : best)) });
    }
  }
  return found.sort((ours, theirs) => compareRanks(ours.rank, theirs.rank));
}
