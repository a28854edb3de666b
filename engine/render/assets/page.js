// What the page's scripts share, and its theme. The page reads well without any of them.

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

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// The smallest step between an axis's marks that is 1, 2 or 5 times a power of ten, and at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

// Calls `act` for each element that fits, once the page is read.
function enhance(selector, act) {
  addEventListener("DOMContentLoaded", () => document.querySelectorAll(selector).forEach((found) => act(found)));
}

// A browser may refuse storage to a file; the theme then lasts until the page is left.
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("kprof-theme", theme);
    return localStorage.getItem("kprof-theme");
  } catch {
    return theme;
  }
}

function addThemeSwitch(nav) {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const label = () => (toggle.textContent = isDark() ? "Light theme" : "Dark theme");
  const toggle = button("", () => {
    root.dataset.theme = storedTheme(isDark() ? "light" : "dark");
    label();
  });
  system.addEventListener("change", label);
  label();
  nav.append(toggle);
}

document.documentElement.classList.add("scripted");
if (storedTheme()) document.documentElement.dataset.theme = storedTheme();
enhance("nav", addThemeSwitch);

// A flag or a label should not break at its hyphens.
enhance(":is(p, dd, section > * > li) code", (code) => /^\S{1,32}$/.test(code.textContent) && code.classList.add("word"));
