// A row label of a detail panel wraps if it is longer than this.
const MAX_UNWRAPPED_LENGTH = 30;
// The headings of a matrix are vertical if together they are longer than this.
const MAX_HORIZONTAL_HEADINGS_LENGTH = 24;
// The space of a beeswarm plot around its points, in SVG units.
const SWARM_MARGINS = { left: 145, right: 20, bottom: 18 };

function appendElement(parent, tagName, { text = "", className = "" } = {}) {
  const element = document.createElement(tagName);
  element.textContent = text;
  element.className = className;
  return parent.appendChild(element);
}

function revealSection(fragment) {
  const section = document.getElementById(fragment.slice(1));
  if (!section) return;
  section.closest("details")?.setAttribute("open", "");
  section.scrollIntoView();
}

// Fragment links do not work inside MLflow's iframe, so the menu scrolls by script.
function enableMenuLink(link) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    revealSection(link.getAttribute("href"));
  });
}

// The first click puts the best value first.
function shouldSortAscending(heading) {
  const currentOrder = heading.getAttribute("aria-sort");
  if (currentOrder) return currentOrder === "descending";
  return !heading.hasAttribute("data-descending");
}

// Empty cells come last in either order.
function compareCells(left, right, { isNumeric, isAscending }) {
  if (!left.textContent || !right.textContent) return Number(!left.textContent) - Number(!right.textContent);
  const order = isNumeric ? left.dataset.value - right.dataset.value : left.textContent.localeCompare(right.textContent);
  return isAscending ? order : -order;
}

function sortTable(heading) {
  const options = { isNumeric: heading.classList.contains("number"), isAscending: shouldSortAscending(heading) };
  for (const sibling of heading.parentElement.children) sibling.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", options.isAscending ? "ascending" : "descending");

  const body = heading.closest("table").tBodies[0];
  const columnIndex = heading.cellIndex;
  const rows = [...body.rows];
  rows.sort((left, right) => compareCells(left.cells[columnIndex], right.cells[columnIndex], options));
  body.append(...rows);
}

function enableSorting(heading) {
  heading.addEventListener("click", () => sortTable(heading));
  heading.addEventListener("keydown", (event) => {
    if (event.key === "Enter") sortTable(heading);
  });
}

// A leaderboard row matches by its own name only, and not by the name of the pipeline that beats it.
function getSearchText(row) {
  const nameCell = row.querySelector(".pipeline-name");
  const cells = nameCell ? [nameCell] : [...row.cells];
  return cells.map((cell) => cell.textContent).join(" ").toLowerCase();
}

function filterTable(input) {
  const terms = input.value.toLowerCase().split(/\s+/);
  const rows = [...document.getElementById(input.dataset.table).tBodies[0].rows];
  for (const row of rows) {
    const text = getSearchText(row);
    row.hidden = !terms.every((term) => text.includes(term));
  }
  const visibleCount = rows.filter((row) => !row.hidden).length;
  const status = input.nextElementSibling;
  status.textContent = `Filtered by “${input.value}”: ${visibleCount} of ${rows.length} rows.`;
  status.hidden = !input.value.trim();
}

function enableFiltering(input) {
  input.addEventListener("input", () => filterTable(input));
}

function appendSvgElement(parent, tagName, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tagName);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// The second parameter is a SerializedSwarm of foldwise.report.blocks.
function renderSwarm(parent, { labels, width, rowHeight, zero, ticks, points }) {
  const { left, right, bottom } = SWARM_MARGINS;
  const height = labels.length * rowHeight;
  const viewBox = `${-left} 0 ${left + width + right} ${height + bottom}`;
  const svg = appendSvgElement(parent, "svg", { class: "swarm", viewBox });
  appendSvgElement(svg, "path", { class: "axis", d: `M${zero} 0V${height}M0 ${height}H${width}` });
  for (const [index, label] of labels.entries()) {
    appendSvgElement(svg, "text", { class: "label", x: -6, y: (index + 0.5) * rowHeight }, label);
  }
  for (const [x, label] of ticks) appendSvgElement(svg, "text", { class: "tick", x, y: height + 13 }, label);
  for (const [color, coordinates] of Object.entries(points)) {
    const isMissing = color === "missing";
    const marker = isMissing ? "m-2 -2l4 4m0 -4l-4 4" : "h0";
    let d = "";
    for (let index = 0; index < coordinates.length; index += 2) {
      d += `M${coordinates[index]} ${coordinates[index + 1]}${marker}`;
    }
    appendSvgElement(svg, "path", isMissing ? { class: "missing", d } : { class: "points", stroke: color, d });
  }
}

// The second parameter is a SerializedPanel of foldwise.report.blocks.
function renderPanel(parent, { caption, headings, rows, opacities, swarm }) {
  appendElement(parent, "p", { text: caption, className: "caption" });
  if (swarm) renderSwarm(parent, swarm);
  if (!rows.length) return;

  const container = appendElement(parent, "div", { className: "table-container" });
  const isCrowded = opacities.length > 0 && headings.join("").length > MAX_HORIZONTAL_HEADINGS_LENGTH;
  const table = appendElement(container, "table", { className: isCrowded ? "crowded" : "" });
  if (headings.length) {
    const headerRow = table.createTHead().insertRow();
    for (const heading of headings) appendElement(appendElement(headerRow, "th"), "span", { text: heading });
  }
  const body = table.createTBody();
  for (const [rowIndex, [label, ...values]] of rows.entries()) {
    const row = body.insertRow();
    appendElement(row, "td", { text: label, className: label.length > MAX_UNWRAPPED_LENGTH ? "long-text" : "" });
    for (const [columnIndex, value] of values.entries()) {
      const cell = appendElement(row, "td", { text: value, className: headings.length ? "number" : "wrapped" });
      if (opacities.length) cell.style.background = `rgb(86 180 233 / ${opacities[rowIndex][columnIndex]}%)`;
    }
  }
}

function openPipelineCard(pipelineName, panels, closeCard) {
  const card = appendElement(document.getElementById("pipeline-cards"), "div", { className: "pipeline-card" });
  const header = appendElement(card, "header");
  appendElement(header, "h3", { text: pipelineName });
  appendElement(header, "button", { text: "Close" }).addEventListener("click", closeCard);
  for (const panel of panels) renderPanel(appendElement(card, "div"), panel);
  header.nextElementSibling.scrollIntoView({ block: "nearest" });
  return card;
}

function enablePipelineButton(button, panels) {
  let card = null;
  function toggleCard() {
    if (card) {
      card.remove();
      card = null;
      button.focus({ preventScroll: true });
    } else {
      card = openPipelineCard(button.textContent, panels, toggleCard);
    }
    button.setAttribute("aria-pressed", card !== null);
  }
  button.closest("tr").addEventListener("click", toggleCard);
}

document.querySelectorAll("nav a").forEach(enableMenuLink);
document.querySelectorAll(".table-container th").forEach(enableSorting);
document.querySelectorAll("input[data-table]").forEach(enableFiltering);

const panelsByPipeline = JSON.parse(document.getElementById("panel-data")?.textContent ?? "{}");
for (const button of document.querySelectorAll(".pipeline-name button")) {
  enablePipelineButton(button, panelsByPipeline[button.textContent]);
}

addEventListener("hashchange", () => revealSection(location.hash));
revealSection(location.hash);
