// The two steps of the guide in which a frame is clicked: the survey, and the hull's colour.

// A camera's saved frame, with a choice of camera. `decorate` draws on it in its own pixels.
class ClickableFrame {
  constructor(onClick, decorate = () => {}) {
    this.select = make("select", { ariaLabel: "Camera" });
    this.canvas = make("canvas", { className: "frame", role: "img", ariaLabel: "The camera's frame" });
    this.image = make("img", { onload: () => this.draw() });
    this.decorate = decorate;
    this.select.addEventListener("change", () => this.update());
    this.canvas.onclick = ({ clientX, clientY }) => {
      const box = this.canvas.getBoundingClientRect();
      const scale = this.image.naturalWidth / box.width;
      if (scale) onClick((clientX - box.left) * scale - 0.5, (clientY - box.top) * scale - 0.5);
    };
  }

  get camera() {
    return Math.max(this.select.selectedIndex, 0);
  }

  update() {
    const { cameras = 0, grabbed } = state.guide;
    offer(this.select, Array.from({ length: cameras }, (_, k) => `camera${k + 1}`));
    this.canvas.hidden = !cameras;
    const source = `/file/frames/${this.select.value}.png?${TOKEN}&at=${grabbed}`;
    if (cameras && this.image.getAttribute("src") !== source) this.image.src = source;
    else this.draw();
  }

  draw() {
    const { image, canvas } = this;
    if (!image.complete || !image.naturalWidth) return;
    const zoom = Math.max(1, 1280 / image.naturalWidth);
    Object.assign(canvas, { width: zoom * image.naturalWidth, height: zoom * image.naturalHeight });
    const pen = canvas.getContext("2d");
    pen.drawImage(image, 0, 0, canvas.width, canvas.height);
    this.decorate(pen, (pixel) => (pixel + 0.5) * zoom);
  }
}

function surveyControls() {
  const marks = structuredClone(state.guide.marks);
  const clicks = structuredClone(state.guide.clicks);
  const rows = make("tbody");
  const verdict = make("p");
  const clicked = () => (clicks[frame.camera] ??= {});
  const keep = () => link.ask("marks", { marks, clicks });

  // What the latest fit found for a mark, unless the mark has changed since.
  function fitted(mark) {
    const point = state.guide.fits?.[frame.camera]?.points[mark];
    const given = [...(clicked()[mark] ?? []), ...marks[mark]];
    return point && [..."uvxyz"].every((key, k) => Math.abs(point[key] - given[k]) < 1e-6) ? point : null;
  }
  const residual = ({ residual_m: metres, outlier }) => `${(100 * metres).toFixed(1)} cm${outlier ? ", an outlier" : ""}`;

  const frame = new ClickableFrame(
    (u, v) => {
      const chosen = rows.querySelector(":checked");
      if (!chosen) return notify("First choose a mark in the table, or add one.");
      clicked()[chosen.value] = [u, v].map((pixel) => Math.round(10 * pixel) / 10);
      chosen.checked = false;
      keep();
      update();
    },
    (pen, place) => {
      Object.assign(pen, { font: "600 20px system-ui", lineJoin: "round" });
      for (const [mark, [u, v]] of Object.entries(clicked())) {
        const [x, y, point] = [place(u), place(v), fitted(mark)];
        const text = `${Number(mark) + 1}${point ? `: ${residual(point)}` : ""}`;
        const at = [x + (x > pen.canvas.width - 240 ? -20 : 20), Math.min(y + 34, pen.canvas.height - 6)];
        pen.textAlign = at[0] < x ? "right" : "left";
        pen.fillStyle = point?.outlier ? "#ff8a80" : "#7dffb0";
        for (const [strokeStyle, lineWidth] of [["#000", 5], [pen.fillStyle, 2]]) {
          Object.assign(pen, { strokeStyle, lineWidth }).beginPath();
          pen.arc(x, y, 16, 0, 2 * Math.PI);
          pen.stroke();
        }
        Object.assign(pen, { strokeStyle: "#000", lineWidth: 4 }).strokeText(text, ...at);
        pen.fillText(text, ...at);
      }
    },
  );

  function addRow(mark) {
    const choice = make("input", { type: "radio", name: "mark", value: mark });
    const coordinates = [..."xyz"].map((axis, k) => {
      const input = make("input", { type: "number", step: "any", value: marks[mark][k] ?? "", ariaLabel: `${axis} of mark ${mark + 1}` });
      input.onchange = () => {
        marks[mark][k] = input.value ? input.valueAsNumber : null;
        keep();
      };
      return element("td", "", input);
    });
    const forget = make("button", { className: "plain" }, "Forget");
    forget.onclick = () => {
      delete clicked()[mark];
      keep();
      update();
    };
    rows.append(element("tr", "", element("td", "", element("label", "", choice, ` ${mark + 1}`)), ...coordinates, make("td"), element("td", "", forget)));
    return choice;
  }

  function update() {
    frame.update();
    [...rows.children].forEach(({ cells }, mark) => {
      const point = fitted(mark);
      say(cells[4], point ? residual(point) : clicked()[mark] ? "clicked" : "");
      cells[5].firstChild.hidden = !clicked()[mark];
    });
    const fit = state.guide.fits?.[frame.camera];
    say(verdict, fit ? `${frame.select.value}: ${fit.verdict}` : "");
    verdict.className = fit && fit.grade !== "good" ? "warning" : "";
  }

  marks.forEach((_, mark) => addRow(mark));
  frame.select.addEventListener("change", update);
  const add = make("button", { className: "plain" }, "Add a mark");
  add.onclick = () => {
    const choice = addRow(marks.push([null, null, 0]) - 1);
    choice.checked = true;
    choice.closest("tr").querySelector("[type=number]").focus();
    update();
  };
  const fit = stepButton("Fit this camera", "survey", () => ({ camera: frame.camera, marks, clicks }));
  const head = element("tr", "", ...["Mark", "x (m)", "y (m)", "z (m)", "Residual", ""].map((title) => element("th", title)));
  const table = make("div", { className: "table" }, element("table", "", element("thead", "", head), rows));
  const both = make("div", { className: "surveying" }, table, element("div", "", frame.canvas));
  return { nodes: [row(frame.select, add, fit), verdict, both], update };
}

function colourControls() {
  const frame = new ClickableFrame((u, v) => link.ask("colour", { camera: frame.camera, u: Math.round(u), v: Math.round(v) }));
  const again = stepButton("Grab new frames", "frames");
  again.className = "plain";
  return { nodes: [row(frame.select, again), frame.canvas], update: () => frame.update() };
}
