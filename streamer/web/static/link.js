// The WebSocket that brings a page's regions. The server sends something twice a second, so
// silence means that the link is dead even when the browser has not noticed.

const DEAD_MS = 4000;
const RETRY_MS = 1000;

export class Link {
  state = "connecting";
  #address;
  #socket;
  #heardAt = Date.now(); // the wall clock, which goes on while a phone sleeps
  #triedAt = 0;

  constructor(address, onRegions, onTick, onClose) {
    this.onRegions = onRegions;
    this.onTick = onTick;
    this.onClose = onClose;
    setInterval(() => this.#check(), 250);
    document.addEventListener("visibilitychange", () => this.#check());
    this.open(address);
  }

  // The address of what is on show, which after a failed Back is not the browser's.
  open(address = this.#address) {
    this.#address = address;
    if (this.#socket) {
      this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#triedAt = Date.now();
    this.#socket = new WebSocket(location.origin.replace("http", "ws") + address);
    this.#socket.onmessage = ({ data }) => {
      this.onRegions(JSON.parse(data));
      this.#heardAt = Date.now();
      this.state = "live";
      this.onTick();
    };
    this.#socket.onclose = () => {
      this.state = "lost";
      this.onTick();
      this.onClose();
    };
  }

  #check() {
    const since = (moment) => Math.abs(Date.now() - moment);
    if (since(this.#heardAt) > DEAD_MS) this.state = "lost";
    const patience = this.#socket.readyState === WebSocket.CLOSED ? RETRY_MS : DEAD_MS;
    if (this.state === "lost" && since(this.#triedAt) > patience) this.open();
    this.onTick();
  }
}
