// One example: its source, its references and the two systems' summaries. See example.py.

function appendTextBlock(parent, text, language, tag = "p") {
  return appendElement(parent, tag, { dir: detectDirection(text), lang: language });
}

// Returns a summary's lines. `sentence` is the index of the source sentence that a line equals.
function readSummaryLines(texts, summary, stems) {
  const sentenceCount = texts.articles?.length ?? 0;
  return summary.lines.map((index) => {
    const text = texts.lines[index];
    const fragments = texts.fragments?.[index - sentenceCount] ?? [];
    return { text, words: tokenizeText(text, stems), sentence: index < sentenceCount ? index : null, fragments };
  });
}

function appendSourceLink(parent, texts, sentence) {
  const article = texts.articles[sentence];
  const position = sentence - texts.articles.indexOf(article);
  const title = `Show sentence ${position + 1} of article ${article + 1}`;
  const button = appendElement(parent, "button", { class: "origin", title, "aria-label": title, "data-position": `${article + 1}:${position + 1}` });
  button.addEventListener("click", () => {
    const target = getElement(`sentence-${sentence}`);
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block: "nearest" });
  });
}

function listUnsupportedSentences({ details = [] }) {
  return details.filter(({ category }) => category === "unsupported").flatMap(({ items }) => items.map(({ text }) => text));
}

function markUnsupportedSentences(lines, sentences) {
  for (const sentence of sentences) {
    const line = lines.find(({ text }) => text.includes(sentence));
    if (!line) continue;
    const start = line.text.indexOf(sentence);
    const words = line.words.filter((word) => word.start >= start && word.end <= start + sentence.length);
    markRange(words, 0, words.length, "unsupported");
  }
}

function renderDetails(panel, { category, title, items }, language) {
  appendElement(panel, "h4", {}, title);
  for (const { text, note, quote } of items) {
    const item = appendElement(panel, "div", { class: `detail is-${category}` });
    if (text) appendTextBlock(item, text, language).append(text);
    if (note) appendElement(item, "p", { class: "key" }, note);
    if (quote) appendTextBlock(item, quote, language, "blockquote").append(quote);
  }
}

function renderSummary(parent, { side, system, summary, lines }, texts, language) {
  const panel = appendElement(parent, "article", { class: `summary ${side}` });
  const heading = appendElement(panel, "h3");
  appendElement(heading, "span", { class: `badge ${side}` }, side.toUpperCase());
  heading.append(formatSystemName(system), system.isOracle ? " [reads reference]" : "");
  if (summary.error !== undefined) appendElement(panel, "p", { class: "failure" }, summary.error ? `Failed: ${summary.error}` : "Failed.");
  else if (!lines.length) appendElement(panel, "p", { class: "notice" }, "The summary is empty.");
  markUnsupportedSentences(lines, listUnsupportedSentences(summary));
  for (const { text, words, sentence, fragments } of lines) {
    const paragraph = appendTextBlock(panel, text, language);
    const linkedSentence = sentence ?? fragments[0]?.[2];
    if (linkedSentence !== undefined) appendSourceLink(paragraph, texts, linkedSentence);
    for (const [start, end] of sentence === null ? fragments : [[0, words.length]]) markRange(words, start, end, "copied");
    renderMarkedText(paragraph, text, words);
  }
  for (const section of summary.details ?? []) renderDetails(panel, section, language);
}

function renderReferences(parent, texts, references, language) {
  const container = appendElement(parent, "div", { class: "references" });
  if (!references.length) appendElement(container, "p", { class: "notice" }, "This example has no reference.");
  texts.references.forEach((text, index) => {
    const panel = appendElement(container, "article", { class: "reference" });
    appendElement(panel, "h3", {}, references.length > 1 ? `Reference ${index + 1} of ${references.length}` : "Reference");
    renderMarkedText(appendTextBlock(panel, text, language), text, references[index]);
  });
}

// Returns whether either summary uses the sentence.
function renderSourceSentence(paragraph, text, index, sides) {
  const element = appendElement(paragraph, "span", { id: `sentence-${index}`, class: "sentence", tabindex: -1 });
  const words = tokenizeText(text);
  let isUsed = false;
  for (const { side, lines } of sides) {
    const isSelected = lines.some(({ sentence }) => sentence === index);
    const fragments = lines.flatMap((line) => line.fragments).filter(([, , sentence]) => sentence === index);
    for (const [start, end, , offset] of fragments) markRange(words, offset, offset + end - start, `in-${side}`);
    if (isSelected) element.classList.add(`in-${side}`);
    if (isSelected || fragments.length) {
      const letter = side.toUpperCase();
      appendElement(element, "span", { class: `badge ${side}`, role: "img", "aria-label": `used by ${letter}`, "data-side": letter });
      isUsed = true;
    }
  }
  renderMarkedText(element, text, words);
  paragraph.append(" ");
  return isUsed;
}

function renderSource(parent, texts, sides, view) {
  const { language } = view.dataset;
  const panel = appendElement(parent, "article", { class: view.isFolded ? "source folded" : "source" });
  appendElement(panel, "h3", {}, "Source");
  const body = appendElement(panel, "div", { class: "articles", tabindex: 0, role: "region", "aria-label": "Source" });
  if (texts.title) appendTextBlock(body, texts.title, language, "h4").append(texts.title);
  if (!texts.articles.length) appendElement(body, "p", { class: "notice" }, "The source is empty.");
  const articleCount = texts.articles.at(-1) + 1;
  texts.paragraphStarts.forEach((start, index) => {
    if (articleCount > 1 && texts.articles[start] !== texts.articles[start - 1]) {
      appendElement(body, "h4", { class: "article" }, `Article ${texts.articles[start] + 1} of ${articleCount}`);
    }
    const sentences = texts.lines.slice(start, texts.paragraphStarts[index + 1] ?? texts.articles.length);
    if (sentences.every((text) => text === null)) return;
    const paragraph = appendTextBlock(body, sentences.join(" "), language);
    const usage = sentences.map((text, offset) => text !== null && renderSourceSentence(paragraph, text, start + offset, sides));
    paragraph.className = usage.includes(true) ? "used" : "unused";
  });
  const omittedCount = texts.lines.filter((text) => text === null).length;
  if (omittedCount) {
    const notice = `The source is too long to show in full: ${formatPlural(omittedCount, "later sentence")} that no system used were left out.`;
    body.prepend(appendElement(body, "p", { class: "notice" }, notice));
  }
}

function renderLegend(parent, view, texts, sides) {
  const legend = appendElement(parent, "p", { class: "key legend" });
  const addEntry = (className, sample, meaning) => {
    appendElement(legend, "mark", { class: className }, sample);
    legend.append(` ${meaning} `);
  };
  for (const { side } of sides) addEntry(`in-${side}`, side.toUpperCase(), `is what ${side.toUpperCase()} took from the source, or shares with the reference.`);
  if (view.b) addEntry("in-a in-b", "Both", "did.");
  if (view.marksSharedWords && texts.references.length) {
    addEntry("shared", "A word", "or");
    addEntry("shared pair", "a pair of words", "is in the reference too, by its stem.");
  }
  if (texts.articles) addEntry("copied", "Underlined", "is copied from the source.");
  if (sides.some(({ summary }) => listUnsupportedSentences(summary).length)) addEntry("unsupported", "Red", "has less than 50% support in the source.");
  if (texts.articles) legend.append("2:5 before a line links to sentence 5 of article 2.");
}

const listSides = (view) => [["a", view.a], ["b", view.b]].filter(([, system]) => system);

function renderTexts(parent, view, texts) {
  const { dataset } = view;
  const stems = buildStemMap(texts.inflections);
  const references = texts.references.map((text) => tokenizeText(text, stems));
  const sides = listSides(view).map(([side, system]) => {
    const summary = texts.summaries[dataset.systems.indexOf(system)];
    return { side, system, summary, lines: readSummaryLines(texts, summary, stems) };
  });
  for (const { side, lines } of view.marksSharedWords ? sides : []) {
    const words = lines.flatMap((line) => line.words);
    markSharedWords(words, references, "shared", "pair");
    for (const reference of references) markSharedWords(reference, [words], null, `in-${side}`);
  }
  renderLegend(parent, view, texts, sides);
  if (dataset.textNote) appendElement(parent, "p", { class: "notice" }, dataset.textNote);
  const panels = appendElement(parent, "div", { class: texts.articles ? "panels with-source" : "panels" });
  const summaryColumn = appendElement(panels, "div", { class: "summary-column" });
  renderReferences(summaryColumn, texts, references, dataset.language);
  const summaries = appendElement(summaryColumn, "div", { class: "summaries" });
  for (const side of sides) renderSummary(summaries, side, texts, dataset.language);
  if (texts.articles) renderSource(panels, texts, sides, view);
}

function renderExampleScores(parent, view, scores, example) {
  const list = appendElement(parent, "dl", { class: "example-scores" });
  for (const column of view.dataset.columns) {
    const item = appendElement(list, "div", column === view.column ? { class: "selected" } : {});
    appendElement(item, "dt", {}, column.label);
    for (const [side, system] of listSides(view)) {
      appendElement(item, "dd", { class: side, "data-side": side.toUpperCase() }, formatValue(scores.getValues(column, system)[example], column));
    }
  }
}

// `texts` is undefined for an example whose texts are not in the page.
function renderExample({ view, scores, example, texts }) {
  const container = getElement("texts");
  container.replaceChildren();
  appendElement(appendElement(container, "h3", { class: "example-id" }, "Example "), "bdi", {}, scores.ids[example]);
  renderExampleScores(container, view, scores, example);
  if (texts) return renderTexts(container, view, texts);
  const cause = view.dataset.language ? "They did not fit: find its id in the run's summaries.jsonl." : view.dataset.textNote;
  appendElement(container, "p", { class: "notice" }, `The texts of this example are not in the page. ${cause}`);
}
