// A rule's details open beside the report, so that the reader keeps their place.

function headingAbove(node) {
  while (node && !node.matches("h2, h3")) node = node.previousElementSibling;
  return node?.textContent;
}

// Why the rule was opened: the findings that name it, and the tables that list it.
function mentionsOf(anchor, name) {
  const links = [...document.querySelectorAll(`section a[href="#${anchor}"]`)];
  const around = (selector) => [...new Set(links.map((link) => link.closest(selector)))].filter(Boolean);
  const cards = around(".findings > li").map((card) => card.cloneNode(true));
  const tables = around("section > .table[id]").map((table) =>
    element("a", { href: `#${table.id}?${encodeURIComponent(name)}` }, headingAbove(table) ?? table.id),
  );
  return {
    findings: cards.length ? element("ol", { className: "findings" }, ...cards) : "",
    tables: tables.length ? element("p", {}, "Listed under ", ...tables.flatMap((link, i) => [i ? ", " : "", link]), ".") : "",
  };
}

class RulePanel {
  constructor(onclose) {
    this.title = element("h2", { id: "panel:title" });
    this.body = element("div");
    this.dialog = element("dialog", {}, element("header", {}, this.title, button("Close", onclose)), this.body);
    this.dialog.setAttribute("aria-labelledby", this.title.id);
    this.dialog.oncancel = (event) => {
      event.preventDefault();
      onclose();
    };
    this.dialog.onclose = () => this.details && !this.dialog.open && onclose(); // a browser may not let Escape be held up
    this.dialog.addEventListener("click", (event) => event.target === this.dialog && event.offsetX < 0 && onclose());
    document.body.append(this.dialog);
  }

  putBack() {
    this.home?.append(this.details);
    this.home = this.details = null;
  }

  open(details) {
    this.putBack();
    Object.assign(this, { details, home: details.parentNode });
    this.title.textContent = this.home.querySelector("summary code").textContent;
    const { findings, tables } = mentionsOf(details.id, this.title.textContent);
    this.body.replaceChildren(findings, details, tables);
    if (!this.dialog.open) this.dialog.showModal();
    this.dialog.querySelector("button").focus();
    this.dialog.scrollTop = 0;
  }

  close() {
    this.putBack();
    this.dialog.close();
  }
}

// The evidence for a finding about a rule is that rule's rows.
enhance(".findings .evidence", (link) => {
  const rule = link.parentNode.querySelector(".subject a");
  const listed = rule && document.getElementById(link.hash.slice(1)).querySelector(`td a[href="${rule.hash}"]`);
  if (listed) link.setAttribute("href", `${link.hash}?${encodeURIComponent(listed.textContent)}`);
});
