// Mean scores against length and against time, and the positions of the selected sentences.

const LABEL_HEIGHT = 16;
const COLOR_COUNT = 8;
const POINTER_RADIUS = 14;
const OVERLAP_RADIUS = 1.5; // a pointer cannot tell closer dots apart

const LENGTH_CHART = {
  id: "length",
  title: "mean words",
  getValue: (system) => system.words,
  createAxis: (values, maxTickCount) => createLinearAxis(values, Math.max(5, 0.1 * Math.max(...values)), maxTickCount),
  format: (words) => `${words.toFixed(1)} words`,
  showsRandom: true,
};
const TIME_CHART = {
  id: "time",
  title: "ms per example (log scale)",
  getValue: (system) => system.ms || null,
  createAxis: createLogAxis,
  format: (ms) => `${formatTick(Number(ms.toPrecision(2)))} ms`,
};

const isOnAxis = (axis, value) => axis.normalize(value) >= 0 && axis.normalize(value) <= 1;

// Separates overlapping labels in their order, and centers each stack on its dots.
function stackLabels(labels, top, bottom) {
  const stacks = [];
  for (const label of labels.toSorted((first, second) => first.y - second.y)) {
    let members = [label];
    let start;
    for (;;) {
      const height = (members.length - 1) * LABEL_HEIGHT;
      start = clamp(computeMean(members.map(({ y }) => y)) - height / 2, top, bottom - height);
      const previous = stacks.at(-1);
      if (!previous || previous.start + previous.members.length * LABEL_HEIGHT <= start) break;
      members = [...stacks.pop().members, ...members];
    }
    stacks.push({ members, start });
  }
  return stacks.flatMap(({ members, start }) => members.map((label, index) => ({ ...label, labelY: start + index * LABEL_HEIGHT })));
}

// Elides the middle of `name` until the label fits `maxWidth`. The suffix is always kept.
function drawLabel(group, x, y, maxWidth, name, suffix) {
  const text = appendElement(group, "text", { class: "name", x, y: y + 4 });
  const nameSpan = appendElement(text, "tspan", {}, name);
  appendElement(text, "tspan", { class: "suffix" }, suffix);
  const letters = [...name];
  for (let count = Math.min(letters.length >> 1, 20); count > 2 && text.getComputedTextLength() > maxWidth; count--) {
    nameSpan.textContent = `${letters.slice(0, count).join("")}…${letters.slice(-count).join("")}`;
  }
  return text;
}

function describePoint({ system, mean }, column) {
  const parts = [`${column.label} ${formatValue(mean.value, column)}`];
  if (mean.interval) parts[0] += ` (${mean.interval.map((bound) => formatValue(bound, column)).join(" to ")})`;
  parts.push(LENGTH_CHART.format(system.words));
  if (system.ms) parts.push(TIME_CHART.format(system.ms));
  if (mean.isOptimized) parts.push("optimizes this metric");
  return `${formatSystemLabel(system)}${system.isBaseline ? " [baseline]" : ""}: ${parts.join(", ")}`;
}

// A dot at the edge does not show its coordinates, so they are written beside it.
function drawOffScaleLabel(group, { x, y, mean, offScaleText }, frame, column) {
  const direction = x < (frame.left + frame.right) / 2 ? 1 : -1;
  const attributes = { class: "off-scale", x: x + 8 * direction, y: y + 4, "text-anchor": direction > 0 ? "start" : "end" };
  appendElement(group, "text", attributes, formatValue(mean.value, column), offScaleText);
}

function drawPoint(group, point, frame, column) {
  const { x, y, system, mean } = point;
  if (point.isOffScale) {
    drawOffScaleLabel(group, point, frame, column);
  } else if (mean.interval) {
    const [y1, y2] = mean.interval.map((bound) => clamp(frame.toY(bound), frame.top, frame.bottom));
    appendElement(group, "line", { class: "interval", x1: x, x2: x, y1, y2 });
  }
  point.description = describePoint(point, column);
  point.dot = appendElement(group, "g", {
    class: system.isOracle || mean.isOptimized ? "dot hollow" : "dot",
    transform: `translate(${x} ${y})`,
    role: "img",
    "aria-label": point.description,
  });
  appendElement(point.dot, "circle", { class: "ring", r: 8 });
  if (system.isBaseline) appendElement(point.dot, "path", { d: "M0 -6L6 0L0 6L-6 0Z" });
  else appendElement(point.dot, "circle", { r: 4 });
}

// Draws one system at each of its budgets, and returns its label.
function drawSeries(points, frame, column) {
  const point = points.at(-1);
  const { system, x, y } = point;
  const group = appendElement(frame.svg, "g", { class: `series color${systemNames.indexOf(system.name) % COLOR_COUNT}` });
  const vertices = points.filter(({ isOffScale }) => !isOffScale).map((vertex) => `${vertex.x},${vertex.y}`);
  appendElement(group, "polyline", { class: "sweep", points: vertices.join(" ") });
  for (const member of points) drawPoint(group, member, frame, column);
  const suffix = (system.isBaseline ? " [baseline]" : "") + (system.isOracle ? " [reads reference]" : "");
  return { group, x, y, name: system.name, suffix, point };
}

function drawRandomLine(points, frame) {
  // Nearly equal lengths would make the line jagged, so each tenth of the width gets one vertex.
  const bins = Map.groupBy(points, ({ x }) => Math.round((10 * (x - frame.left)) / (frame.right - frame.left)));
  const vertices = [...bins.values()].map((bin) => [computeMean(bin.map(({ x }) => x)), frame.toY(computeMean(bin.map(({ mean }) => mean.random)))]);
  const [x, y] = vertices.at(-1);
  if (vertices.length === 1) vertices.push([x - 20, y], [x + 20, y]);
  const group = appendElement(frame.svg, "g", { class: "series random" });
  appendElement(group, "polyline", { points: vertices.join(" ") });
  return { group, x, y, name: "random sentences", suffix: "" };
}

// Dots overlap, so the pointer selects the nearest center, not the topmost element.
function attachPointListeners(svg, points, pointsByLabel) {
  function selectPoints(selected) {
    for (const point of points) point.dot.classList.toggle("active", selected.includes(point));
    if (selected.length) setReadout(svg, selected.map(({ description }) => description).join("\n"));
  }

  function findPoints({ clientX, clientY, target }) {
    const labelPoint = pointsByLabel.get(target.closest("text"));
    if (labelPoint) return [labelPoint];
    const pointer = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    const measureDistance = (point, other = pointer) => Math.hypot(point.x - other.x, point.y - other.y);
    const sorted = points.toSorted((first, second) => measureDistance(first) - measureDistance(second));
    if (measureDistance(sorted[0]) > POINTER_RADIUS) return [];
    return sorted.filter((point) => measureDistance(point, sorted[0]) < OVERLAP_RADIUS);
  }

  for (const type of ["pointermove", "pointerdown"]) svg.addEventListener(type, (event) => selectPoints(findPoints(event)));
  svg.addEventListener("mousedown", (event) => event.preventDefault()); // would focus the topmost dot
  svg.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || selectPoints([]));
  for (const point of points) {
    point.dot.addEventListener("focus", () => selectPoints([point]));
    point.dot.addEventListener("blur", () => selectPoints([]));
  }
  enableRovingFocus([...svg.querySelectorAll(".dot")]);
}

function drawScatter(view, chart) {
  const { column, dataset } = view;
  const container = resetFigure(chart.id, `${column.label} against ${chart.id} on ${dataset.name}`);
  const points = view.visibleSystems
    .map((system) => ({ system, mean: column.means[dataset.systems.indexOf(system)], value: chart.getValue(system) }))
    .filter(({ mean, value }) => mean && value !== null)
    .sort((first, second) => first.system.words - second.system.words);
  container.parentNode.classList.toggle("empty", !points.length);
  if (!points.length) return appendElement(container, "p", { class: "notice" }, "Not known for this metric and these systems.");

  // The scale excludes oracles, unless there is nothing else.
  const competitors = points.some(({ system }) => !system.isOracle) ? points.filter(({ system }) => !system.isOracle) : points;
  const randomPoints = chart.showsRandom ? competitors.filter(({ mean }) => mean.random !== null) : [];
  const scores = [...competitors.flatMap(({ mean }) => mean.interval ?? mean.value), ...randomPoints.map(({ mean }) => mean.random)];
  const series = Map.groupBy(points, ({ system }) => system.name);
  const width = container.clientWidth;
  const rightMargin = Math.min(190, 0.44 * width);
  const height = Math.max(340, (series.size + 1) * LABEL_HEIGHT + 70);
  const xAxis = chart.createAxis(competitors.map(({ value }) => value), Math.max(3, Math.floor((width - rightMargin) / 55)));
  const yAxis = createLinearAxis(scores, 0.02 * Math.max(...scores.map(Math.abs)) || 1, 8, 0.1);
  const yTitle = column.better === "lower" ? `${column.label} (lower is better)` : column.label;
  const frame = drawFrame(container, { width, height, rightMargin, xAxis, yAxis, xTitle: chart.title, yTitle });
  for (const point of points) {
    point.isOffScale = !isOnAxis(xAxis, point.value) || !isOnAxis(yAxis, point.mean.value);
    point.offScaleText = isOnAxis(xAxis, point.value) ? "" : ` at ${chart.format(point.value)}`;
    point.x = clamp(frame.toX(point.value), frame.left, frame.right);
    point.y = clamp(frame.toY(point.mean.value), frame.top, frame.bottom);
  }

  const labels = randomPoints.length ? [drawRandomLine(randomPoints, frame)] : [];
  for (const members of series.values()) labels.push(drawSeries(members, frame, column));
  const pointsByLabel = new Map();
  for (const { group, point, x, y, labelY, name, suffix } of stackLabels(labels, frame.top, frame.bottom)) {
    group.prepend(appendElement(group, "polyline", { class: "leader", points: `${x},${y} ${frame.right},${y} ${frame.right + 20},${labelY}` }));
    pointsByLabel.set(drawLabel(group, frame.right + 23, labelY, rightMargin - 23, name, suffix), point);
  }
  attachPointListeners(frame.svg, points, pointsByLabel);
}

function drawPositions(view) {
  const container = getElement("positions").querySelector(".chart");
  const systems = view.visibleSystems.filter((system) => system.positions);
  container.replaceChildren();
  getElement("positions").hidden = !systems.length;
  for (const system of systems) {
    const row = appendElement(container, "div", { class: "position-row" });
    appendElement(row, "bdi", {}, formatSystemLabel(system));
    const percents = system.positions.map((fraction) => `${Math.round(100 * fraction)}%`);
    const bar = appendElement(row, "div", { class: "bar", role: "img", "aria-label": percents.join(", ") });
    system.positions.forEach((fraction, index) => {
      appendElement(bar, "span", { style: `width:${100 * fraction}%`, title: percents[index] }, fraction >= 0.14 ? percents[index] : "");
    });
  }
}

function renderCharts(view) {
  drawScatter(view, LENGTH_CHART);
  drawScatter(view, TIME_CHART);
  drawPositions(view);
}
