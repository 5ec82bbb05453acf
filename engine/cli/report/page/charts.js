// The charts of one tuning. Their x is in percent, so they follow the page's width without being drawn again.

const tallChart = 160;

const isTimed = (trial) => trial.time_us > 0;
const timesOf = (trials) => trials.map((trial) => trial.time_us);
const kindOf = (trial) => (trial.rank === 1 ? "best" : trial.default ? "default" : "plain");
const across = (share) => `${(100 * share).toFixed(3)}%`;
const describe = (trial) => `${spellConfig(trial.config)}: ${isTimed(trial) ? duration(trial.time_us) : trial.status}`;

// Round numbers from `low` to `high`, at most about `wanted` of them.
function evenTicks(low, high, wanted, leastStep = 0) {
  const rough = Math.max((high - low) / wanted, leastStep);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function logarithmicTicks(low, high) {
  if (high / low < 3) return evenTicks(low, high, 5);
  const factors = high / low < 8 ? [1, 1.5, 2, 3, 5, 7] : high / low < 100 ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; ++power) {
    for (const factor of factors) ticks.push(factor * 10 ** power);
  }
  return ticks.filter((tick) => low <= tick && tick <= high);
}

// Times lie on a logarithmic axis, so that equal distances are equal ratios. `draw` is given that axis.
function plot(label, timed, height, draw) {
  const margin = Math.max(1.08, (most(timesOf(timed)) / least(timesOf(timed))) ** 0.08);
  const [low, high] = [least(timesOf(timed)) / margin, most(timesOf(timed)) * margin];
  const y = (time) => Number(((height * Math.log(high / time)) / Math.log(high / low)).toFixed(2));
  const rules = logarithmicTicks(low, high).map((tick) => [
    svg("line", { class: "rule", x1: 0, x2: "100%", y1: y(tick), y2: y(tick) }),
    svg("text", { class: "axis", x: -6, y: y(tick) + 4, "text-anchor": "end" },
      duration(tick, (number) => Number(number.toPrecision(4)))),
  ]);
  const below = (share, text, hint) =>
    svg("text", { class: "axis", x: across(share), y: height + 16, "text-anchor": "middle" },
      text, hint && svg("title", {}, hint));
  return html("div", { class: "plot" }, svg("svg", { height, role: "img", "aria-label": label },
    rules, svg("line", { class: "rule", x1: 0, x2: "100%", y1: height, y2: height }), draw({ y, below })));
}

// A rejected config is a cross at the top. The winner and the default come last, so that nothing covers them.
function marks(trials, x, y) {
  const isPlain = (trial) => kindOf(trial) === "plain";
  return [...trials.filter(isPlain), ...trials.filter((trial) => !isPlain(trial))].map((trial) => {
    const hint = svg("title", {}, describe(trial));
    if (!isTimed(trial)) return svg("text", { class: "bad", x: across(x(trial)), y: 0, "text-anchor": "middle" }, "×", hint);
    const radius = isPlain(trial) ? 3 : 5;
    return svg("circle", { class: kindOf(trial), cx: across(x(trial)), cy: y(trial.time_us), r: radius }, hint);
  });
}

const numbersBelow = (name, last, below) => [
  svg("text", { class: "axis", x: -14, y: tallChart + 16, "text-anchor": "end" }, name),
  [1, ...evenTicks(1, last, 7, 1).filter((tick) => tick > 1)].map((tick) => below((tick - 0.5) / last, tick)),
];

const colors = (trials, ...more) => legend(
  ["best", "●", "winner"],
  trials.some((trial) => kindOf(trial) === "default" && isTimed(trial)) && ["default", "●", "default"],
  !trials.every(isTimed) && ["bad", "×", "rejected"],
  ...more);

function timesChart(timed) {
  const close = timed.filter((trial) => trial.time_us <= 1.05 * timed[0].time_us).length - 1;
  const slowest = most(timesOf(timed)) / timed[0].time_us;
  const x = (trial) => (trial.rank - 0.5) / timed.length;
  return card("times", "Time by config",
    faint(timed.length === 1 ? "Only one config could be timed." :
      `${close === 0 ? "No other config is" : count(close, "other config is", "other configs are")} within 5% of the winner. ` +
      `The slowest takes ${ratio(slowest)} as long.`),
    plot("The time of each config, by rank", timed, tallChart, ({ y, below }) =>
      [numbersBelow("rank", timed.length, below), marks(timed, x, y)]),
    colors(timed));
}

function progressChart(launch) {
  const trials = launch.ranking.filter((trial) => trial.order > 0).sort((a, b) => a.order - b.order);
  const timed = trials.filter(isTimed);
  if (timed.length === 0) return card("progress", "Progress of the search", faint("The record does not have the order of its trials."));
  const last = trials.at(-1);
  const x = (trial) => (trial.order - 0.5) / last.order;
  const leaders = [];
  for (const trial of timed) if (!(leaders.at(-1)?.time_us <= trial.time_us)) leaders.push(trial);
  const steps = (y) => leaders.map((leader, i) => {
    const next = leaders[i + 1] ?? { order: last.order, time_us: leader.time_us };
    const [x1, x2, y1, y2] = [across(x(leader)), across(x(next)), y(leader.time_us), y(next.time_us)];
    return [svg("line", { class: "best", x1, x2, y1, y2: y1 }), svg("line", { class: "best", x1: x2, x2, y1, y2 })];
  });
  const winner = launch.ranking[0];
  return card("progress", "Progress of the search",
    faint(winner.order > 0 && `The winner was trial ${winner.order} of ${last.order}, ` +
      `after ${digits(winner.seconds)} of ${digits(last.seconds)} s. `,
    launch.exhaustive ? "Every config was tried." : "Other configs may be left."),
    plot("The time of each trial, in the order of the search", timed, tallChart, ({ y, below }) =>
      [numbersBelow("trial", last.order, below), steps(y), marks(trials, x, y)]),
    colors(trials, ["best", "━", "best so far"]));
}

// For each tunable that took several values: the best time at each, and the greatest ratio among those.
function effectsOf(ranking) {
  const tunables = new Map(ranking.map((trial) => [trial, tunablesOf(trial.config)]));
  return [...tunables.get(ranking[0]).keys()].map((name) => {
    const values = [...groupBy(ranking, (trial) => tunables.get(trial).get(name) ?? "")]
      .map(([text, trials]) => ({ text, trials, best: least(timesOf(trials.filter(isTimed))) }))
      .sort((a, b) => compareValues(a.text, b.text));
    const bests = values.map((value) => value.best).filter(Number.isFinite);
    return { name, values, spread: most(bests) / least(bests), isCompared: bests.length > 1 };
  }).filter((effect) => effect.values.length > 1).sort((a, b) => b.spread - a.spread);
}

function effectChart({ name, values, spread, isCompared }, timed) {
  const middle = (i) => (i + 0.5) / values.length;
  const names = values.map(({ text }) => text.replace(/^"(.+)"$/, "$1"));
  const space = names[0].match(/^(\w+::)+/)?.[0] ?? "";
  const labels = names.every((one) => one.startsWith(space)) ? names.map((one) => one.slice(space.length)) : names;
  // The narrowest chart has room for about 30 letters.
  const longest = Math.min(most(labels.map((label) => label.length)), 10);
  const every = values.length <= 4 ? 1 : Math.ceil((values.length * (longest + 1)) / 30);
  const room = Math.max(Math.floor((30 * every) / values.length), 5);
  const shorten = (letters) => (letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : letters.join(""));
  const draw = ({ y, below }) => values.map(({ text, trials, best }, i) => {
    // Steps of the golden ratio spread the dots evenly over their column.
    const offset = (trial) => (trial === trials[0] ? 0 : ((trial.rank * 0.618034) % 1) - 0.5);
    const [x1, x2] = [-0.35, 0.35].map((side) => across(middle(i + side)));
    return [
      i % every === 0 && below(middle(i), shorten([...labels[i]]), text),
      Number.isFinite(best) && svg("line", { x1, x2, y1: y(best), y2: y(best) },
        svg("title", {}, `${name}=${text}: ${duration(best)} at best`)),
      marks(trials, (trial) => middle(i + 0.55 * offset(trial)), y),
    ];
  });
  return html("figure", {},
    html("figcaption", {}, html("h4", {}, code(name), " ",
      html("span", { class: "faint" }, isCompared ? `up to ${ratio(spread)}` : "only one value passed"))),
    plot(`The times at each value of ${name}`, timed, 120, draw));
}

function effectsChart(launch, timed) {
  const effects = effectsOf(launch.ranking);
  return effects.length > 0 && card("tunables", "Effect of each tunable",
    faint("Each ratio is what the worst value costs, if the other tunables are chosen as well as they can be. ",
      !launch.exhaustive && "The search tries poor values less often, so they may look worse than they are."),
    html("div", { class: "effects" }, effects.map((effect) => effectChart(effect, timed))),
    colors(launch.ranking, ["", "━", "best at that value"]));
}

