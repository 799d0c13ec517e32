// What is shown is in the address, and how far it is scrolled is in the history, so both outlive a reload.

const LIST_KEYS = ["pair", "list", "system", "show", "q", "sort"];

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const listAddress = () => Object.fromEntries(Object.entries(address()).filter(([key]) => LIST_KEYS.includes(key)));

function fragment(parts) {
  const used = Object.entries(parts).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(used)}`.replaceAll("%2F", "/");
}

// In a notebook's frame, a bare fragment would lead to the notebook.
const whole = (parts) => location.href.split("#")[0] + fragment(parts);

function rewrite(state, url) {
  try {
    history.replaceState(state, "", url);
  } catch {
    // Safari refuses more than a few a second, and the next one makes up for it.
  }
}

const amend = (changes) => rewrite(history.state, whole({ ...address(), ...changes }));
const remember = (changes) => rewrite({ ...history.state, ...changes });

function go(parts, state = {}) {
  dispatchEvent(new Event("leaving"));
  history.pushState({ list: history.state?.list, ...state }, "", whole(parts));
  dispatchEvent(new Event("arrived"));
}

function follows(parts, state) {
  return (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(parts(), state?.());
  };
}

const link = (label, parts, attributes = {}) => html("a", { href: fragment(parts), click: follows(() => parts), ...attributes }, label);
