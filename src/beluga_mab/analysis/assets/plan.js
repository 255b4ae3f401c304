// The tank from above, on a canvas. The report and the console both draw with this.
//
// scene:   {radius, cell, hull, points, layer, heights, keepOut}, from drawing.scene()
// vehicle: {name, number, colour, dash}, from drawing.vehicle_style()
// map:     {values, stops, limits}, with a value or null for each arm
"use strict";

const theme = (name) => getComputedStyle(document.body).getPropertyValue(name).trim();

function element(tag, text, ...children) {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  made.append(...children);
  return made;
}

function colour(stops, share) {
  const place = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const index = Math.min(Math.floor(place), stops.length - 2);
  const channel = (stop, k) => parseInt(stops[stop].substr(2 * k, 2), 16);
  const mix = (k) => channel(index, k) + (channel(index + 1, k) - channel(index, k)) * (place - index);
  return `rgb(${[0, 1, 2].map((k) => Math.round(mix(k)))})`;
}

// Where an arm's value lies between the map's limits, from 0 to 1.
function share({ values, limits: [low, high] }, arm) {
  return high > low ? (values[arm] - low) / (high - low) : 0.5;
}

// A value in as many digits as tell apart the values between two limits: three of their difference.
function figure(value, [low, high] = [0, value]) {
  if (!Number.isFinite(value)) return "unknown";
  const power = (size) => Math.floor(Math.log10(Math.abs(size) || 1));
  const largest = power(Math.max(Math.abs(low), Math.abs(high), Math.abs(value)));
  const last = Math.max(power(high - low || high) - 2, largest - 14);
  const places = (count) => ({ maximumFractionDigits: Math.max(count, 0), signDisplay: "negative" });
  const text = value && (largest >= 9 || largest < -4)
    ? value.toExponential(Math.max(power(value) - last, 0)).replace(/\.?0*e\+?/, "e")
    : value.toLocaleString("en", places(Math.min(-last, 20)));
  return text.replaceAll("-", "−");
}

// Fills a `.scale` node with a map's colours and limits, or empties it if there is no map.
function drawScale(node, map) {
  if (!map) return node.replaceChildren();
  const bar = element("i", "");
  bar.style.background = `linear-gradient(90deg, #${map.stops.join(", #")})`;
  const [low, high] = map.limits.map((limit) => element("span", figure(limit, map.limits)));
  node.replaceChildren(low, bar, high);
}

// An entry for a `.key` node: a piece of the vehicle's trail, and its name.
function vehicleKey({ name, colour: stroke, dash }) {
  const shape = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    return made;
  };
  const sample = shape("svg", { "aria-hidden": true });
  sample.append(shape("path", { d: "M2 6h30", stroke, "stroke-dasharray": dash.join(" ") || "none" }));
  return element("span", "", sample, name);
}

// A square canvas that is drawn on in metres. Widths are in CSS pixels, each `dot` metres long.
class Plan {
  static INK = "#17222e";

  // The square that holds the tank, in a canvas of this width. The axes lie to its left and below it.
  static frame(width, scene) {
    const side = Math.max(width - 46, 1);
    return { x: 38 + side / 2, y: 8 + side / 2, side, dot: (2.06 * scene.radius) / side };
  }

  // The [x, y] in metres of a pointer event on a plan's canvas.
  static locate(event, scene) {
    const box = event.target.getBoundingClientRect();
    const { x, y, dot } = Plan.frame(box.width, scene);
    return [(event.clientX - box.left - x) * dot, (box.top + y - event.clientY) * dot];
  }

  // The layer of arms that is nearest to a height.
  static layerAt(z, { heights }) {
    return heights.reduce((best, height, k) => (Math.abs(height - z) < Math.abs(heights[best] - z) ? k : best), 0);
  }

  constructor(canvas, scene, layer = 0, sharpness = Math.max(devicePixelRatio, 2)) {
    const width = canvas.clientWidth || 300;
    const pixels = Math.round(width * sharpness);
    if (canvas.width !== pixels || canvas.height !== pixels) canvas.width = canvas.height = pixels;
    const { x, y, side, dot } = Plan.frame(width, scene);
    const [pen, density] = [canvas.getContext("2d"), pixels / width];
    Object.assign(this, { scene, layer, pen, dot, soft: theme("--soft"), card: theme("--card") });
    pen.resetTransform();
    pen.clearRect(0, 0, pixels, pixels);
    pen.setTransform(density / dot, 0, 0, -density / dot, x * density, y * density);
    pen.lineJoin = pen.lineCap = "round";
    this.#axes(side);
    this.circle(0, 0, scene.radius);
    this.paint(theme("--water"));
    this.#bounds();
  }

  #axes(side) {
    const { dot, soft, scene: { radius } } = this;
    const edge = (-side / 2) * dot;
    const step = [0.5, 1, 2, 5, 10, 20, 50].find((metres) => metres / dot >= 28) ?? radius;
    const ticks = Math.floor(radius / step);
    this.line([[edge, -edge], [edge, edge], [-edge, edge]]);
    this.paint(null, soft, 1);
    for (let k = -ticks; k <= ticks; k++) {
      const [at, label] = [k * step, figure(k * step, [0, 1])];
      for (const tick of [[[at, edge], [at, edge - 4 * dot]], [[edge, at], [edge - 4 * dot, at]]]) {
        this.line(tick);
        this.paint(null, soft, 1);
      }
      this.text(label, at, edge - 13 * dot, soft);
      this.text(label, edge - 7 * dot, at, soft, { align: "right" });
    }
    this.text("x (m)", 0, edge - 29 * dot, soft);
    this.text("y (m)", edge + 6 * dot, -edge - 4 * dot, soft, { align: "left" });
  }

  // The keep-out zones, which are hatched, and the wall.
  #bounds() {
    const { pen, dot, soft, scene } = this;
    for (const [x, y, radius] of scene.keepOut) {
      pen.save();
      this.circle(0, 0, scene.radius);
      pen.clip();
      this.circle(x, y, radius);
      this.paint(this.card, soft, 1.5);
      pen.clip();
      const reach = scene.radius;
      pen.beginPath();
      for (let shift = -2 * reach; shift < 2 * reach; shift += 8 * dot) {
        pen.moveTo(shift - reach, -reach);
        pen.lineTo(shift + reach, reach);
      }
      this.paint(null, soft, 1);
      pen.restore();
      if (radius > 28 * dot) this.text("keep out", x, y, theme("--ink"), { halo: this.card });
    }
    this.circle(0, 0, scene.radius);
    this.paint(null, soft, 1.5);
  }

  // Whether an arm exists and lies in the layer that is shown.
  shows(arm) {
    return this.scene.layer[arm] === this.layer;
  }

  // Whether a height is nearest to the layer that is shown. One that is not known counts as such.
  reaches(z) {
    return z === undefined || this.scene.heights.length < 2 || Plan.layerAt(z, this.scene) === this.layer;
  }

  circle(x, y, radius) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
  }

  line(points) {
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(x, y);
  }

  // Fills and strokes the latest circle or line. Either colour may be null.
  paint(fill, stroke, width, dash = []) {
    const { pen, dot } = this;
    if (fill) {
      pen.fillStyle = fill;
      pen.fill();
    }
    if (stroke) {
      Object.assign(pen, { strokeStyle: stroke, lineWidth: width * dot });
      pen.setLineDash(dash.map((length) => length * dot));
      pen.stroke();
      pen.setLineDash([]);
    }
  }

  text(words, x, y, fill, { align = "center", halo = null, weight = 400 } = {}) {
    const { pen, dot } = this;
    pen.save();
    pen.transform(dot, 0, 0, -dot, x, y);
    Object.assign(pen, { font: `${weight} 12px system-ui`, textAlign: align, textBaseline: "middle", fillStyle: fill });
    if (halo) Object.assign(pen, { strokeStyle: halo, lineWidth: 3 }).strokeText(words, 0, 0);
    pen.fillText(words, 0, 0);
    pen.restore();
  }

  tiles(map) {
    if (!map) return;
    const { pen, dot, scene } = this;
    const edge = scene.cell + (scene.cell > 12 * dot ? -dot : dot / 2);
    pen.save();
    this.circle(0, 0, scene.radius);
    pen.clip();
    scene.points.forEach(([x, y], arm) => {
      if (!this.shows(arm) || !Number.isFinite(map.values[arm])) return;
      pen.fillStyle = colour(map.stops, share(map, arm));
      pen.fillRect(x - edge / 2, y - edge / 2, edge, edge);
    });
    pen.restore();
    this.#bounds();
  }

  // Rows of [t, x, y] or [t, x, y, z, ...]. What was flown nearer to another layer is faint.
  trail(rows, vehicle, width = 2) {
    const { pen } = this;
    for (const here of [false, true]) {
      pen.beginPath();
      rows.forEach(([, x, y, z], k) => (k && this.reaches(z) === here ? pen.lineTo(x, y) : pen.moveTo(x, y)));
      pen.globalAlpha = here ? 1 : 0.3;
      if (here) this.paint(null, `${Plan.INK}b0`, width + 1.6);
      this.paint(null, vehicle.colour, here ? width : 1, vehicle.dash);
    }
  }

  // A pose is [t, x, y, z, yaw]. A hull that is nearer to another layer is hollow, with its height.
  hull([, x, y, z, yaw], vehicle) {
    const [cos, sin, here] = [Math.cos(yaw), Math.sin(yaw), this.reaches(z)];
    this.line(this.scene.hull.map(([a, b]) => [x + a * cos - b * sin, y + a * sin + b * cos]));
    this.pen.closePath();
    this.paint(null, Plan.INK, 4.5);
    this.paint(null, "#fff", 3);
    this.paint(here ? vehicle.colour : null, vehicle.colour, here ? 0.5 : 1.5);
    const label = here ? vehicle.number : `${vehicle.number} at ${z.toFixed(1)} m`;
    const above = Math.max(...this.scene.hull.map(([a, b]) => a * sin + b * cos)) + 8 * this.dot;
    const side = y + above > this.scene.radius ? -1 : 1;
    const align = here || Math.abs(x) < this.scene.radius / 2 ? "center" : x > 0 ? "right" : "left";
    this.text(label, x, y + side * above, Plan.INK, { align, halo: "#fff", weight: 700 });
  }

  goal(x, y, vehicle) {
    const size = 8 * this.dot;
    this.line([[x + size, y], [x, y + size], [x - size, y], [x, y - size]]);
    this.pen.closePath();
    this.paint(null, "#fff", 3.5);
    this.paint(null, vehicle.colour, 2);
  }

  ring(arm) {
    if (!this.shows(arm)) return;
    const [x, y] = this.scene.points[arm];
    this.circle(x, y, Math.max(this.scene.cell * 0.44, 9 * this.dot));
    this.paint(null, Plan.INK, 4);
    this.paint(null, "#fff", 2);
  }

  star(arm) {
    if (!this.shows(arm)) return;
    const [x, y] = this.scene.points[arm];
    this.line(Array.from({ length: 11 }, (_, k) => {
      const radius = (k % 2 ? 3 : 7.5) * this.dot;
      return [x + radius * Math.sin((k * Math.PI) / 5), y + radius * Math.cos((k * Math.PI) / 5)];
    }));
    this.paint("#fff", Plan.INK, 1);
  }

  // A label, such as a warning's number, on a pin that points at a place.
  flag(x, y, label) {
    const { dot } = this;
    const [half, up] = [(4 + 4 * String(label).length) * dot, y > 0 ? -dot : dot];
    const corners = [[0, 0], [3 * dot, 5], [half, 5], [half, 21], [-half, 21], [-half, 5], [-3 * dot, 5], [0, 0]];
    this.line(corners.map(([a, b]) => [x + a, y + b * up]));
    this.paint("#b3261e", "#fff", 1.2);
    this.text(label, x, y + 13 * up - dot, "#fff", { weight: 700 });
  }

  // An arm that is left out.
  cross(arm) {
    if (!this.shows(arm)) return;
    const [x, y] = this.scene.points[arm];
    const size = Math.min(this.scene.cell * 0.3, 8 * this.dot);
    const width = Math.min(size / this.dot / 2, 2);
    this.line([[x - size, y - size], [x + size, y + size], [x, y], [x - size, y + size], [x + size, y - size]]);
    this.paint(null, "#fff", 2 * width);
    this.paint(null, Plan.INK, width);
  }
}
