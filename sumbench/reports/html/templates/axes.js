// Scales, ticks, and the frame that the charts share.

function computeExtent(values) {
  return values.reduce(([min, max], value) => [Math.min(min, value), Math.max(max, value)], [Infinity, -Infinity]);
}

// Returns the smallest step of 1, 2 or 5 times a power of ten that covers `span` in `stepCount`.
function chooseStep(span, stepCount) {
  const unit = 10 ** Math.floor(Math.log10(span / stepCount));
  return unit * [1, 2, 5, 10].find((factor) => span / (unit * factor) <= stepCount * 1.000001);
}

// Removes floating-point error, as in 0.30000000000000004.
const roundFloat = (value) => Number(value.toPrecision(12));

function formatTick(value) {
  const magnitude = Math.abs(value);
  if (magnitude === 0) return "0";
  return magnitude >= 1e7 || magnitude < 1e-4 ? value.toExponential() : value.toLocaleString("en", { maximumFractionDigits: 12 });
}

// `minSpan` stops a negligible difference from filling the chart.
function createLinearAxis(values, minSpan, maxTickCount, padding = 0.06) {
  const [min, max] = computeExtent(values);
  const halfSpan = (0.5 + padding) * Math.max(max - min, minSpan);
  const low = Math.max((min + max) / 2 - halfSpan, min >= 0 ? -padding * halfSpan : -Infinity);
  const high = low + 2 * halfSpan;
  const step = chooseStep(high - low, maxTickCount);
  const ticks = [];
  for (let index = Math.ceil(roundFloat(low / step)); index <= roundFloat(high / step); index++) ticks.push(roundFloat(index * step));
  return { ticks, normalize: (value) => (value - low) / (high - low) };
}

function createLogAxis(values, maxTickCount) {
  const [min, max] = computeExtent(values.map(Math.log10));
  const halfSpan = 0.56 * Math.max(max - min, 1);
  const normalize = (value) => 0.5 + (Math.log10(value) - (min + max) / 2) / (2 * halfSpan);

  function listTicks(factors, exponentStep) {
    const ticks = [];
    for (let exponent = Math.floor(min) - 1; exponent <= max + 1; exponent += exponentStep) {
      ticks.push(...factors.map((factor) => roundFloat(factor * 10 ** exponent)));
    }
    return ticks.filter((tick) => normalize(tick) >= 0 && normalize(tick) <= 1);
  }

  const candidates = [listTicks([1, 2, 5], 1), listTicks([1, 3], 1), listTicks([1], 1)];
  return { ticks: candidates.find((ticks) => ticks.length <= maxTickCount) ?? listTicks([1], 2), normalize };
}

// Draws the grid, ticks and titles. Returns the plot's edges and its coordinate transforms.
function drawFrame(container, { width, height, rightMargin, xAxis, yAxis, xTitle, yTitle }) {
  const svg = appendElement(container, "svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": `${yTitle} against ${xTitle}` });
  const left = 10 + 7 * Math.max(...yAxis.ticks.map((tick) => formatTick(tick).length));
  const [right, top, bottom] = [width - rightMargin, 26, height - 38];
  const toX = (value) => left + xAxis.normalize(value) * (right - left);
  const toY = (value) => bottom - yAxis.normalize(value) * (bottom - top);
  for (const tick of xAxis.ticks) {
    appendElement(svg, "line", { class: "rule", x1: toX(tick), x2: toX(tick), y1: top, y2: bottom });
    appendElement(svg, "text", { class: "tick", x: toX(tick), y: bottom + 15, "text-anchor": "middle" }, formatTick(tick));
  }
  for (const tick of yAxis.ticks) {
    appendElement(svg, "line", { class: "rule", x1: left, x2: right, y1: toY(tick), y2: toY(tick) });
    appendElement(svg, "text", { class: "tick", x: left - 6, y: toY(tick) + 4, "text-anchor": "end" }, formatTick(tick));
  }
  appendElement(svg, "text", { class: "title", x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, xTitle);
  appendElement(svg, "text", { class: "title", x: 0, y: 12 }, yTitle);
  return { svg, left, right, top, bottom, toX, toY };
}

function setReadout(element, text) {
  element.closest("figure").querySelector(".readout").textContent = text;
}

// Empties a figure, and returns the container for its chart.
function resetFigure(id, caption) {
  const figure = getElement(id);
  figure.querySelector("figcaption").textContent = caption;
  figure.querySelector(".readout").replaceChildren();
  figure.querySelector(".chart").replaceChildren();
  return figure.querySelector(".chart");
}
