// All that is known of one launch.

const sharedBytes = (used) => bytes(used.static_shared + used.dynamic_shared, 1024, ["KiB"]);
const spellWaves = (waves) => (waves < 0.1 ? waves.toFixed(3) : waves < 10 ? waves.toFixed(2) : digits(waves));
const limitsOf = (used) => known(used?.limited_by, (limits) => limits.join(", ") || "other");
const shareOfCopy = ({ bandwidth }) => (bandwidth?.gb_per_s && bandwidth.copy_gb_per_s ? bandwidth.gb_per_s / bandwidth.copy_gb_per_s : null);
const placeOf = (launch) => [launch.model, launch.device, launch.line].filter(Boolean).join(" · ");

const tile = (title, figure, share, ...text) =>
  html("div", { class: "card tile" }, faint(title), html("strong", {}, figure), known(share, meter), faint(text));

function spillsOf(used) {
  const stack = used.local > 0 ? `${bytes(used.local)} of stack; ` : "";
  if (used.spill_stores == null) return `${stack}spills not known`;
  if (used.spill_stores + used.spill_loads === 0) return `${stack}no spills`;
  return [stack, html("span", { class: "bad" }, `spills ${bytes(used.spill_stores)} and reloads ${bytes(used.spill_loads)}`)];
}

function tiles(launch) {
  const { bandwidth, resources: used } = launch;
  const share = shareOfCopy(launch);
  return html("div", { class: "tiles" },
    tile("Time", launch.time_us > 0 ? duration(launch.time_us) : "not measured", null,
      known(launch.gain, (gain) => (gain === 1 ? "the default wins" : `${ratio(gain)} as fast as the default`))),
    bandwidth?.gb_per_s != null && tile("Bytes moved", `${digits(bandwidth.gb_per_s)} GB/s`, share,
      share != null && [`${percent(share)} of a copy's ${digits(bandwidth.copy_gb_per_s)} GB/s`, html("br", {})],
      `${bytes(bandwidth.bytes_read)} read, ${bytes(bandwidth.bytes_written)} written`),
    used?.occupancy != null && tile("Occupancy", percent(used.occupancy), used.occupancy,
      `limited by ${limitsOf(used)}`, html("br", {}),
      `${count(used.blocks_per_processor, "block")} per SM, ${spellWaves(used.waves)} waves`),
    used?.registers != null && tile("Registers", used.registers, null, spillsOf(used)),
    used && tile("Shared memory", sharedBytes(used), null, `for a block of ${count(used.threads, "thread")}`));
}

const defaultTag = (trial) => trial.default && [" ", html("span", { class: "tag default" }, "default")];

// Whole configs would hide how they differ. So each has only the tunables in which it is not like the winner.
function differencesIn(ranking) {
  const winner = tunablesOf(ranking[0].config);
  const { varying } = compare(ranking.map((trial) => tunablesOf(trial.config)));
  const those = (trial, isShown) => assignments([...tunablesOf(trial.config)].filter(([name, value]) => isShown(name, value)));
  if (varying.length <= 1) return { of: (trial) => those(trial, (name) => varying.length === 0 || name === varying[0]) };
  return {
    base: those(ranking[0], (name) => varying.includes(name)),
    of: (trial) => (trial.rank === 1 ? html("span", { class: "tag best" }, "winner") : those(trial, (name, value) => value !== winner.get(name))),
  };
}

function rankingTable(trials, differences) {
  const slowest = most(timesOf(trials));
  const resource = (title, spell, kind) => ({ title, kind, cell: (trial) => known(trial.resources, spell) });
  const spills = (total) => (total === 0 ? "0" : html("span", { class: "bad" }, bytes(total)));
  return table([
    { title: "Rank", cell: (trial) => trial.rank },
    { title: "Time", cell: (trial) => duration(trial.time_us) },
    { title: "To best", cell: (trial) => ratio(trial.time_us / trials[0].time_us) },
    { title: "", kind: "bar", cell: (trial) => meter(trial.time_us / slowest, kindOf(trial)) },
    { title: "Config", kind: "wide", cell: (trial) => [differences.of(trial), defaultTag(trial)],
      attributes: (trial) => ({ title: spellConfig(trial.config) }) },
    { title: "GB/s", cell: (trial) => known(trial.gb_per_s, digits) },
    resource("Registers", (used) => used.registers),
    resource("Spills", (used) => known(used.spill_stores, (stores) => spills(stores + used.spill_loads))),
    resource("Shared", sharedBytes),
    resource("Occupancy", (used) => known(used.occupancy, percent)),
    resource("Limited by", limitsOf, "left"),
    resource("Waves", (used) => known(used.waves, spellWaves)),
    { title: "Trial", cell: (trial) => trial.order },
  ], trials);
}

function rankingCard(timed, differences) {
  const first = timed.filter((trial) => trial.rank <= 12 || trial.default);
  const all = () => rankingTable(timed, differences);
  return card("ranking", "Ranking",
    differences.base && faint("Each config shows how it differs from the winner, which has ", differences.base),
    first.length === timed.length ? all() : expandable(`Show all ${timed.length} configs`, () => rankingTable(first, differences), all));
}

function rejectedCard(rejected, differences) {
  return card("rejected", `Rejected: ${count(rejected.length, "config")}`,
    html("div", { class: "scroll" }, rejected.map((trial) => html("details", { open: rejected.length <= 3 ? "" : null },
      html("summary", { title: spellConfig(trial.config) },
        html("span", { class: "tag bad" }, trial.status), " ", differences.of(trial), defaultTag(trial)),
      html("pre", {}, trial.detail)))));
}

function launchView(launch, heading) {
  const head = html("header", {}, html(heading, {}, launch.kernel, " ", code(launch.label)), faint(placeOf(launch)));
  if (launch.error != null)
    return html("article", { class: "launch" }, head, card("failure", "It failed", html("pre", { class: "bad" }, launch.error)));
  const timed = launch.ranking.filter(isTimed);
  const rejected = launch.ranking.filter((trial) => !isTimed(trial));
  const geometry = ["grid", "block", "cluster"]
    .filter((name) => launch[name] && (name !== "cluster" || most(launch.cluster) > 1))
    .map((name) => `${name} ${launch[name].filter((_, i) => i === 0 || most(launch[name].slice(i)) > 1).join(" × ")}`).join(" · ");
  fill(head, {}, [
    launch.config?.length > 0 && html("p", { class: "chosen" }, assignments(entriesOf(launch.config))),
    faint(geometry, launch.facts?.length > 0 && [" · compiled in: ", code(launch.facts.join("; "))]),
  ]);
  const differences = launch.ranking.length > 0 && differencesIn(launch.ranking);
  return html("article", { class: "launch" }, head, tiles(launch),
    launch.notes?.length > 0 && html("ul", { class: "notes faint" }, launch.notes.map((note) => html("li", {}, note))),
    launch.ranking.length === 0 && faint("No tuning ranks this launch's configs: it has nothing to tune, its config is pinned, tuning is off, or its trials could not run."),
    timed.length > 0 && [
      html("div", { class: "pair" }, timesChart(timed), progressChart(launch)),
      effectsChart(launch, timed),
      rankingCard(timed, differences),
    ],
    rejected.length > 0 && rejectedCard(rejected, differences));
}

