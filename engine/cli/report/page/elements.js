// Making elements, and spelling numbers and configs. A string among an element's children is always text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const faint = (...text) => html("p", { class: "faint" }, text);
const code = (text) => html("code", {}, text);
// Pairs of a name and a value. A line breaks between them rather than within one.
const assignments = (pairs) => html("span", { class: "assignments" }, [...pairs].map(([name, value], i) =>
  [i > 0 && " ", html("code", {}, html("span", { class: "name" }, name, "="), value)]));
const card = (name, title, ...children) => html("section", { class: `card ${name}` }, html("h3", {}, title), children);
const legend = (...entries) =>
  html("p", { class: "legend faint" }, entries.filter(Boolean).map(([kind, sign, meaning]) =>
    html("span", {}, html("span", { class: kind }, sign), " ", meaning)));
const meter = (share, kind) =>
  html("div", { class: "meter" }, html("div", { class: kind, style: `width: ${100 * Math.min(share, 1)}%` }));

// A column has a `title`, and a `cell` that gives the content for a row, or null if it is not known. It may have a
// `kind`, and `attributes` for a row. A column of which nothing is known is left out.
function table(columns, rows, attributesOfRow = (_row) => ({})) {
  const shown = columns.filter((column) => rows.some((row) => column.cell(row) != null));
  const head = shown.map((column) => html("th", { scope: "col", class: column.kind, title: column.hint }, column.title));
  const body = rows.map((row) => html("tr", attributesOfRow(row), shown.map((column) =>
    html("td", { class: column.kind, ...column.attributes?.(row) }, column.cell(row) ?? "–"))));
  return html("div", { class: "scroll", tabindex: 0 },
    html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body)));
}

// Shows `short()`, and a button that puts `whole()` in its place.
function expandable(label, short, whole) {
  const first = short();
  const button = html("button", { click: () => { first.replaceWith(whole()); button.remove(); } }, label);
  return [first, button];
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Of several maps: the names whose values differ, and the entries that all share.
function compare(maps) {
  const names = [...new Set(maps.flatMap((map) => [...map.keys()]))];
  const varies = (name) => maps.some((map) => map.get(name) !== maps[0].get(name));
  return { varying: names.filter(varies), fixed: [...maps[0]].filter(([name]) => !varies(name)) };
}

const compareValues = (a, b) => Number(a) - Number(b) || a.localeCompare(b, "en", { numeric: true });

const least = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
const most = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const count = (number, noun, plural = `${noun}s`) => `${whole.format(number)} ${number === 1 ? noun : plural}`;
const digits = (number) => (number >= 99.95 ? whole.format(number) : number.toPrecision(3));
const percent = (share) => `${whole.format(100 * share)}%`;
const ratio = (number) => `${number < 9.995 ? number.toFixed(2) : digits(number)}×`;
const known = (value, spell) => (value == null ? null : spell(value));

function duration(us, spell = digits) {
  return us >= 1e6 ? `${spell(us / 1e6)} s` : us >= 1e3 ? `${spell(us / 1e3)} ms` : `${spell(us)} µs`;
}

function bytes(number, base = 1000, units = ["kB", "MB", "GB", "TB"]) {
  const power = Math.min(Math.floor(Math.log(number) / Math.log(base)), units.length);
  return power < 1 ? `${number} B` : `${Number((number / base ** power).toPrecision(3))} ${units[power - 1]}`;
}

// A config is a list of names and values. A value is a text, or a list of texts.
const entriesOf = (config) => config.map(([name, value]) => [name, Array.isArray(value) ? `[${value.join(", ")}]` : value]);
const spellConfig = (config) => entriesOf(config).map((entry) => entry.join("=")).join(", ");

// Each item of a list is tuned by itself.
const tunablesOf = (config) => new Map(config.flatMap(([name, value]) =>
  Array.isArray(value) ? value.map((item, i) => [`${name}[${i}]`, item]) : [[name, value]]));

