// @ts-check
"use strict";

/** @typedef {[number | null, number, number, number, number, string, string]} StoredNode */
/**
 * @typedef {object} Tree
 * @property {string[][]} names
 * @property {string[][]} colours
 * @property {StoredNode[]} nodes
 * @property {number} zoom
 * @property {Record<number, string>} notes
 * @property {[number, number | null, number | null][]} findings
 */

const ROW = 22;
const MOST_CALLERS = 6;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** The first line is the heading. @type {WeakMap<EventTarget, string>} */
const tooltips = new WeakMap();

function followPointerWithTooltip() {
  const tooltip = element("tooltip");
  for (const title of document.querySelectorAll("svg title")) {
    tooltips.set(/** @type {Node} */ (title.parentNode), title.textContent ?? "");
    title.remove();
  }
  addEventListener("pointermove", (event) => {
    const text = event.composedPath().map((target) => tooltips.get(target)).find(Boolean);
    tooltip.hidden = !text;
    if (!text) return;
    const [first, ...rest] = text.split("\n");
    tooltip.replaceChildren(Object.assign(document.createElement("b"), { textContent: first }), rest.join("\n"));
    const isLow = event.clientY + 18 + tooltip.offsetHeight > innerHeight;
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20))}px`;
    tooltip.style.top = `${event.clientY + (isLow ? -10 - tooltip.offsetHeight : 18)}px`;
  });
}

function drawIcicle() {
  /** @type {Tree} */
  const tree = JSON.parse(element("tree").textContent ?? "");
  const [icicle, search] = [element("icicle"), /** @type {HTMLInputElement} */ (element("search"))];
  const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  /** @type {number[][]} */
  const callees = tree.nodes.map(() => []);
  tree.nodes.forEach(([caller], node) => caller !== null && callees[caller].push(node));
  let zoom = tree.zoom;
  /** @type {Map<number, HTMLElement>} */
  const boxes = new Map();

  /** @param {number} row @param {number} left @param {number} width @param {number} colour */
  function addBox(row, left, width, colour) {
    const box = icicle.appendChild(document.createElement("div"));
    const [background, color] = tree.colours[colour];
    Object.assign(box.style, { top: `${row * ROW}px`, left: `${left}px`, width: `${width}px`, background, color });
    box.classList.toggle("thin", width < 4);
    return box;
  }

  /** @param {number} node @param {number} row @param {number} left @param {number} width */
  function addNode(node, row, left, width) {
    const [, name, colour, , , caption, numbers] = tree.nodes[node];
    const [box, forms] = [addBox(row, left, width, colour), tree.names[name]];
    /** @param {string} text */
    const fits = (text) => ruler.measureText(text).width < width - 14;
    if (width > 30) {
      const withCaption = forms.find((form) => fits(`${form}  ${caption}`));
      box.append(withCaption ?? forms.find(fits) ?? forms[forms.length - 1]);
      if (withCaption) box.append(Object.assign(document.createElement("span"), { textContent: caption }));
    }
    box.classList.toggle("found", isFound(node));
    box.classList.toggle("noted", node in tree.notes);
    tooltips.set(box, [forms[0], numbers, tree.notes[node] ?? []].flat().join("\n"));
    boxes.set(node, box);
    box.onclick = () => zoomTo(node === zoom ? tree.nodes[node][0] ?? node : node);
    return box;
  }

  /** @param {number} node */
  function isFound(node) {
    return search.value !== "" && tree.names[tree.nodes[node][1]][0].toLowerCase().includes(search.value.toLowerCase());
  }

  /** @param {number} node */
  function zoomTo(node) {
    zoom = node;
    draw();
    icicle.scrollTop = 0;
  }

  /** A node that does not show hands its badge to the nearest caller that does. */
  function addBadges() {
    /** @type {Map<HTMLElement, number>} */
    const taken = new Map();
    for (const [number, ...ends] of tree.findings) {
      ends.forEach((end, isCause) => {
        let node = end;
        while (node !== null && !boxes.has(node)) node = tree.nodes[node][0];
        const box = node === null ? undefined : boxes.get(node);
        if (!box) return;
        const badge = icicle.appendChild(document.createElement("a"));
        Object.assign(badge, { href: `#finding-${number}`, textContent: `${number}${node === end ? "" : "…"}` });
        badge.className = isCause ? "badge cause" : "badge";
        const shift = (taken.get(box) ?? 0) + badge.offsetWidth + 2;
        const right = box.offsetLeft + Math.max(box.offsetWidth, (box.offsetWidth + shift) / 2);
        Object.assign(badge.style, { top: `${box.offsetTop + 3}px`, left: `${Math.max(0, right - shift)}px` });
        box.style.paddingRight = `${Math.min(shift, box.offsetWidth)}px`;
        taken.set(box, shift);
        const title = element(`finding-${number}`).querySelector("h3")?.textContent;
        tooltips.set(badge, `${isCause ? "The cause of finding" : "Finding"} ${number}\n${title}`);
      });
    }
  }

  function draw() {
    ruler.font = "12px Inter, Helvetica, Arial, sans-serif";
    const full = icicle.clientWidth;
    icicle.replaceChildren();
    boxes.clear();
    /** @type {number[]} */
    const callers = [];
    for (let node = tree.nodes[zoom][0]; node !== null; node = tree.nodes[node][0]) callers.push(node);
    callers.splice(MOST_CALLERS - 1, callers.length - MOST_CALLERS);
    callers.reverse().forEach((node, row) => addNode(node, row, 0, full).classList.add("caller"));

    const [scale, pending] = [full / tree.nodes[zoom][3], [[zoom, callers.length, 0]]];
    let rows = 0;
    for (const [node, row, left] of pending) {
      addNode(node, row, left, tree.nodes[node][3] * scale);
      let [next, crowd] = [left, tree.nodes[node][4] * scale];
      for (const callee of callees[node]) {
        const width = tree.nodes[callee][3] * scale;
        if (width < 1.5) crowd += width;
        else pending.push([callee, row + 1, next]), (next += width);
      }
      // Callees too narrow to draw must not look like the caller's own cost.
      if (crowd >= 0.5) {
        const box = addBox(row + 1, next, crowd, 0);
        tooltips.set(box, `Small callees of ${tree.names[tree.nodes[node][1]][0]}`);
        box.onclick = () => zoomTo(node);
      }
      rows = Math.max(rows, row + (crowd >= 0.5 ? 2 : 1));
    }
    addBadges();
    icicle.style.height = `${rows * ROW}px`;
    const matches = tree.nodes.filter((_, node) => isFound(node)).length;
    element("matches").textContent = search.value && `${matches} call path${matches === 1 ? "" : "s"}`;
    // A scroll bar may have come or gone.
    if (icicle.clientWidth < full) draw();
  }

  for (const [number, symptom] of tree.findings) {
    const link = /** @type {HTMLElement} */ (element(`finding-${number}`).querySelector("a"));
    link.onclick = () => zoomTo(symptom === null ? 0 : tree.nodes[symptom][0] ?? 0);
  }
  search.oninput = draw;
  addEventListener("resize", draw);
  addEventListener("keydown", (event) => event.key === "Escape" && zoomTo(0));
  draw();
  document.fonts.ready.then(draw);
}

/** @param {HTMLElement} figure */
function magnifyOnClick(figure) {
  const svg = /** @type {SVGSVGElement} */ (figure.querySelector("svg"));
  const { width, height } = svg.viewBox.baseVal;
  figure.onclick = (event) => {
    const part = figure.classList.toggle("magnified") ? 0.4 : 1;
    const area = svg.getBoundingClientRect();
    const [x, y] = [(event.clientX - area.left) / area.width, (event.clientY - area.top) / area.height];
    svg.setAttribute("viewBox", [x * width * (1 - part), y * height * (1 - part), width * part, height * part].join(" "));
  };
}

/** @param {HTMLTableCellElement} heading */
function sortOnClick(heading) {
  const table = /** @type {HTMLTableElement} */ (heading.closest("table"));
  const isNumber = heading.classList.contains("number");
  heading.tabIndex = 0;
  heading.onkeydown = (event) => event.key === "Enter" && heading.click();
  heading.onclick = () => {
    const falls = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber;
    table.querySelectorAll("th").forEach((other) => (other.ariaSort = null));
    heading.ariaSort = falls ? "descending" : "ascending";
    /** @param {HTMLTableCellElement} a @param {HTMLTableCellElement} b */
    const order = (a, b) => {
      if (!isNumber) return (falls ? -1 : 1) * a.innerText.localeCompare(b.innerText);
      const [one, two] = [Number(a.dataset.value), Number(b.dataset.value)];
      return Number(isNaN(one)) - Number(isNaN(two)) || (falls ? two - one : one - two);
    };
    const rows = [...table.tBodies[0].rows];
    table.tBodies[0].append(...rows.sort((a, b) => order(a.cells[heading.cellIndex], b.cells[heading.cellIndex])));
  };
}

followPointerWithTooltip();
drawIcicle();
document.querySelectorAll("figure").forEach(magnifyOnClick);
document.querySelectorAll("th").forEach((heading) => heading.closest(".sortable") && sortOnClick(heading));
