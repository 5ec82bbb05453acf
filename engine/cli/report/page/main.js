// Reads the data that page.cpp wrote, and lays out the page.

const { launches: stored, pool, version } = JSON.parse(document.getElementById("data").textContent);

// Equal configs are one object, since they come from the pool.
const unpool = (item) => ({ ...item, config: pool[item.config], resources: pool[item.resources], detail: pool[item.detail] });

const launches = stored.map((item, i) => {
  const ranking = (item.ranking ?? []).map((trial, rank) => ({ ...unpool(trial), rank: rank + 1 }));
  return { ...unpool(item), number: i + 1, ranking, trials_by_config: new Map(ranking.map((trial) => [trial.config, trial])) };
});

// Only the chosen launch is drawn in full. The address names it, so that the browser's history works.
function overview() {
  const failed = launches.filter((launch) => launch.error != null);
  const groups = groupBy(launches.filter((launch) => launch.error == null),
    (launch) => JSON.stringify([launch.kernel, launch.model]));
  const cards = html("div", { class: "launch" }, failed.length > 0 && failuresCard(failed), [...groups.values()].map(shapesCard));
  const search = html("input", { type: "search", placeholder: "Filter by kernel, device or arguments", "aria-label": "Filter the launches" });
  const detail = html("div", { id: "detail", tabindex: -1, style: "outline: none" });
  let chosen;

  const markRows = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const part of cards.querySelectorAll("[data-launch], [data-cell]")) {
      const launch = launches[(part.dataset.launch ?? part.dataset.cell) - 1];
      const text = [launch.kernel, launch.label, placeOf(launch)].join(" ").toLowerCase();
      const isFound = words.every((word) => text.includes(word));
      // A cell keeps its place in the grid.
      if (part.dataset.cell) part.classList.toggle("faded", !isFound);
      else part.hidden = !isFound;
      part.ariaCurrent = launch === chosen ? "true" : null;
    }
    for (const group of cards.children) group.hidden = !group.querySelector("[data-launch]:not([hidden])");
  };
  const choose = () => {
    const named = launches[Number(location.hash.replace("#launch-", "")) - 1];
    chosen = named ?? launches.find((launch) => launch.error == null) ?? launches[0];
    detail.replaceChildren(launchView(chosen, "h2"));
    markRows();
    if (named) requestAnimationFrame(goToDetail);
  };
  const goToDetail = () => {
    detail.focus({ preventScroll: true });
    detail.scrollIntoView();
  };
  search.addEventListener("input", markRows);
  // A button has put new rows in. A link to the launch that is shown changes no address.
  cards.addEventListener("click", ({ target }) => {
    if (target.closest("button")) markRows();
    if (target.closest("a")?.hash === location.hash) requestAnimationFrame(goToDetail);
  });
  addEventListener("hashchange", choose);
  choose();

  const kinds = (key) => new Set(launches.map((launch) => launch[key]).filter(Boolean)).size;
  return [
    html("header", {}, html("h1", {}, `${count(launches.length, "launch", "launches")} of ${count(kinds("kernel"), "kernel")}`),
      faint(kinds("model") > 1 && `On ${kinds("model")} models of device. `, "Choose a launch to see its tuning below the tables.")),
    launches.length > 10 && search, cards, detail,
  ];
}

const kernels = new Set(launches.map((launch) => launch.kernel));
document.title = `${kernels.size === 1 ? launches[0].kernel : count(kernels.size, "kernel")} · hone report`;
fill(document.querySelector("main"), {}, [
  launches.length === 0 ? html("h1", {}, "No launches") : launches.length === 1 ? launchView(launches[0], "h1") : overview(),
  html("footer", {}, `Made by hone ${version}. Charts have logarithmic time axes. A launch is timed anew for this page, ` +
    "and its ranking has the times of its tuning. GB/s counts each element of a launch's " +
    "tensors once, whatever the kernel does with it."),
]);
