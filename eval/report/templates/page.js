
const tabs = [...document.querySelectorAll('[role="tab"]')];

// A tab's data is parsed when it is first opened, so a large report opens as fast as a small one.
function setUp(panel) {
  const source = panel.querySelector("script");
  if (!source) return;
  const data = JSON.parse(source.textContent);
  source.remove();
  const view = data.documents ? clusterExamples(data, setUpDocuments(panel, data.documents)) : gapExamples(data);
  setUpExamples(panel, data, view);
}

function openTab(chosen) {
  for (const tab of tabs) {
    const panel = document.getElementById(tab.getAttribute("aria-controls"));
    panel.hidden = tab !== chosen;
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    if (tab === chosen) setUp(panel);
  }
}

tabs.forEach((tab, index) => {
  tab.addEventListener("click", () => openTab(tab));
  tab.addEventListener("keydown", ({ key }) => {
    const target = { ArrowRight: index + 1, ArrowLeft: index - 1, Home: 0, End: -1 }[key];
    if (target === undefined) return;
    const next = tabs.at(target % tabs.length);
    openTab(next);
    next.focus();
  });
});
openTab(tabs[0]);
