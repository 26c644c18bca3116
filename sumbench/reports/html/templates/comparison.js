// Two systems, example by example: the outcome, a histogram, and the largest wins and losses.
// Without a system B, the same for A's own scores.

// Returns the slice's examples that have a value, from A's best to its worst.
function compareSystems(view, scores) {
  const { column, dataset } = view;
  const valuesOfB = view.b && scores.getValues(column, view.b);
  const sign = column.better === "lower" ? -1 : 1;
  const results = [];
  scores.getValues(column, view.a).forEach((a, example) => {
    const b = valuesOfB?.[example];
    const value = valuesOfB ? a - b : a;
    if (!Number.isFinite(value) || (view.slice >= 0 && !scores.isInSlice(example, view.slice))) return;
    results.push({ example, value, gain: sign * value, a, b, hasTexts: example in dataset.texts });
  });
  return results.sort((first, second) => second.gain - first.gain || second.hasTexts - first.hasTexts);
}

function renderOutcome(view, sample) {
  const { column, dataset } = view;
  const outcome = getElement("outcome");
  outcome.replaceChildren();
  if (!sample.length) return outcome.append(`No example has a value of ${column.label} for this selection.`);
  const mean = computeMean(sample.map(({ value }) => value));
  const examples = formatPlural(sample.length, dataset.scores.sampleSize < dataset.exampleCount ? "sampled example" : "example");
  appendElement(outcome, "b", {}, formatSystemName(view.a));
  if (!view.b) return outcome.append(` has a mean ${column.label} of ${formatValue(mean, column)} on ${examples}.`);
  const [better, worse] = column.better === "neither" ? ["higher", "lower"] : ["better", "worse"];
  const winCount = sample.filter(({ gain }) => gain > 0).length;
  const lossCount = sample.filter(({ gain }) => gain < 0).length;
  outcome.append(" against ");
  appendElement(outcome, "b", {}, formatSystemName(view.b));
  outcome.append(` in ${column.label}, on ${examples}: ${better} on ${formatCount(winCount)}, equal on ${formatCount(sample.length - winCount - lossCount)}`);
  outcome.append(` and ${worse} on ${formatCount(lossCount)}. The mean difference is ${formatValue(mean, column, true)}.`);
}

function renderLengthWarning({ a, b, column, dataset }) {
  const warning = getElement("length-warning");
  const lengthsDiffer = b && Math.max(a.words, b.words) > (1 + dataset.lengthTolerance) * Math.min(a.words, b.words);
  warning.hidden = !lengthsDiffer || !column.scoreLabel;
  if (warning.hidden) return warning.replaceChildren();
  warning.textContent = `The lengths differ: A has ${a.words.toFixed(0)} words on average and B has ${b.words.toFixed(0)}, so length alone may explain a difference in ${column.label}.`;
  const means = [a, b].map((system) => column.means[dataset.systems.indexOf(system)]);
  if (means.every((mean) => Number.isFinite(mean?.random))) {
    const [marginA, marginB] = means.map(({ value, random }) => formatValue(value - random, column, true));
    warning.append(` Against random sentences of the same length, A is at ${marginA} and B at ${marginB}.`);
  }
}

function drawHistogram(view, sample) {
  const { column } = view;
  const isSigned = Boolean(view.b);
  const container = resetFigure("spread", isSigned ? "Distribution of the differences" : "Distribution of the scores");
  if (!sample.length) return;
  const [min, max] = computeExtent([...sample.map(({ value }) => value), ...(isSigned ? [0] : [])]);
  const span = max - min || Math.abs(max) || 1;
  const step = chooseStep(span, clamp(sample.length, 10, 40));
  // Bins meet at zero, so that none mixes wins with losses. Ties get their own bar.
  const untied = sample.filter(({ value }) => !isSigned || value !== 0);
  const bins = [...Map.groupBy(untied, ({ value }) => Math.floor(value / step))].map(([bin, members]) => [bin, members.length]);
  const tieCount = sample.length - untied.length;
  const width = container.clientWidth;
  const edges = [Math.floor(min / step) * step, (Math.floor(max / step) + 1) * step];
  const xAxis = createLinearAxis(edges, span, Math.floor(width / 60), 0.02);
  const yAxis = createLinearAxis([0, 1.05 * Math.max(5, tieCount, ...bins.map(([, count]) => count))], 0, 6, 0);
  const xTitle = isSigned ? `${column.label}: A minus B` : column.label;
  const { svg, toX, toY } = drawFrame(container, { width, height: 280, rightMargin: 14, xAxis, yAxis, xTitle, yTitle: "Examples" });

  function drawBar(className, left, right, count, range) {
    const description = `${formatPlural(count, "example")} ${range}`;
    const box = { x: left, width: right - left, y: toY(count), height: toY(0) - toY(count) };
    const bar = appendElement(svg, "rect", { class: `bin ${className}`, role: "img", "aria-label": description, ...box });
    for (const type of ["pointerenter", "focus"]) bar.addEventListener(type, () => setReadout(bar, description));
  }

  for (const [bin, count] of bins.sort(([first], [second]) => first - second)) {
    const [low, high] = [roundFloat(bin * step), roundFloat((bin + 1) * step)];
    const favorsB = isSigned && (column.better === "lower" ? bin >= 0 : bin < 0);
    drawBar(favorsB ? "b" : "a", toX(low) + 0.5, toX(high) - 0.5, count, `from ${formatTick(low)} to ${formatTick(high)}`);
  }
  if (tieCount) drawBar("tie", toX(0) - 2, toX(0) + 2, tieCount, "tied");
  enableRovingFocus([...svg.querySelectorAll(".bin")]);
  if (isSigned) setReadout(svg, "Each bar has the color of the system that is ahead. Gray is for ties.");
}

function renderExampleList(id, caption, results, { view, scores, example: selectedExample }) {
  const { column, dataset } = view;
  const figure = getElement(id);
  figure.replaceChildren();
  appendElement(figure, "figcaption", {}, caption);
  if (!results.length) return appendElement(figure, "p", { class: "notice" }, "None.");
  const table = appendElement(figure, "table");
  const header = appendElement(appendElement(table, "thead"), "tr");
  appendElement(header, "th", { class: "label", scope: "col" }, "Example");
  for (const label of view.b ? ["A", "B", "A − B"] : [column.label]) appendElement(header, "th", { scope: "col" }, label);
  const body = appendElement(table, "tbody");
  const failedColumn = dataset.columns.find(({ key }) => key === "failed");
  for (const { example, value, a, b, hasTexts } of results.slice(0, dataset.listLength)) {
    const row = appendElement(body, "tr", example === selectedExample ? { "aria-current": "true" } : {});
    const cell = appendElement(row, "td", { class: "label" });
    const exampleId = scores.ids[example];
    appendElement(cell, "a", { href: buildFragment({ example: exampleId, section: "reader" }), title: exampleId, dir: "auto" }, exampleId);
    for (const [side, system] of listSides(view)) {
      if (failedColumn && scores.getValues(failedColumn, system)[example]) appendElement(cell, "small", {}, ` ${side.toUpperCase()} failed`);
    }
    if (!hasTexts) appendElement(cell, "small", {}, " text left out");
    appendElement(row, "td", {}, formatValue(a, column));
    if (view.b) {
      appendElement(row, "td", {}, formatValue(b, column));
      appendElement(row, "td", {}, formatValue(value, column, true));
    }
  }
}

function getListCaptions({ b, column }) {
  if (column.better === "neither") return b ? ["Where A is most above B", "Where A is most below B"] : ["Highest", "Lowest"];
  return b ? ["Largest wins of A", "Largest losses of A"] : ["Best scores of A", "Worst scores of A"];
}

function describeCoverage({ exampleCount, scores, texts }, includedCount) {
  const textCount = Object.keys(texts).length;
  const sentences = [];
  if (includedCount < exampleCount) {
    sentences.push(`The run is too large for one page. The counts and the histogram are of a random ${formatCount(scores.sampleSize)} of its ${formatCount(exampleCount)} examples.`);
    sentences.push(`The lists also draw on ${formatCount(includedCount - scores.sampleSize)} others, the most extreme of the run.`);
  } else {
    sentences.push(`From the scores of all ${formatPlural(exampleCount, "example")}.`);
  }
  if (scores.isRounded) sentences.push("Scores are rounded to four or five digits, so two nearly equal scores may count as a tie.");
  if (textCount === exampleCount) sentences.push("The page holds the texts of all.");
  else sentences.push(`The page holds the texts of ${formatCount(textCount)}, the largest wins and losses first.`);
  return sentences.join(" ");
}

function fillExampleMenu({ view, scores, results, example: selectedExample }) {
  const selectedId = scores.ids[selectedExample];
  const options = results
    .filter(({ example, hasTexts }) => hasTexts || example === selectedExample)
    .map(({ example, value }) => [scores.ids[example], `${isolateText(scores.ids[example])} (${formatValue(value, view.column, Boolean(view.b))})`]);
  if (!options.some(([id]) => id === selectedId)) options.unshift([selectedId, selectedId]);
  fillMenu("example", options, selectedId);
  getElement("previous").disabled = getElement("example").selectedIndex === 0;
  getElement("next").disabled = getElement("example").selectedIndex === options.length - 1;
}

// Returns the example in the URL, else A's largest win whose texts are in the page.
function selectExample(view, scores, results) {
  const requested = scores.ids.indexOf(view.exampleId);
  return requested >= 0 ? requested : ((results.find(({ hasTexts }) => hasTexts) ?? results[0])?.example ?? 0);
}

function renderComparison(content) {
  const { view, scores, results } = content;
  const sample = results.filter(({ example }) => example < view.dataset.scores.sampleSize);
  const wins = results.filter(({ gain }) => !view.b || gain > 0);
  const losses = results.filter(({ gain }) => !view.b || gain < 0).sort((first, second) => first.gain - second.gain);
  const [winsCaption, lossesCaption] = getListCaptions(view);
  renderOutcome(view, sample);
  renderLengthWarning(view);
  drawHistogram(view, sample);
  renderExampleList("wins", winsCaption, wins, content);
  renderExampleList("losses", lossesCaption, losses, content);
  getElement("coverage").textContent = describeCoverage(view.dataset, scores.ids.length);
  fillExampleMenu(content);
}
