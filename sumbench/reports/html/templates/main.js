// Renders the page from its URL, and turns each control's event into a change of the URL.

function renderControls(view) {
  const { dataset } = view;
  const toOption = (text) => [text, text];
  const systemOptions = dataset.systems.map((system) => [getSystemKey(system), formatSystemLabel(system)]);
  fillMenu("data", dataSets.map(({ name }) => toOption(name)), dataset.name);
  fillMenu("metric", dataset.columns.map(({ key, label }) => [key, label]), view.column.key);
  fillMenu("budget", [["", "All"], ...budgets.map(toOption)], view.budget);
  fillMenu("slice", [["", "All examples"], ...dataset.slices.map(toOption)], dataset.slices[view.slice] ?? "");
  fillMenu("a", systemOptions, getSystemKey(view.a));
  fillMenu("b", [...systemOptions, ["", "None: A by itself"]], view.b ? getSystemKey(view.b) : "");
  getElement("swap").disabled = !view.b;
  getElement("shared").checked = view.marksSharedWords;
  getElement("folded").checked = view.isFolded;
  if (getElement("all-tests")) getElement("all-tests").checked = view.showsAllTests;
  for (const checkbox of getElement("system-list").querySelectorAll("input")) checkbox.checked = !view.hiddenNames.has(checkbox.value);
  const visibleCount = systemNames.filter((name) => !view.hiddenNames.has(name)).length;
  getElement("system-count").textContent = `: ${visibleCount} of ${systemNames.length}`;
  for (const link of document.querySelectorAll("a[data-section]")) link.href = buildFragment({ section: link.dataset.section });
}

// Returns the URL parameters that move the requested systems to `budget`, if they have it.
function movePairToBudget(budget) {
  const view = readView();
  const sides = listSides(view).filter(([side]) => readParameters().get(side));
  return Object.fromEntries(sides.map(([side, system]) => [side, getSystemKey(findSystemAtBudget(view.dataset, system, budget))]));
}

function attachControlListeners() {
  const addHandler = (id, type, getChanges) => getElement(id)?.addEventListener(type, ({ target }) => navigate(getChanges(target), target));
  const getAdjacentExample = (step) => getElement("example").options[getElement("example").selectedIndex + step].value;
  addHandler("data", "change", ({ value }) => ({ data: value, example: [], slice: [] }));
  addHandler("budget", "change", ({ value }) => ({ budget: value || [], ...movePairToBudget(value) }));
  addHandler("slice", "change", ({ value }) => ({ slice: value || [], example: [] }));
  for (const id of ["metric", "a", "b", "example"]) addHandler(id, "change", ({ value }) => ({ [id]: value }));
  addHandler("swap", "click", () => ({ a: getElement("b").value, b: getElement("a").value }));
  addHandler("previous", "click", () => ({ example: getAdjacentExample(-1) }));
  addHandler("next", "click", () => ({ example: getAdjacentExample(1) }));
  addHandler("shared", "change", ({ checked }) => ({ shared: checked ? [] : "no" }));
  addHandler("folded", "change", ({ checked }) => ({ folded: checked ? "yes" : [] }));
  addHandler("all-tests", "change", ({ checked }) => ({ tests: checked ? "all" : [] }));
  addHandler("all-systems", "click", () => ({ hide: [] }));
  addHandler("no-systems", "click", () => ({ hide: systemNames }));
  addHandler("system-list", "change", () => ({
    hide: [...getElement("system-list").querySelectorAll("input:not(:checked)")].map((checkbox) => checkbox.value),
  }));
  for (const button of document.querySelectorAll(".copy")) button.addEventListener("click", () => copyToClipboard(button));
}

function buildSystemMenu() {
  const menu = getElement("systems");
  for (const name of systemNames) {
    const label = appendElement(getElement("system-list"), "label");
    appendElement(label, "input", { type: "checkbox", value: name, autocomplete: "off" });
    appendElement(label, "bdi", {}, name);
  }
  document.addEventListener("click", ({ target }) => {
    if (!menu.contains(target)) menu.open = false;
  });
  menu.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    menu.open = false;
    menu.firstElementChild.focus();
  });
}

// Decompresses the scores and texts that `view` shows.
async function loadContent(view) {
  const { dataset } = view;
  const scores = await (dataset.unpackedScores ??= unpackScores(dataset));
  const results = compareSystems(view, scores);
  const example = selectExample(view, scores, results);
  const texts = dataset.texts[example] && (await unpackJson(dataset.texts[example]));
  return { view, scores, results, example, texts };
}

function renderPage(content) {
  renderControls(content.view);
  renderTables(content.view);
  renderCharts(content.view);
  renderComparison(content);
  renderExample(content);
}

document.body.classList.add("has-script");
buildSystemMenu();
attachControlListeners();
attachTableListeners();
startNavigation();
