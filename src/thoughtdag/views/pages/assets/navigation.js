// One element serves every page, so the focus stays on it from one trace to the next.

const cameFrom = () => Object.fromEntries(new URLSearchParams(address().back));

class Navigation {
  #near = {};
  #here;
  steps = {};

  constructor() {
    const step = (by) => (event) => this.#near[by] && follows(() => this.#near[by])(event);
    const back = follows(listAddress, () => ({ scroll: history.state?.list?.scroll, from: this.#here }));
    this.all = html("a", { class: "button", click: back });
    for (const by of [-1, 1]) this.steps[by] = html("a", { class: "button", tabindex: 0, role: "link", click: step(by) }, by < 0 ? "‹" : "›");
    this.problem = html("a", { class: "button", click: follows(cameFrom) }, "Back to the problem");
    this.element = html("nav", { class: "group" }, this.problem, this.all, this.steps[-1], this.steps[1]);
  }

  point(listing, entry) {
    const at = listing.listed.indexOf(entry);
    this.#here = entry && fragment(entry.address);
    this.problem.hidden = !address().back;
    this.problem.href = fragment(cameFrom());
    this.all.textContent = `All ${listing.noun}s`;
    this.all.href = fragment(listAddress());
    for (const [by, name] of [[-1, "Previous"], [1, "Next"]]) {
      const other = at >= 0 && listing.listed[at + by];
      this.#near[by] = other && { ...listAddress(), ...other.address };
      const label = `${name} ${listing.noun}`;
      filled(this.steps[by], { "aria-label": label, title: label, "aria-disabled": String(!other) }, []);
      if (other) this.steps[by].href = fragment(this.#near[by]);
      else this.steps[by].removeAttribute("href");
    }
  }
}
