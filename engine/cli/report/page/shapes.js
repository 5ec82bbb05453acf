// The launches of one kernel on one model of device: which config wins where, and what it would cost elsewhere.

// The style has as many tints.
const winnersAtFirst = 8;

// A, B, ... Z, AA, AB and so on.
const letterOf = (index) => (index >= 26 ? letterOf(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + (index % 26));

const badge = (winner) => html("b", { class: `badge tinted ${winner.tint}`, title: spellConfig(winner.config) }, winner.letter);
const linkTo = (launch, text) => html("a", { href: `#launch-${launch.number}` }, code(text || `launch ${launch.number}`));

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
    return { config, tunables: tunablesOf(config), letter: letterOf(i), tint: `tint-${i}`, wins: wins.length, costs, mean, shapes: tuned.length };
  });
}

function costColumn(winner) {
  const { config } = winner;
  return {
    title: badge(winner),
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

function winnersTable(winners) {
  const { varying, fixed } = compare(winners.map((winner) => winner.tunables));
  if (winners.length === 1) return html("p", {}, badge(winners[0]), " is the only winner: ", assignments(fixed));
  return [
    table([
      { title: "Winner", kind: "left", cell: badge },
      ...varying.map((name) => ({ title: code(name), kind: "left", cell: (winner) => known(winner.tunables.get(name), code) })),
      { title: "Wins", cell: (winner) => winner.wins },
      { title: "Timed at", cell: (winner) => `${winner.costs.length} of ${winner.shapes}` },
      { title: "Mean cost", hint: "The geometric mean, where it was timed", cell: (winner) => known(winner.mean, ratio) },
      { title: "Worst cost", cell: (winner) => known(winner.mean, () => ratio(most(winner.costs))) },
    ], winners),
    fixed.length > 0 && faint("In all of these: ", assignments(fixed)),
  ];
}

function costsTable(launches, winners, shown) {
  const winnerOf = new Map(winners.map((winner) => [winner.config, winner]));
  const { varying, fixed } = compare(launches.map(argumentsOf));
  const labelOf = (launch) => (varying.length === 0 ? launch.label :
    [...argumentsOf(launch)].filter(([name]) => varying.includes(name)).map(([name, value]) => (value ? `${name}=${value}` : name)).join(" "));
  return [
    table([
      { title: "Launch", kind: "wide", cell: (launch) => linkTo(launch, labelOf(launch)) },
      { title: "Winner", kind: "cost", cell: (launch) => (launch.ranking.length > 0 ? badge(winnerOf.get(launch.config)) : null) },
      { title: "Time", cell: (launch) => (launch.time_us > 0 ? duration(launch.time_us) : null) },
      { title: "Gain", hint: "Over the default config", cell: (launch) => known(launch.gain, ratio) },
      { title: "GB/s", cell: (launch) => known(launch.bandwidth?.gb_per_s, digits) },
      { title: "Of a copy", cell: (launch) => known(shareOfCopy(launch), percent) },
      ...(winners.length > 1 ? shown.map(costColumn) : []),
    ], launches, (launch) => ({ "data-launch": launch.number })),
    varying.length > 0 && fixed.length > 0 && faint("In all of these: ", assignments(fixed)),
  ];
}

function shapesCard(launches) {
  const winners = winnersOf(launches);
  const costs = (shown) => () => html("div", { class: "stack costs" }, costsTable(launches, winners, shown));
  const { kernel, model } = launches[0];
  return card("shapes", [winners.length > 0 ? "Winner by shape: " : "Launches of ", kernel],
    faint([model, count(launches.length, "launch", "launches")].filter(Boolean).join(" · ")),
    shapesMap(launches, winners),
    winners.length > 0 && html("div", { class: "stack winners" }, winnersTable(winners)),
    winners.length > 1 && [html("h4", {}, "What each winner costs at the other shapes"),
      faint("Its time over that of the shape's own winner. A dash means that it was not tried there, and × that it was rejected.")],
    winners.length <= winnersAtFirst ? costs(winners)() :
      expandable(`Show all ${winners.length} winners`, costs(winners.slice(0, winnersAtFirst)), costs(winners)));
}

function failuresCard(launches) {
  return card("failures", html("span", { class: "bad" }, `Failed: ${count(launches.length, "launch", "launches")}`),
    table([
      { title: "Kernel", kind: "left", cell: (launch) => launch.kernel },
      { title: "Launch", kind: "wide", cell: (launch) => linkTo(launch, launch.label) },
      { title: "Error", kind: "wide", cell: (launch) => code(launch.error.split("\n")[0]) },
    ], launches, (launch) => ({ "data-launch": launch.number })));
}

