"use strict";
// Steps through the traces of a page. Text from the specification only ever becomes text nodes.

// A chart shrinks no further than this, so that its text stays legible.
const SMALLEST_SCALE = 0.7;
// A symbol that reaches no further than this into the pane counts as out of view.
const EDGE_PIXELS = 40;

function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children);
  return made;
}

function button(text, title, action) {
  return Object.assign(element("button", "", text), { title, type: "button", onclick: action });
}

function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(element("a", ""), { href, download: name }).click();
}

// Scrolls `pane`, and not the page, unless `box` is in view below a heading of height `top`.
function reveal(pane, box, top = 0) {
  const view = pane.getBoundingClientRect();
  if (box.top < view.top + top || box.bottom > view.top + pane.clientHeight) {
    pane.scrollTop += box.top - view.top - (pane.clientHeight + top - Math.min(box.height, pane.clientHeight - top)) / 2;
  }
}

// One trace. The JSON in `root` gives it `steps`, `loop` and `z120`, and `at` is the step that it shows.
class Viewer {
  constructor(root) {
    Object.assign(this, JSON.parse(root.querySelector("script").textContent));
    this.last = this.steps.length - 1;
    this.chart = root.querySelector(".chart");
    const picture = this.chart.querySelector("svg").outerHTML;
    this.fit(this.chart.querySelector("svg"));
    this.rows = [...this.chart.querySelectorAll(".row")].map(node => this.linkRow(node));
    this.slider = Object.assign(element("input", ""), { type: "range", min: 0, max: this.last, ariaLabel: "step" });
    this.slider.oninput = () => this.show(Number(this.slider.value));
    this.counter = element("output", "");
    this.description = element("div", "told");
    this.code = element("div", "code");
    this.panels = element("div", "panels");
    const moves = { Home: () => 0, ArrowLeft: () => this.at - 1, ArrowRight: () => this.at + 1, End: () => this.last };
    const go = key => () => this.show(moves[key]());
    root.prepend(element("div", "controls",
      button("|<", "first state (Home)", go("Home")), button("<", "back (left arrow)", go("ArrowLeft")),
      button(">", "forward (right arrow)", go("ArrowRight")), button(">|", "last step (End)", go("End")),
      this.slider, this.counter,
      button("Z.120", "save the chart as text", () => download(`${root.id}.msc`, "text/plain", this.z120)),
      button("SVG", "save the picture", () => download(`${root.id}.svg`, "image/svg+xml", picture))));
    root.append(this.description, this.code, this.panels);
    root.classList.add("live");
    root.onkeydown = event => {
      if (event.key in moves && !event.altKey && !event.metaKey) {
        event.preventDefault();
        go(event.key)();
      }
    };
    this.show(this.last);
    new ResizeObserver(() => this.show(this.at)).observe(this.chart);
  }

  // A row of the chart may show several steps. Clicks on it go through them in turn.
  linkRow(node) {
    const steps = node.dataset.at.split(" ").filter(Boolean).map(at => Math.min(Number(at) + 1, this.last));
    if (steps.length > 0) node.onclick = () => this.show(steps.find(step => step > this.at) ?? steps[0]);
    return { node, steps };
  }

  // Lets a wide chart shrink to the pane, and moves the instance heads into a copy that stays in view.
  fit(svg) {
    const width = svg.width.baseVal.value;
    const heads = svg.querySelector(".heads");
    const height = heads.querySelector(".paper").height.baseVal.value;
    this.heads = svg.cloneNode(false);
    this.heads.setAttribute("height", height);
    this.heads.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.heads.append(heads);
    const sheet = element("div", "sheet", element("div", "pinned", this.heads), svg);
    Object.assign(sheet.style, { maxWidth: `${width}px`, minWidth: `${width * SMALLEST_SCALE}px` });
    this.chart.append(sheet);
  }

  show(step) {
    this.at = Math.max(0, Math.min(step, this.last));
    const { heading, details } = this.steps[this.at];
    const repeats = this.loop !== null && this.at > this.loop ? " (in the loop)" : "";
    this.slider.value = this.at;
    this.counter.value = `step ${this.at} of ${this.last}${repeats}`;
    this.description.replaceChildren(element("div", "", element("b", "", heading)), ...details.map(text => element("div", "", text)));
    this.showChart();
    this.showSource();
    this.showPanels();
  }

  // Some steps, such as a channel's, have no row. The chart then stays at the last that has one.
  showChart() {
    let latest = null;
    for (const { node, steps } of this.rows) {
      node.classList.toggle("now", steps.includes(this.at));
      node.classList.toggle("later", steps.length > 0 && steps[0] > this.at);
      if (steps.length > 0 && steps[0] <= this.at) latest = node;
    }
    if (!latest) this.chart.scrollTop = 0;
    else reveal(this.chart, latest.querySelector(".band").getBoundingClientRect(), this.heads.getBoundingClientRect().height);
    const view = this.chart.getBoundingClientRect();
    const figure = this.chart.querySelector(".now :is(text:not(.aside), path)")?.getBoundingClientRect();
    if (figure && (figure.right < view.left + EDGE_PIXELS || figure.left > view.right - EDGE_PIXELS)) {
      this.chart.scrollLeft += figure.left - view.left - view.width / 2;
    }
  }

  showSource() {
    const { places } = this.steps[this.at];
    // A place is a file's number and a line. A step without one opens the file of the first step that has one.
    const [file] = places.at(-1) ?? this.steps.find(step => step.places.length)?.places[0] ?? [];
    const listing = document.getElementById(`f${file}`);
    if (listing && file !== this.file && (places.length || this.file === undefined)) {
      this.file = file;
      this.listing = listing.cloneNode(true);
      for (const node of [this.listing, ...this.listing.children]) node.removeAttribute("id");
      this.code.replaceChildren(element("b", "", listing.dataset.name), this.listing);
    }
    this.code.querySelectorAll(".lit").forEach(line => line.classList.remove("lit"));
    const lines = places.filter(([file]) => file === this.file).map(([, line]) => this.listing.children[line - 1]).filter(Boolean);
    for (const line of lines) line.classList.add("lit");
    for (const line of [lines[0], lines.at(-1)].filter(Boolean)) reveal(this.listing, line.getBoundingClientRect());
  }

  // A step lists only the panels that it changes, and `null` for one that goes.
  stateAt(step) {
    const state = new Map();
    for (const { panels } of this.steps.slice(0, step + 1)) {
      for (const [name, panel] of Object.entries(panels ?? {})) {
        if (panel) state.set(name, panel);
        else state.delete(name);
      }
    }
    return state;
  }

  showPanels() {
    if (!this.steps[this.at].panels) {
      this.panels.replaceChildren("The state after this step is not known.");
      return;
    }
    const before = this.stateAt(Math.max(this.at - 1, 0));
    const nowFirstThenByName = (a, b) =>
      (b.name === "NOW") - (a.name === "NOW") || a.name.localeCompare(b.name, "en", { numeric: true });
    this.panels.replaceChildren(...[...this.stateAt(this.at).values()].sort(nowFirstThenByName).map(panel => {
      const old = before.get(panel.name);
      const marked = (name, text, isNew) => element(name, isNew ? "changed" : "", text);
      const title = element("div", "", element("b", "", panel.name), " ", marked("span", panel.position, old?.position !== panel.position));
      return element("div", old === panel ? "panel" : "panel moved", title, ...panel.rows.map(row => marked("div", row, !old?.rows.includes(row))));
    }));
    const moved = this.panels.querySelector(".moved");
    if (moved) reveal(this.panels, moved.getBoundingClientRect());
  }
}

const viewers = new Map();

function start(root) {
  if (!viewers.has(root)) viewers.set(root, new Viewer(root));
  return viewers.get(root);
}

for (const root of document.querySelectorAll(".viewer")) {
  const entry = root.closest("details");
  if (entry.open) start(root);
  entry.addEventListener("toggle", () => {
    if (entry.open) start(root);
  });
}

// `#trace2-14` is the fourteenth step of the second trace.
function followLink() {
  const [id, step] = location.hash.slice(1).split("-");
  const target = document.getElementById(id);
  if (!target?.closest("details")) return;
  target.closest("details").open = true;
  if (target.matches(".viewer")) start(target).show(Number(step ?? Infinity) || 0);
  target.scrollIntoView({ block: "nearest" });
}
addEventListener("hashchange", followLink);
followLink();
