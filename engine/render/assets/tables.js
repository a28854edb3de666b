// Sorting, filtering and folding of tables.

const FILTER_FROM_ROWS = 12;
const FOLD_FROM_ROWS = 3;
const LONG_CELL = 24;
const CELL_PADDING = 5; // pixels that can be cut off without touching the text
const LEAST_BAR_PERCENT = 4; // less would be a speck
const wordOrder = new Intl.Collator("en", { numeric: true });

// A name with arguments breaks best before them.
function markLong(cell) {
  cell.classList.add("long");
  const name = cell.querySelector("code")?.firstChild;
  const at = name?.data?.indexOf("(");
  if (at > 0) name.splitText(at).before(element("wbr"));
}

function markCells(rows) {
  for (const cell of rows.flatMap((row) => [...row.cells])) {
    if (cell.textContent.length > LONG_CELL) markLong(cell);
    else if (["0", "~0", "–", "?"].includes(cell.textContent)) cell.classList.add("faint");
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

// A figure at the edge of a scrolling table would read as a smaller one, so it is blank until it is wholly in view.
function addSideways(box, rows, tools) {
  const scroll = box.querySelector(".scroll");
  const heads = [...box.querySelectorAll("th")];
  const cut = heads.map(() => false);
  let next = null;
  const more = button("", () => (scroll.scrollLeft = next ? scroll.scrollLeft + next : 0));
  const update = () => {
    const view = scroll.getBoundingClientRect();
    const places = heads.map((head) => head.getBoundingClientRect());
    const beyond = places.filter((place) => place.right > view.right + CELL_PADDING);
    const wide = scroll.firstElementChild.offsetWidth > view.width + CELL_PADDING;
    box.classList.toggle("wide", wide);
    more.hidden = !wide;
    more.textContent = beyond.length ? `${counted(beyond.length, "more column")} →` : "← First column";
    next = beyond.length && Math.max(beyond[0].left - view.left, view.width / 3);
    places.forEach((place, column) => {
      const crosses = place.left < view.left - CELL_PADDING || place.right > view.right + CELL_PADDING;
      const partly = crosses && heads[column].align === "right";
      if (partly !== cut[column]) for (const row of rows) row.cells[column].classList.toggle("cut", partly);
      cut[column] = partly;
    });
  };
  Object.assign(more, { className: "sideways", hidden: true });
  tools.append(more);
  scroll.addEventListener("scroll", update, { passive: true });
  const observer = new ResizeObserver(() => requestAnimationFrame(update));
  observer.observe(scroll);
  observer.observe(scroll.firstElementChild);
}

// What the filter searches: the cells, with and without the commas of their figures, and the rule's location.
function wordsOf(row) {
  const shown = [...row.cells].map((cell) => cell.textContent).join(" ");
  return `${shown} ${shown.replace(/(\d),(?=\d{3})/g, "$1")} ${row.dataset.at ?? ""}`.toLowerCase();
}

function enhanceTable(box) {
  const body = box.querySelector("tbody");
  const rows = [...body.rows];
  const words = new Map(rows.map((row) => [row, wordsOf(row)]));
  const top = rows.length - box.dataset.top < FOLD_FROM_ROWS ? rows.length : Number(box.dataset.top);
  let wanted = [];
  let unfolded = false;

  const count = element("span", { role: "status" });
  const unprinted = element("p", { className: "remark unprinted" });
  const filter = searchBox("Filter rows", (text) => {
    wanted = text.split(/\s+/).filter(Boolean);
    show();
  });
  // The new rows appear where the button was, and the reader stays there.
  const fold = button("", () => {
    const place = scrollY;
    unfolded = !unfolded;
    show();
    if (unfolded) scrollTo(scrollX, place);
    else fold.scrollIntoView({ block: "nearest" });
  });
  const head = element("div", { className: "tools" }, filter, count);
  const foot = element("div", { className: "tools" }, fold);

  function show() {
    let found = 0;
    for (const row of body.rows) {
      row.hidden = !wanted.every((word) => words.get(row).includes(word)) || (++found > top && !unfolded);
    }
    const shown = unfolded ? found : Math.min(found, top);
    count.textContent = wanted.length ? `${found} of ${counted(rows.length, "row")}` : "";
    fold.textContent = unfolded ? `Show only ${top}` : `Show ${(found - top).toLocaleString("en")} more`;
    unprinted.textContent = shown < rows.length ? `Printed: ${shown} of ${counted(rows.length, "row")}.` : "";
    foot.hidden = found <= top;
    filter.hidden &&= wanted.length === 0;
  }

  filter.hidden = rows.length < FILTER_FROM_ROWS;
  markCells(rows);
  addBars(box, rows);
  if (rows.length > 1) addSorting(box, rows, show);
  addSideways(box, rows, head);
  box.prepend(head);
  box.querySelector(".scroll").after(foot, unprinted);
  show();
}

// For an address that names a table and words.
function filterTable(box, text) {
  const filter = box.querySelector("input");
  filter.value = text;
  filter.dispatchEvent(new Event("input"));
}

enhance(".table", enhanceTable);
