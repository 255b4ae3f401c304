// The first day: a list of steps, each with what to do, its controls and how it came out.
const row = (...children) => make("div", { className: "row" }, ...children);
const fileAddress = (name) => `/file/${name}?${TOKEN}`;

function stepButton(label, request, values = () => ({})) {
  const button = make("button", { onclick: () => link.ask(request, values()) }, label);
  button.dataset.begins = request;
  return button;
}

const oneButton = (...request) => () => ({ nodes: [row(stepButton(...request))] });

function tankControls() {
  const { tank: known } = state.guide;
  const disabled = state.launch.simulated;
  const [radius, level] = [known.radius, known.water_level].map((value) => make("input", { type: "number", step: "any", value, disabled }));
  const ports = make("input", { className: "long", value: disabled ? "simulated" : known.ports, disabled });
  ports.setAttribute("list", "ports");
  const found = make("datalist", { id: "ports" }, ...known.found.map((port) => element("option", port)));
  const values = () => ({ radius: radius.valueAsNumber, water_level: level.valueAsNumber, ports: ports.value });
  const fields = [element("label", "Radius (m) ", radius), element("label", "Water level (m) ", level), element("label", "Ports ", ports)];
  return { nodes: [row(...fields, found, stepButton("Save", "tank", values))] };
}

function frameControls() {
  const camera = make("select", { ariaLabel: "Camera of the lens" });
  const file = make("input", { type: "file", ariaLabel: "Calibration file" });
  file.onchange = async () => {
    const [chosen] = file.files;
    if (chosen?.size > 1e6) notify("That file is larger than the limit of 1 MB, so it is no camera's calibration.");
    else if (chosen) link.ask("lens", { camera: camera.selectedIndex, content: [...new Uint8Array(await chosen.arrayBuffer())] });
    file.value = "";
  };
  const lens = row("Or take the lens of", camera, "from a file:", file);
  const update = () => {
    offer(camera, Array.from({ length: state.guide.cameras ?? 0 }, (_, k) => `camera${k + 1}`));
    lens.hidden = !camera.length;
  };
  return { nodes: [row(stepButton("Grab frames", "frames")), lens], update };
}

// Each step's title, instructions and controls, and what a rehearsal does in the user's place.
const STEPS = {
  tank: ["The tank", "Measure the tank's radius and the depth of its water. Name the serial port of each vehicle's board, with commas between them.",
    tankControls, "The simulated tank's figures are filled in."],
  board: ["Check the board", "Plug the board in. This listens to it for a moment, with the motors off.", oneButton("Check the board", "board")],
  motors: ["Motor directions", "Put the vehicle in the water and turn on the motors' supply. Each motor will run for a second, when you say so, and you tell which way the vehicle went.",
    oneButton("Check the motors", "motors"), "Each question also says what you would have seen at the tank."],
  pressure: ["Pressure sensor", "The board turns pressure into height by two readings, one in the air and one on the floor. Repeat this each day.",
    oneButton("Calibrate the pressure", "pressure"), "The simulator lifts and lowers the vehicle for you."],
  frames: ["Frames and lenses", "Start a driver for each camera, and float a vehicle under one of them. Each lens is taken from the driver's camera_info, so calibrate it first with ROS's camera_calibration.",
    frameControls, "The simulator's cameras are running."],
  survey: ["Survey the cameras", "A mark is a place that you have measured: x and y from the centre of the floor, with y to the left of x seen from above, and z upwards. For each camera, choose a mark in the table and click it in the frame. Click six or more, spread over the frame, and fit the camera. A residual is how far the fit then misses a mark. A new fit takes the place of any refinement.",
    surveyControls, "The marks are the numbered targets, and have been measured for you."],
  colour: ["The hull's colour", "Choose a camera that shows a whole hull, and click on the hull's coloured top.", colourControls],
  coverage: ["Coverage", "A search samples fixed places, called arms. This draws what the cameras see, and names the arms that none does.", oneButton("Draw the coverage", "coverage")],
  drive: ["Drive a pattern", "Leave only the first vehicle in the water. It will fly a pattern across all the cameras' views, once you press Start on the next page. Stay by the emergency stop.",
    oneButton("Go to the drive", "launch", () => ({ stage: "drive" }))],
  fit: ["Fit the vehicle and refine the cameras", "From the drive, this fits the vehicle's model, and then adjusts all cameras together so that they agree. Each result is stored only if it is sound.",
    oneButton("Fit and refine", "fit")],
  search: ["A first search", "This flies a search of a virtual field with all that you have calibrated.", oneButton("Go to the search", "launch", () => ({ stage: "search" }))],
};
const GRADES = { good: "done", usable: "done, see the note", poor: "not good", begun: "begun" };
const isDone = (name) => ["good", "usable"].includes(state.guide.steps[name]?.grade);
const shownSteps = { session: null, parts: {} };

function buildSteps() {
  shownSteps.session = state.launch.session;
  const names = Object.keys(STEPS);
  const opened = state.guide.steps.search?.run && isDone("fit") ? "search" : names.find((name) => !isDone(name));
  $("steps").replaceChildren(...Object.entries(STEPS).map(([name, [title, text, controls, rehearsed]], k) => {
    const { nodes, update } = controls();
    const [badge, outcome] = [make("span"), make("div", { role: "status" })];
    const box = make("details", { className: "step", id: `step-${name}`, name: "step", open: name === opened },
      element("summary", `${k + 1}. ${title}`, badge), element("p", text));
    if (rehearsed && state.launch.simulated) box.append(make("p", { className: "note" }, `In this rehearsal: ${rehearsed}`));
    box.append(outcome, ...nodes);
    shownSteps.parts[name] = { badge, outcome, update, next: names[k + 1], shown: "" };
    return box;
  }));
}

function jobNodes(question) {
  const cancel = make("button", { className: "plain", onclick: () => link.ask("cancel") }, "Cancel");
  if (!question) return [row("Working…", cancel)];
  const choices = question.choices.map((choice) => make("button", { onclick: (event) => event.detail > 1 || link.ask("answer", { number: question.number, choice }) }, choice));
  const seen = state.launch.simulated && question.name.startsWith("way") ? [make("p", { className: "note" }, byEye.text)] : [];
  return [make("div", { className: "question" }, ...seen, element("p", question.text), row(...choices, cancel))];
}

// In a rehearsal, how the simulated vehicle has moved since it was last at rest before a pulse.
const byEye = { from: null, text: "" };
link.on("now guide", () => {
  const { pose } = state.now.vehicles[0];
  if (state.guide.question?.name.startsWith("ready")) byEye.from = pose;
  if (!pose || !byEye.from) return;
  const [, dx, dy, dz, turn] = pose.map((value, k) => value - byEye.from[k]);
  const ahead = dx * Math.cos(byEye.from[4]) + dy * Math.sin(byEye.from[4]);
  const degrees = (Math.atan2(Math.sin(turn), Math.cos(turn)) * 180) / Math.PI;
  const way = (amount, unit, ...words) => `${Math.abs(amount).toFixed(0)}${unit} ${words[Number(amount < 0)]}`;
  byEye.text = `You saw it go ${way(100 * ahead, " cm", "forwards", "backwards")} and ${way(100 * dz, " cm", "up", "down")}, `
    + `and turn ${way(degrees, "°", "anticlockwise", "clockwise")}.`;
});

function resultNodes(name, { text, grade, warnings = [], picture, run }) {
  const nodes = [make("p", { className: grade === "poor" ? "failure" : "advice" }, sentence(text))];
  nodes.push(...warnings.map((warning) => make("p", { className: "warning" }, warning)));
  if (run) nodes.push(element("p", "", make("a", { href: fileAddress(`${run}/report.html`), target: "_blank" }, "Open its report")));
  const { next } = shownSteps.parts[name];
  if (next && isDone(name)) nodes.push(row(make("button", { onclick: () => ($(`step-${next}`).open = true) }, "Next step")));
  if (picture) nodes.push(make("img", { src: fileAddress(picture), alt: `The result of: ${STEPS[name][0]}` }));
  return nodes;
}

link.on("launch", () => ($("guide").hidden = state.launch.stage !== "bench"));
link.on("guide launch", () => {
  const { file, steps, step: busy, question, failed } = state.guide;
  if (shownSteps.session !== state.launch.session) buildSteps();
  say($("guide-file"), `Each step is saved at once, in ${file}. You can stop, and go on another day.`);
  for (const [name, part] of Object.entries(shownSteps.parts)) {
    const [result, failure] = [steps[name], !busy && failed?.step === name && failed.text];
    const shown = JSON.stringify([result, failure, busy === name && [question]]);
    part.update?.();
    if (shown === part.shown) continue;
    part.shown = shown;
    Object.assign(part.badge, { className: `badge ${result?.grade}`, hidden: !result, textContent: GRADES[result?.grade] });
    if (failure || (busy === name && question)) $(`step-${name}`).open = true;
    if (busy === name) part.outcome.replaceChildren(...jobNodes(question));
    else if (failure) part.outcome.replaceChildren(make("p", { className: "failure" }, sentence(failure)));
    else part.outcome.replaceChildren(...(result ? resultNodes(name, result) : []));
  }
  for (const button of $("guide").querySelectorAll("[data-begins], #finish")) button.disabled = Boolean(busy);
});
$("finish").onclick = () => link.ask("launch", { stage: "" });
