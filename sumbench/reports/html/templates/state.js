// The URL fragment holds the whole view. Controls only change the fragment, and the page is
// rendered from it, so a link, a reload and Back all show the same view.

const dataSets = JSON.parse(getElement("data-sets").textContent);
const allSystems = dataSets.flatMap((dataset) => dataset.systems);
const systemNames = [...new Set(allSystems.map((system) => system.name))];
const budgets = [...new Set(allSystems.map((system) => system.budget))].filter(Boolean);

const readParameters = () => new URLSearchParams(location.hash.slice(1));

// Each value of `changes` is a string or an array of strings. An empty array deletes its key.
function buildFragment(changes) {
  const parameters = readParameters();
  for (const [key, value] of Object.entries(changes)) {
    parameters.delete(key);
    for (const item of [value].flat()) parameters.append(key, item);
  }
  return `#${parameters}`;
}

const findSystemAtBudget = (dataset, system, budget) =>
  dataset.systems.find((other) => other.name === system?.name && other.budget === budget) ?? system;

// Returns the view that the URL requests, with defaults for missing or invalid parameters.
function readView() {
  const parameters = readParameters();
  const dataset = dataSets.find(({ name }) => name === parameters.get("data")) ?? dataSets[0];
  const budget = budgets.includes(parameters.get("budget")) ? parameters.get("budget") : "";
  const hiddenNames = new Set(parameters.getAll("hide"));
  const passesFilters = (name, rowBudget) => !hiddenNames.has(name) && (!budget || !rowBudget || rowBudget === budget);

  const findRequested = (side) => dataset.systems.find((system) => getSystemKey(system) === parameters.get(side));
  const [first, second] = dataset.initialPair.map((row) => dataset.systems[row]);
  const a = findRequested("a") ?? findSystemAtBudget(dataset, first, budget);
  const defaultB = [second, first].map((system) => findSystemAtBudget(dataset, system, a.budget)).find((system) => system !== a);

  return {
    dataset,
    budget,
    hiddenNames,
    passesFilters,
    visibleSystems: dataset.systems.filter((system) => passesFilters(system.name, system.budget)),
    column: dataset.columns.find(({ key }) => key === parameters.get("metric")) ?? dataset.columns[0],
    a,
    b: parameters.get("b") === "" ? undefined : (findRequested("b") ?? defaultB ?? second),
    slice: dataset.slices.indexOf(parameters.get("slice")),
    exampleId: parameters.get("example"),
    marksSharedWords: parameters.get("shared") !== "no",
    isFolded: parameters.get("folded") === "yes",
    showsAllTests: parameters.get("tests") === "all",
    getSort: (tableIndex) => parameters.get(`sort${tableIndex}`),
  };
}
