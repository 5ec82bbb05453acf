// A sweep over several dimensions as a grid, in which each launch has the color of its winner.

// A launch's arguments by name, from a label such as `x=f32[16,4096] n=x.size / 2`.
function argumentsOf(launch) {
  return new Map(launch.label.split(/ (?=[^ =]+=[^=])/).map((word) => {
    const name = word.split("=", 1)[0];
    return [name, word.slice(name.length + 1)];
  }));
}

// The same, with each tensor taken apart into its dtype and dimensions.
function coordinatesOf(launch) {
  return new Map([...argumentsOf(launch)].flatMap(([name, value]) => {
    const tensor = value.match(/^(\w+)\[([^[\]()]*)\]$/);
    return !tensor ? [[name, value]] :
      [[`${name}.dtype`, tensor[1]], ...tensor[2].split(",").map((extent, i) => [`${name}.shape[${i}]`, extent.trim()])];
  }));
}

// The coordinates that tell the points apart, without those that follow from others, as a size does from a shape.
function axesOf(points) {
  const names = [...new Set(points.flatMap((point) => [...point.keys()]))];
  const distinct = (axes) => new Set(points.map((point) => JSON.stringify(axes.map((name) => point.get(name))))).size;
  const sizes = new Map(names.map((name) => [name, distinct([name])]));
  const axes = [];
  for (const name of names.filter((name) => sizes.get(name) > 1).sort((a, b) => sizes.get(a) - sizes.get(b))) {
    if (distinct([...axes, name]) > distinct(axes)) axes.push(name);
  }
  return distinct(axes) === points.length ? names.filter((name) => axes.includes(name)) : [];
}

function mapCell(launch, winner) {
  if (!launch) return html("td", {});
  const share = shareOfCopy(launch);
  return html("td", {}, html("a",
    { href: `#launch-${launch.number}`, class: `tinted ${winner?.tint ?? ""}`, title: spellConfig(launch.config), "data-cell": launch.number },
    html("b", {}, winner?.letter ?? "–"), launch.time_us > 0 && html("span", {}, duration(launch.time_us)),
    share != null && html("small", {}, `${percent(share)} of a copy`)));
}

// Null unless the launches vary in two ways or more, and fill at least half of such a grid.
function shapesMap(launches, winners) {
  const points = launches.map(coordinatesOf);
  const axes = axesOf(points);
  if (axes.length < 2) return null;
  const [rowAxes, columnAxis] = [axes.slice(0, -1), axes.at(-1)];
  const placed = launches.map((launch, i) => ({
    launch, row: rowAxes.map((name) => points[i].get(name) ?? "–").join(", "), column: points[i].get(columnAxis) ?? "–",
  }));
  const columns = [...groupBy(placed, (place) => place.column).keys()].sort(compareValues);
  const rows = [...groupBy(placed, (place) => place.row)].sort((a, b) => compareValues(a[0], b[0]));
  if (rows.length * columns.length > 2 * launches.length) return null;
  const winnerOf = new Map(winners.map((winner) => [winner.config, winner]));
  const cells = (places) => {
    const byColumn = new Map(places.map((place) => [place.column, place.launch]));
    return columns.map((column) => mapCell(byColumn.get(column), winnerOf.get(byColumn.get(column)?.config)));
  };
  return html("div", { class: columns.length > 8 ? "scroll map dense" : "scroll map", tabindex: 0 }, html("table", {},
    html("thead", {},
      html("tr", {}, html("td", {}), html("th", { colspan: columns.length }, code(columnAxis))),
      html("tr", {}, html("th", {}, code(rowAxes.join(", "))), columns.map((column) => html("th", { scope: "col" }, column)))),
    html("tbody", {}, rows.map(([row, places]) => html("tr", {}, html("th", { scope: "row" }, row), cells(places))))));
}

