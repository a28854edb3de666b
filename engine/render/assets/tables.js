// Sorting, filtering and folding of tables.

const FILTER_FROM_ROWS = 12;
const FOLD_FROM_ROWS = 3;
const LONG_CELL = 40;
const LEAST_BAR_PERCENT = 4; // less would be a speck
const wordOrder = new Intl.Collator("en", { numeric: true });

function markCells(rows) {
  for (const cell of rows.flatMap((row) => [...row.cells])) {
    if (cell.textContent.length > LONG_CELL) cell.className = "long";
    else if (["0", "~0", "–", "?"].includes(cell.textContent)) cell.className = "faint";
  }
}

// The column that the table came sorted by gets a bar under each figure.
function addBars(box, rows) {
  JSON.parse(box.dataset.bars ?? "[]").forEach((percent, i) => {
    const cell = rows[i].cells[box.dataset.sorted];
    cell.classList.add("measured");
    cell.style.setProperty("--w", percent < LEAST_BAR_PERCENT ? 0 : percent);
  });
}

// `ranks` has each row's place among a column's exact figures, 0 where it has none; it is null for words.
function rowOrder(rows, column, ranks, falling) {
  const sign = falling ? -1 : 1;
  const words = (i) => rows[i].cells[column].textContent;
  const compare = ranks
    ? (a, b) => !ranks[a] - !ranks[b] || sign * (ranks[a] - ranks[b])
    : (a, b) => sign * wordOrder.compare(words(a), words(b));
  return [...rows.keys()].sort(compare).map((i) => rows[i]);
}

function addSorting(box, rows, onsorted) {
  const ranks = JSON.parse(box.dataset.ranks);
  const heads = [...box.querySelectorAll("th")];
  if (box.dataset.sorted) heads[box.dataset.sorted].ariaSort = "descending";
  heads.forEach((head, column) => {
    if (!head.textContent) return;
    const sorter = button("", () => {
      const falling = head.ariaSort ? head.ariaSort === "ascending" : ranks[column] !== null;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = falling ? "descending" : "ascending";
      box.querySelector("tbody").append(...rowOrder(rows, column, ranks[column], falling));
      onsorted();
    });
    sorter.append(...head.childNodes);
    head.append(sorter);
  });
}

function enhanceTable(box) {
  const body = box.querySelector("tbody");
  const rows = [...body.rows];
  const top = rows.length - box.dataset.top < FOLD_FROM_ROWS ? rows.length : Number(box.dataset.top);
  let wanted = [];
  let unfolded = false;

  const count = element("span", { role: "status" });
  const fold = button("", () => {
    unfolded = !unfolded;
    show();
    fold.scrollIntoView({ block: "nearest" });
  });
  const foot = element("div", { className: "tools" }, fold);

  function show() {
    let found = 0;
    for (const row of body.rows) {
      const words = row.textContent.toLowerCase();
      row.hidden = !wanted.every((word) => words.includes(word)) || (++found > top && !unfolded);
    }
    count.textContent = wanted.length ? `${found} of ${rows.length} rows` : "";
    fold.textContent = unfolded ? `Show only ${top}` : `Show ${found - top} more`;
    foot.hidden = found <= top;
  }

  markCells(rows);
  addBars(box, rows);
  if (rows.length > 1) addSorting(box, rows, show);
  box.querySelector(".scroll").after(foot);
  if (rows.length >= FILTER_FROM_ROWS) {
    const filter = searchBox("Filter rows", (text) => {
      wanted = text.split(/\s+/).filter(Boolean);
      show();
    });
    box.prepend(element("div", { className: "tools" }, filter, count));
  }
  show();
}

document.querySelectorAll(".table").forEach(enhanceTable);
