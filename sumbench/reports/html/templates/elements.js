// DOM and formatting helpers. Users' text enters the page only as text nodes.

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff]/;
const ARROW_STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

const getElement = (id) => document.getElementById(id);

function appendElement(parent, tag, attributes = {}, ...children) {
  const namespace = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return parent.appendChild(element);
}

// `options` are [value, label] pairs. A menu with fewer than two is hidden.
function fillMenu(id, options, selectedValue) {
  const menu = getElement(id);
  menu.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  menu.value = selectedValue;
  menu.closest("label").hidden = options.length < 2;
}

// Makes `elements` one tab stop, within which the arrow keys move the focus.
function enableRovingFocus(elements) {
  elements.forEach((element, index) => {
    element.setAttribute("tabindex", index ? -1 : 0);
    element.addEventListener("focus", () => {
      for (const other of elements) other.setAttribute("tabindex", other === element ? 0 : -1);
    });
    element.addEventListener("keydown", (event) => {
      const next = elements[index + ARROW_STEPS[event.key]];
      if (!next || event.altKey || event.metaKey) return;
      event.preventDefault();
      next.focus();
    });
  });
}

const clamp = (value, min, max) => Math.min(Math.max(value, min), max);
const computeMean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

const formatCount = (count) => count.toLocaleString("en");
const formatPlural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
// Stops right-to-left letters from reordering the numbers beside them.
const isolateText = (text) => (RIGHT_TO_LEFT.test(text) ? `\u2068${text}\u2069` : text);
const appendBudget = (text, system) => (system.budget ? `${text}, ${system.budget}` : text);
const getSystemKey = (system) => appendBudget(system.name, system);
const formatSystemName = (system) => appendBudget(isolateText(system.name), system);
const formatSystemLabel = (system) => appendBudget(isolateText(system.name) + system.labelSuffix, system);

function formatValue(value, column, isSigned = false) {
  if (Number.isNaN(value)) return "-";
  const magnitude = Math.abs(value);
  const digits = column.isScientific ? magnitude.toExponential(column.decimals) : magnitude.toFixed(column.decimals);
  if (Number(digits) === 0) return digits;
  if (value < 0) return `-${digits}`;
  return isSigned ? `+${digits}` : digits;
}

// By the majority of the letters, since an Arabic sentence may start with a Latin name.
function detectDirection(text) {
  const letters = text.match(/\p{L}/gu) ?? [];
  const rightToLeftLetters = letters.filter((letter) => RIGHT_TO_LEFT.test(letter));
  return 2 * rightToLeftLetters.length > letters.length ? "rtl" : "ltr";
}

async function copyToClipboard(button) {
  try {
    await navigator.clipboard.writeText(JSON.parse(button.dataset.text));
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(button.previousElementSibling);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}
