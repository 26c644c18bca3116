// Sorts and filters the tables and cards, which are complete without a script too.

const tables = [...document.querySelectorAll("table.sortable")].map((element) => ({
  container: element.parentNode,
  body: element.tBodies[0],
  rows: [...element.tBodies[0].rows],
  headings: [...element.tHead.lastElementChild.cells],
  sort: null,
}));

// Cycles through best first, worst first and the report's own order.
function getNextSort(heading) {
  const isAscendingFirst = heading.classList.contains("label") || heading.dataset.better === "lower";
  const [first, second] = isAscendingFirst ? ["ascending", "descending"] : ["descending", "ascending"];
  const current = heading.getAttribute("aria-sort");
  if (current === second) return [];
  return `${heading.cellIndex}-${current === first ? second : first}`;
}

function sortTable(table, sort) {
  table.sort = sort;
  for (const heading of table.headings) heading.removeAttribute("aria-sort");
  const [, index, direction] = /^(\d+)-(ascending|descending)$/.exec(sort) ?? [];
  const heading = table.headings[index];
  if (!heading) return table.body.append(...table.rows);
  heading.setAttribute("aria-sort", direction);
  const sign = direction === "ascending" ? 1 : -1;
  const collator = new Intl.Collator("en", { numeric: true });

  function compareRows(row, otherRow) {
    const [cell, other] = [row.cells[index], otherRow.cells[index]];
    if (heading.classList.contains("label")) return sign * collator.compare(cell.textContent, other.textContent);
    if (cell.dataset.value && other.dataset.value) return sign * (cell.dataset.value - other.dataset.value);
    return Number(!cell.dataset.value) - Number(!other.dataset.value); // missing values come last
  }

  table.body.append(...table.rows.toSorted(compareRows));
}

function markSliceBoundaries(table) {
  const rows = [...table.body.rows].filter((row) => !row.hidden);
  const slices = rows.map((row) => row.cells[0].textContent);
  rows.forEach((row, index) => row.classList.toggle("starts-slice", !table.sort && index > 0 && slices[index] !== slices[index - 1]));
}

function highlightSelectedColumn(table, view) {
  table.headings.forEach((heading, index) => {
    const { column, group } = heading.dataset;
    const isSelected = column === view.column.name && (!group || group === view.dataset.title);
    if (isSelected === heading.classList.contains("selected-column")) return;
    for (const cell of [heading, ...table.rows.map((row) => row.cells[index])]) cell.classList.toggle("selected-column", isSelected);
  });
}

// Shows the elements of the selected data set, budget and metric. If none has that metric, as for
// Words, shows those of the first metric.
function filterElements(elements, view) {
  const candidates = elements.filter(({ dataset: { set, budget } }) => (!set || set === view.dataset.name) && view.passesFilters("", budget));
  const metrics = candidates.map((element) => element.dataset.metric).filter(Boolean);
  const metric = metrics.includes(view.column.scoreLabel) ? view.column.scoreLabel : metrics[0];
  for (const element of elements) element.hidden = !candidates.includes(element) || (element.dataset.metric ?? metric) !== metric;
}

function updateScrollCue({ container }) {
  container.classList.toggle("has-hidden-columns", container.scrollWidth - container.clientWidth - container.scrollLeft > 1);
}

// Reads all sizes before it writes, so that the layout is computed once.
function measureTables() {
  const sizes = tables.map(({ container }) => ({
    isOverflowing: container.scrollWidth > container.clientWidth + 1,
    nameWidth: container.querySelector("th.name")?.getBoundingClientRect().width ?? 0,
  }));
  tables.forEach(({ container }, index) => {
    const { isOverflowing, nameWidth } = sizes[index];
    container.previousElementSibling.hidden = !isOverflowing;
    container.style.setProperty("--name-width", `${nameWidth}px`);
  });
  tables.forEach(updateScrollCue);
}

function renderTables(view) {
  filterElements([...document.querySelectorAll(".findings li")], view);
  for (const section of document.querySelectorAll("section")) {
    filterElements([...section.querySelectorAll("figure:has(.sortable), .facts > div")], view);
  }
  tables.forEach((table, index) => {
    if (view.getSort(index) !== table.sort) sortTable(table, view.getSort(index));
    const { scoreLabel } = view.column;
    const filtersMetric = !view.showsAllTests && table.rows.some((row) => row.dataset.metric === scoreLabel);
    for (const row of table.rows) {
      const { system, budget, metric } = row.dataset;
      row.hidden = !view.passesFilters(system, budget) || (filtersMetric && metric !== scoreLabel);
    }
    highlightSelectedColumn(table, view);
    if (!table.headings[0].classList.contains("name")) markSliceBoundaries(table);
  });
  measureTables();
}

function attachTableListeners() {
  tables.forEach((table, index) => {
    const buttons = table.headings.flatMap((heading) => heading.querySelector("button") ?? []);
    enableRovingFocus(buttons);
    for (const button of buttons) {
      button.addEventListener("click", () => navigate({ [`sort${index}`]: getNextSort(button.parentNode) }, button));
    }
    table.container.addEventListener("scroll", () => updateScrollCue(table));
  });
}
