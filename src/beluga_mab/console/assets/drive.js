// The emergency stop, and driving by keys, buttons, a gamepad or a click on the tank.
const REPEAT_MS = 100;
const DEAD_ZONE = 0.15;
const GAMEPAD = { stop: 1, shoulders: [4, 5], turn: 0, forward: 1, up: 3 };

const held = new Set();
const driver = { vehicle: null, stopHeld: false };
const isManual = () => link.isUp && isFlown() && state.now?.phase === "manual";

function emergencyStop() {
  held.clear();
  if (state.launch?.stage !== "replay") link.ask("emergency_stop");
}

function readGamepads() {
  const pads = [...(navigator.getGamepads?.() ?? [])].filter((pad) => pad?.mapping === "standard");
  const stop = pads.some((pad) => pad.buttons[GAMEPAD.stop].pressed);
  if (stop && !driver.stopHeld) emergencyStop();
  driver.stopHeld = stop;
  const pad = pads.find(({ buttons }) => GAMEPAD.shoulders.some((number) => buttons[number].pressed));
  const stick = (name) => (Math.abs(pad.axes[GAMEPAD[name]]) > DEAD_ZONE ? -pad.axes[GAMEPAD[name]] : 0);
  return pad && document.hasFocus() ? { forward: stick("forward"), turn: stick("turn"), up: stick("up") } : null;
}

function readKeys() {
  const [left, ahead, right, rise, back, dive] = [...$("pad").children].map((button) => {
    const down = button.dataset.keys.split(" ").some((key) => held.has(key)) || held.has(button);
    button.classList.toggle("held", down);
    return Number(down);
  });
  return held.size ? { forward: ahead - back, turn: left - right, up: rise - dive } : null;
}

// Repeats what is held, since the controller forgets it, and sends one zero when it is let go.
function drive() {
  if (!isManual()) held.clear();
  const [keys, sticks] = [readKeys(), readGamepads()];
  const wish = isManual() && (keys ?? sticks);
  const vehicle = wish ? $("driven").selectedIndex : null;
  if (driver.vehicle !== null && driver.vehicle !== vehicle && link.isUp) {
    link.ask("drive", { vehicle: driver.vehicle, forward: 0, turn: 0, up: 0 });
  }
  driver.vehicle = vehicle;
  if (wish) link.ask("drive", { vehicle, ...wish });
}

function hold(what, down) {
  if (held.has(what) === down) return;
  held[down ? "add" : "delete"](what);
  drive();
}

// The space bar stops whatever has the focus, and never presses a button.
addEventListener("keydown", (event) => {
  if (event.code === "Space") {
    event.preventDefault();
    if (!event.repeat) emergencyStop();
    return;
  }
  const steers = [...$("pad").children].some((button) => button.dataset.keys.split(" ").includes(event.code));
  if (event.ctrlKey || event.metaKey || event.altKey) held.clear();
  else if (steers && isManual() && !event.target.matches("input")) {
    event.preventDefault();
    if (!event.repeat) hold(event.code, true);
  }
}, true);
addEventListener("keyup", (event) => (event.code === "Space" ? event.preventDefault() : hold(event.code, false)), true);
for (const name of ["blur", "pagehide", "contextmenu"]) addEventListener(name, () => (held.clear(), drive()));

$("emergency").onpointerdown = emergencyStop;
$("emergency").onclick = (event) => event.detail || emergencyStop();
for (const button of $("pad").children) {
  button.onpointerdown = (event) => event.button || hold(button, true);
  button.onpointerup = button.onpointerleave = button.onpointercancel = () => hold(button, false);
}
$("fleet").onclick = (event) => {
  if (!isFlown()) return;
  if (!isManual()) return notify("To send a vehicle somewhere, choose “Drive by hand” first.");
  const [x, y] = Plan.locate(event, state.scene);
  link.ask("go_to", { vehicle: $("driven").selectedIndex, x, y });
};

link.on("now link", () => {
  $("driving").hidden = !(isFlown() && state.now.phase === "manual");
  document.body.classList.toggle("manual", isManual());
});
setInterval(drive, REPEAT_MS);
