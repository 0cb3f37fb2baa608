// The reader's place, choices, filters and sort orders, kept in the address: "#ranking&metric=dice".
// They stand after the "#", so that no server is told them.
const onChange = [];
const refresh = () => Promise.all(onChange.map((update) => update()));

const address = {
  place: "",
  settings: new URLSearchParams(),

  read() {
    const fragment = location.hash.slice(1);
    this.place = fragment.match(/^[^&=]*(?=&|$)/)?.[0] ?? "";
    this.settings = new URLSearchParams(fragment.slice(this.place.length));
  },

  get(name) {
    return this.settings.get(name);
  },

  // Each change is a step for Back, unless it only amends the last one, as typing does.
  set(name, value, { amend = false } = {}) {
    if (value === null) this.settings.delete(name);
    else this.settings.set(name, value);
    this.write(amend);
  },

  write(amend) {
    if (location.protocol === "about:") return; // a notebook's frame has no address
    const fragment = [this.place, String(this.settings)].filter(Boolean).join("&");
    history[amend ? "replaceState" : "pushState"](null, "", `#${fragment}`);
    // The local page shows the report in a frame, and repeats this in its own address.
    if (parent !== window && location.protocol === "http:") parent.postMessage({ fragment }, location.origin);
  },
};

address.read();
addEventListener("popstate", () => {
  address.read();
  address.write(true);
  refresh();
});
// After Back, a browser may put back what the fields once held, whatever the address says.
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
