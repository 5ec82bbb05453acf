// The launches of one kernel on one model of device: which config wins where, and what it would cost elsewhere.

const winnersAtFirst = 8;

// A, B, ... Z, AA, AB and so on.
const letterOf = (index) => (index >= 26 ? letterOf(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + (index % 26));

const linkTo = (launch) => html("a", { href: `#launch-${launch.number}` }, code(launch.label || `launch ${launch.number}`));

// The time of `config` over that of the config which the launch uses, both from its ranking. Null if not known.
function costOf(config, launch) {
  const [own, other] = [launch.trials_by_config.get(launch.config), launch.trials_by_config.get(config)];
  return own && other && isTimed(own) && isTimed(other) ? other.time_us / own.time_us : null;
}

// Those that win most often come first.
function winnersOf(launches) {
  const tuned = launches.filter((launch) => launch.ranking.length > 0);
  return [...groupBy(tuned, (launch) => launch.config)].sort((a, b) => b[1].length - a[1].length).map(([config, wins], i) => {
    const costs = tuned.map((launch) => costOf(config, launch)).filter((cost) => cost != null);
    const mean = costs.length > 0 ? Math.exp(costs.reduce((sum, cost) => sum + Math.log(cost), 0) / costs.length) : null;
    return { config, letter: letterOf(i), wins: wins.length, costs, mean, shapes: tuned.length };
  });
}

function costColumn({ config, letter }) {
  return {
    title: letter,
    hint: spellConfig(config),
    kind: "cost",
    cell: (launch) => {
      if (launch.ranking.length > 0 && launch.config === config) return "wins";
      const trial = launch.trials_by_config.get(config);
      return trial && !isTimed(trial) ? "×" : known(costOf(config, launch), ratio);
    },
    attributes: (launch) => {
      const trial = launch.trials_by_config.get(config);
      if (!trial) return { class: "cost faint" };
      if (!isTimed(trial)) return { class: "cost bad", title: trial.status };
      // The color is full at twice the time.
      const share = 0.6 * Math.min(Math.max(Math.log2(costOf(config, launch) ?? 1), 0), 1);
      return launch.config === config ? { class: "cost best" } : { style: `--share: ${share.toFixed(2)}` };
    },
  };
}

function shapesTables(launches, winners, shown) {
  const letters = new Map(winners.map((winner) => [winner.config, winner.letter]));
  return html("div", { class: "launch" },
    table([
      { title: "Launch", kind: "wide", cell: linkTo },
      { title: "Winner", cell: (launch) => (launch.ranking.length > 0 ? letters.get(launch.config) : null),
        attributes: (launch) => ({ title: spellConfig(launch.config ?? []) }) },
      shown.map(costColumn),
      { title: "Time", cell: (launch) => (launch.time_us > 0 ? duration(launch.time_us) : null) },
      { title: "Gain", hint: "Over the default config", cell: (launch) => known(launch.gain, ratio) },
      { title: "GB/s", cell: (launch) => known(launch.bandwidth?.gb_per_s, digits) },
      { title: "Of a copy", cell: (launch) => known(shareOfCopy(launch), percent) },
    ].flat(), launches, (launch) => ({ "data-launch": launch.number })),
    shown.length > 0 && table([
      { title: "Winner", kind: "left", cell: (winner) => winner.letter },
      { title: "Config", kind: "wide", cell: (winner) => code(spellConfig(winner.config)) },
      { title: "Wins", cell: (winner) => winner.wins },
      { title: "Timed at", cell: (winner) => `${winner.costs.length} of ${winner.shapes}` },
      { title: "Mean cost", hint: "The geometric mean, where it was timed", cell: (winner) => known(winner.mean, ratio) },
      { title: "Worst cost", cell: (winner) => known(winner.mean, () => ratio(most(winner.costs))) },
    ], shown));
}

function shapesCard(launches) {
  const winners = winnersOf(launches);
  const tables = (shown) => () => shapesTables(launches, winners, shown);
  const { kernel, file, model } = launches[0];
  return card("shapes", [winners.length > 0 ? "Winner by shape: " : "Launches of ", kernel],
    faint([file, model, count(launches.length, "launch", "launches")].filter(Boolean).join(" · ")),
    winners.length > 1 && faint("Each lettered column is a config that wins somewhere. A cell has its time over the winner's " +
      "at that shape; – means that it was not tried there, and × that it was rejected."),
    winners.length <= winnersAtFirst ? tables(winners)() :
      expandable(`Show all ${winners.length} winners`, tables(winners.slice(0, winnersAtFirst)), tables(winners)));
}

function failuresCard(launches) {
  return card("failures", html("span", { class: "bad" }, `Failed: ${count(launches.length, "launch", "launches")}`),
    table([
      { title: "Kernel", kind: "left", cell: (launch) => launch.kernel },
      { title: "Launch", kind: "wide", cell: linkTo },
      { title: "Error", kind: "wide", cell: (launch) => code(launch.error.split("\n")[0]) },
    ], launches, (launch) => ({ "data-launch": launch.number })));
}

