// The heading with its buttons, and the panels of text: trouble, readings, events and gains.
const PHASES = {
  starting: "starting",
  silent: "the planner is silent",
  waiting: "waiting",
  identifying: "telling the hulls apart",
  manual: "driven by hand",
  emergency: "emergency stop",
};
const OFFERED = {
  waiting: ["start", "manual", "stop"],
  identifying: ["pause", "stop"],
  running: ["pause", "manual", "stop"],
  paused: ["resume", "manual", "stop"],
  manual: ["pause", "resume", "stop"],
  emergency: ["reset", "stop"],
};
const isFlown = () => ["search", "drive"].includes(state.launch?.stage);

function advice({ phase, reason, started }) {
  const { stage } = state.launch;
  if (!isFlown()) return stage === "replay" && reason ? sentence(reason) : "";
  if (phase === "emergency") return "The motors are off, and the vehicles drift. When it is safe, release the stop and then resume.";
  if (phase === "starting") return "The planner is starting. The first time, it compiles for a while.";
  if (phase === "silent") return "The planner has stopped answering, and no motor runs without it.";
  if (phase === "waiting" && !started && reason.startsWith("ready")) {
    const what = stage === "drive" ? "the pattern, which takes a few minutes" : "the search";
    return `All is ready. Press Start to fly ${what}.`;
  }
  return reason && sentence(reason);
}

function drawHeading() {
  const { now, launch } = state;
  const bench = launch.stage === "bench";
  const phase = bench ? (state.guide?.latched ? "emergency" : "set-up") : now.phase;
  const lost = !link.isUp && !launch.ended;
  say($("where"), `${launch.simulated && launch.stage !== "replay" ? "simulator" : ""} ${launch.name}`);
  say($("phase"), lost ? "no connection" : (PHASES[phase] ?? phase));
  $("phase").className = `badge ${lost ? "lost" : phase}`;
  say($("count"), now.step || now.steps ? `sample ${now.step}${now.steps ? ` of ${now.steps}` : ""}` : "");
  document.body.classList.toggle("bench", bench);
  $("emergency").hidden = launch.stage === "replay";
  $("emergency").disabled = Boolean(launch.ended);
  $("services").hidden = launch.stage === "replay" || launch.ended;
  for (const button of $("services").children) {
    const { service } = button.dataset;
    button.hidden = !OFFERED[phase]?.includes(service) || (bench && service === "stop");
    button.disabled = !link.isUp;
    if (service === "resume") say(button, now.phase === "manual" ? "Search by itself" : "Resume");
  }
  const text = advice(now);
  say($("advice"), text);
  $("advice").hidden = !text;
  say($("trouble-title"), now.phase === "waiting" ? "Missing before the start" : "Trouble");
}

link.on("now launch link", drawHeading);
link.on("now launch guide", drawHeading);

for (const button of $("services").children) {
  button.onclick = (event) => {
    if (event.detail > 1) return; // the second half of a double click, on what has taken the button's place
    link.ask(button.dataset.service);
    if (button.dataset.service === "manual" && state.now.phase === "waiting") notify("After Start, you will drive by hand.");
  };
}

link.on("trouble", () => {
  $("trouble").hidden = !state.trouble.length;
  const items = state.trouble.map(({ text, cure }) =>
    make("li", { className: "warning" }, text, make("span", { className: "note" }, cure)));
  $("troubles").replaceChildren(...items);
});

link.on("events", () => {
  const { events } = state;
  $("events").hidden = !events.length;
  $("event-list").replaceChildren(...events.map(({ text, times, warning }) =>
    make("li", { className: warning ? "warning" : "note" }, text + (times > 1 ? ` (${times} times)` : ""))));
  const seen = $("events").dataset.newest;
  $("events").dataset.newest = events[0]?.number ?? 0;
  const fresh = events.filter(({ number, warning, text }) => number > seen && (warning || text.includes("refused")));
  if (fresh.length) notify(fresh[0].text);
});

const READINGS_S = 0.4;
const percent = (counts) => (Number.isFinite(counts) ? `${figure(Math.round(counts / 2.55), [0, 100])}%` : null);
const READINGS = {
  Height: ({ height }) => height !== null && `${height.toFixed(2).replace("-", "−")} m`,
  Thrust: ({ motors }) => percent(motors[0]),
  Vertical: ({ motors }) => percent(motors[1]),
  Probe: ({ probe }) => probe !== null && `${figure(probe, state.belief?.maps.belief?.limits)} ${state.scene.unit}`,
  "Tether turns": ({ turns }) => turns?.toFixed(1).replace("-", "−"),
  Link: ({ link: level }) => ["good", "noisy", "down"][level],
};

link.on("scene launch", () => {
  const { fleet } = state.scene;
  const names = Object.keys(READINGS).slice(0, state.launch.stage === "bench" ? 3 : undefined);
  $("vehicles").hidden = $("tank").hidden;
  $("readings").replaceChildren(...fleet.map((vehicle) =>
    make("dl", { className: "vehicle" }, make("div", { className: "key" }, vehicleKey(vehicle)),
      ...names.map((name) => element("div", "", element("dt", name), element("dd", "–"))))));
  for (const name of ["driven", "tuned"]) {
    offer($(name), fleet.map((vehicle) => vehicle.name));
    $(`${name}-choice`).hidden = fleet.length < 2;
  }
});

link.on("now scene launch", () => {
  // Figures that change faster cannot be read, and cost the browser more than all its drawing.
  const moment = `${state.now.phase} ${Math.floor(state.time / READINGS_S)}`;
  if ($("readings").firstChild.moment === moment) return;
  $("readings").firstChild.moment = moment;
  state.now.vehicles.forEach((vehicle, k) => {
    for (const cell of $("readings").children[k].querySelectorAll("dd")) {
      const name = cell.previousSibling.textContent;
      say(cell, READINGS[name](vehicle) || "–");
      if (name === "Link") cell.classList.toggle("bad", vehicle.link > 0);
    }
  });
});

function showGains() {
  const vehicle = $("tuned").selectedIndex;
  const values = state.gains[vehicle] ?? {};
  $("gains").hidden = !isFlown() || !Object.keys(values).length;
  if (!$("gain-list").children.length) {
    $("gain-list").append(...Object.entries(state.scene.gains).map(([name, { meaning, unit }]) => {
      const input = make("input", { inputMode: "decimal", name }); // in a number field, the arrow keys would change it
      input.onchange = () => {
        const value = Number(input.value.trim() || NaN);
        input.blur();
        if (Number.isFinite(value)) return link.ask("set_gain", { vehicle: $("tuned").selectedIndex, name, value });
        notify(`${name} should be a number such as 0.25, not “${input.value}”.`);
        showGains();
      };
      const small = element("small", meaning.replaceAll("`", "") + (unit && ` (${unit})`));
      return element("label", "", input, element("span", name, small));
    }));
  }
  for (const input of $("gain-list").querySelectorAll("input")) input.value = values[input.name] ?? "";
}

link.on("gains scene", showGains);
$("tuned").onchange = showGains;
