// The page reads well without this: it adds the theme switch, the place in the contents, and the rule panel.

// Text only ever enters the page as text nodes, never as markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(label, onclick, ariaLabel = null) {
  return element("button", { type: "button", onclick, ariaLabel }, label);
}

function searchBox(label, onsearch) {
  const box = element("input", { type: "search", placeholder: label, ariaLabel: label, spellcheck: false });
  box.oninput = () => onsearch(box.value.trim().toLowerCase());
  return box;
}

function addThemeSwitch(nav) {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const label = () => (toggle.textContent = isDark() ? "Light theme" : "Dark theme");
  const toggle = button("", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    label();
  });
  system.addEventListener("change", label);
  label();
  nav.append(toggle);
}

function followSections(nav) {
  const links = [...nav.querySelectorAll("ol a")];
  const mark = () => {
    const passed = (link) => document.getElementById(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3;
    const current = links.filter(passed).pop() ?? links[0];
    for (const link of links) link.ariaCurrent = link === current ? "true" : null;
  };
  addEventListener("scroll", mark, { passive: true });
  mark();
}

// A rule's details open beside the report, so that the reader keeps their place.
function addRulePanel() {
  const title = element("h2", { id: "panel:title" });
  const panel = element("dialog", {}, element("header", {}, title, button("Close", () => panel.close())));
  let home = null;
  const putBack = () => {
    home?.append(panel.lastChild);
    home = null;
  };
  panel.setAttribute("aria-labelledby", title.id);
  panel.onclose = () => panel.open || putBack();
  panel.onclick = (event) => event.target === panel && event.offsetX < 0 && panel.close();
  document.body.append(panel);

  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#rule-"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const details = document.getElementById(link.hash.slice(1));
    if (!details.parentNode.matches("details, dialog")) return;
    event.preventDefault();
    putBack();
    home = details.parentNode;
    title.textContent = home.querySelector("summary code").textContent;
    panel.append(details);
    if (!panel.open) panel.showModal();
    panel.querySelector("button").focus();
    panel.scrollTop = 0;
  });
}

// A flag or a label should not break at its hyphens.
function keepWordsWhole() {
  for (const code of document.querySelectorAll(":is(p, main > * > li) code")) {
    if (/^\S{1,32}$/.test(code.textContent)) code.className = "word";
  }
}

keepWordsWhole();
addThemeSwitch(document.querySelector("nav"));
followSections(document.querySelector("nav"));
addRulePanel();
