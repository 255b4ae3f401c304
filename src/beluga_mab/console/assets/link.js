// The page's connection to the console node. console/visitor.py describes the messages.
const $ = (id) => document.getElementById(id);
const TOKEN = `token=${encodeURIComponent(new URLSearchParams(location.search).get("token"))}`;
const SILENT_MS = 700;

// The latest of each section that the node sends.
const state = {};

function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Rewriting a node with the text that it has would still make the browser lay the page out again.
function say(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

const link = {
  isUp: false,
  socket: null,
  watchers: [],
  count: 0,
  connections: 0,

  // Call `draw` whenever one of these sections changes. "link" stands for the connection itself.
  on(names, draw) {
    this.watchers.push([names.split(" "), draw]);
  },

  tell(changed) {
    for (const [names, draw] of this.watchers) {
      if (names.some((name) => changed.includes(name)) && names.every((name) => name === "link" || state[name])) draw();
    }
  },

  // Ask for something. Unless it is granted, the reason is shown.
  ask(name, values = {}) {
    if (this.socket?.readyState !== WebSocket.OPEN) return notify("Nothing was sent: there is no connection."), false;
    this.socket.send(JSON.stringify({ do: name, with: values, id: ++this.count, seen: state.time }));
    return true;
  },

  connect() {
    const socket = (this.socket = new WebSocket(`ws://${location.host}/socket?${TOKEN}`));
    socket.onopen = () => this.connections++;
    socket.onmessage = ({ data }) => {
      const news = JSON.parse(data);
      if (news.reply) return this.replied(news.reply);
      socket.send(JSON.stringify({ seen: news.time }));
      if (news.launch && news.launch.session !== state.launch?.session) for (const name in state) delete state[name];
      Object.assign(state, news);
      const changed = Object.keys(news).concat(this.isUp ? [] : ["link"]);
      this.isUp = true;
      clearTimeout(this.watchdog);
      this.watchdog = setTimeout(() => this.lose(), SILENT_MS);
      this.tell(changed);
    };
    socket.onclose = () => {
      this.lose();
      if (!state.launch?.ended || state.launch.goesOn) setTimeout(() => this.connect(), 400);
    };
  },

  replied({ granted, text }) {
    notify(granted ? "" : sentence(text));
    if (!granted) this.tell(["gains"]);
  },

  lose() {
    this.isUp = false;
    this.tell(["link"]);
  },
};

const sentence = (text) => text.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1)).replace(/\.?$/, ".");

function notify(text) {
  say($("notice"), text);
  $("notice").hidden = !text;
  clearTimeout(notify.timer);
  notify.timer = setTimeout(() => ($("notice").hidden = true), 8000);
}

link.on("link", () => {
  const { ended, goesOn, report, stage } = state.launch ?? {};
  let text = "The connection is lost, so this page can neither show nor stop anything. What you drove from it has stopped, "
    + "but a search flies on: the space bar in its terminal stops it.";
  if (ended) text = `The ${stage === "bench" ? "set-up" : stage} has ended. ${report ? `Its report is ${report}` : ""}`;
  if (ended && goesOn) text = "The motors are off. Unless you have ended the command, its next step appears here in a few seconds.";
  say($("connection"), text);
  $("connection").hidden = link.isUp;
  for (const node of [$("connection"), document.body]) node.classList.toggle("lost", !link.isUp && !ended);
});

link.connect();
