// Tokenizes a text, and renders it with CSS classes on some of its words.

// The rule of `tokenize_unicode`, in whose words the copied fragments are counted: a run of
// letters and digits, or one letter of a script that is written without spaces.
const UNSPACED = String.raw`[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\u{20000}-\u{323af}]`;
const INVISIBLE = /[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]/gu;
const UNSPACED_LETTER = String.raw`(?=${UNSPACED})[\p{L}\p{N}]`;
const SPACED_LETTER = String.raw`(?!${UNSPACED})[\p{L}\p{N}]`;
const COMBINING = String.raw`\p{M}|${INVISIBLE.source}`;
const WORD = new RegExp(`${UNSPACED_LETTER}(?:${COMBINING})*|${SPACED_LETTER}(?:${SPACED_LETTER}|${COMBINING})*`, "gu");

const foldCase = (word) => word.replace(INVISIBLE, "").toUpperCase().toLowerCase().normalize();

// Maps each word of a group of inflections to the group's first word.
function buildStemMap(inflections) {
  return new Map(inflections.flatMap((group) => group.map((word) => [foldCase(word), foldCase(group[0])])));
}

function tokenizeText(text, stems = new Map()) {
  return [...text.matchAll(WORD)].map(({ 0: word, index }) => {
    const folded = foldCase(word);
    return { start: index, end: index + word.length, stem: stems.get(folded) ?? folded, classes: new Set() };
  });
}

const getBigram = (words, endIndex) => `${words[endIndex - 1]?.stem} ${words[endIndex].stem}`;

// Marks the words, and the bigrams, that occur in any of `otherTexts`.
function markSharedWords(words, otherTexts, wordClass, bigramClass) {
  const otherStems = new Set(otherTexts.flat().map(({ stem }) => stem));
  const otherBigrams = new Set(otherTexts.flatMap((other) => other.slice(1).map((_, index) => getBigram(other, index + 1))));
  words.forEach((word, index) => {
    if (wordClass && otherStems.has(word.stem)) word.classes.add(wordClass);
    if (index > 0 && otherBigrams.has(getBigram(words, index))) markRange(words, index - 1, index + 1, bigramClass);
  });
}

function markRange(words, start, end, className) {
  for (const word of words.slice(start, end)) word.classes.add(className);
}

// The text between two words gets the classes that both have, so a marked phrase is continuous.
function renderMarkedText(parent, text, words) {
  const segments = [];

  function addSegment(start, end, classes) {
    const className = classes.join(" ");
    if (segments.at(-1)?.className === className) segments.at(-1).end = end;
    else if (start < end) segments.push({ start, end, className });
  }

  let previous = { end: 0, classes: new Set() };
  for (const word of words) {
    const classes = [...word.classes];
    addSegment(previous.end, word.start, classes.filter((name) => previous.classes.has(name)));
    addSegment(word.start, word.end, classes);
    previous = word;
  }
  addSegment(previous.end, text.length, []);
  for (const { start, end, className } of segments) {
    if (className) appendElement(parent, "mark", { class: className }, text.slice(start, end));
    else parent.append(text.slice(start, end));
  }
}
