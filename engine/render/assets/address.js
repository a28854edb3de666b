// The address says what is in view: #PLACE is a tab, a heading, a table or a rule, and #TABLE?WORDS also filters.
//
// Each link that is followed adds to the history. An entry for a rule also holds the tab under its panel, and how many
// rules were opened in a row, so that closing the panel can go back past them all.

function placeOf(hash) {
  const [id, ...words] = hash.slice(1).split("?");
  const filter = words.length ? new URLSearchParams(`words=${words.join("?")}`).get("words") : null;
  return { target: id ? document.getElementById(id) : null, filter };
}

const isRule = (target) => Boolean(target?.id.startsWith("rule-") && target.matches("details > div, dialog div"));

function markSection() {
  const links = [...document.querySelectorAll("nav .sections a")].filter((link) => link.offsetParent);
  const passed = (link) => placeOf(link.hash).target.getBoundingClientRect().top < innerHeight / 3;
  const current = links.filter(passed).pop() ?? links[0];
  for (const link of links) link.ariaCurrent = link === current ? "true" : null;
}

function followAddress(main) {
  const panel = new RulePanel(() => {
    if (history.state?.rules) return history.go(-history.state.rules);
    history.replaceState(null, "", `#${tab.id}`);
    show(false);
  });
  let tab = null;

  function showTab(wanted) {
    tab?.classList.remove("current");
    tab = wanted ?? main.firstElementChild;
    tab.classList.add("current");
    for (const link of document.querySelectorAll(".tabs > li > a")) {
      link.ariaCurrent = link.hash === `#${tab.id}` ? "page" : null;
    }
  }

  function show(scrolls) {
    const { target, filter } = placeOf(location.hash);
    if (isRule(target)) {
      showTab(document.getElementById(history.state?.tab) ?? tab);
      return panel.open(target);
    }
    panel.close();
    showTab(target?.closest("main > section"));
    if (filter !== null && target?.matches(".table")) filterTable(target, filter);
    if (scrolls && (!target || target === tab || target === main)) scrollTo(0, 0);
    else if (scrolls) (target.matches(".table") && target.previousElementSibling || target).scrollIntoView();
    markSection();
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]:not(.skip)');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const before = panel.details ? history.state?.rules : 0;
    const state = isRule(placeOf(link.hash).target) ? { tab: tab.id, rules: before === undefined ? undefined : before + 1 } : null;
    if (link.hash !== location.hash) history.pushState(state, "", link.hash);
    show(true);
  });
  // The browser itself restores the scroll.
  addEventListener("popstate", () => show(false));
  addEventListener("scroll", markSection, { passive: true });
  show(location.hash !== "");
}

enhance("main", followAddress);
