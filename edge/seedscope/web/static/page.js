// Keeping the page current, and its messages.

const toastBox = document.querySelector("#toast");
const shown = new Map();
let toastTimer;
let refreshes = 0;

export function toast(text, bad = false) {
  Object.assign(toastBox, { textContent: text, hidden: !text, className: bad ? "bad" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toastBox.hidden = true), 3000 + 50 * text.length);
}

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

// A part that someone is typing in, or pressing, waits for the next turn.
function inUse(part) {
  const typed = [...part.querySelectorAll("input:not([type=file])")].some((input) => input.value !== input.defaultValue);
  return typed || part.querySelector(":active, input:focus:not([type=file]), [aria-busy=true]");
}

export async function refresh() {
  const turn = ++refreshes;
  const response = await fetch(location.href);
  if (response.redirected) return location.assign(response.url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== refreshes) return;
  let whole = true;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const old = document.getElementById(fresh.id);
    if (!old || shown.get(fresh.id) === fresh.innerHTML) continue;
    if (inUse(old)) {
      whole = false;
      continue;
    }
    shown.set(fresh.id, fresh.innerHTML);
    showLocalTimes(fresh);
    old.querySelectorAll("details").forEach((one, index) => fresh.querySelectorAll("details")[index]?.toggleAttribute("open", one.open));
    old.replaceWith(fresh);
  }
  if (whole) document.querySelector("main").dataset.pulse = page.querySelector("main").dataset.pulse;
}

async function poll() {
  const offline = document.querySelector("#offline");
  try {
    if (!document.hidden) {
      const pulse = await (await fetch("/pulse", { signal: AbortSignal.timeout(8000) })).text();
      if (pulse !== document.querySelector("main").dataset.pulse) await refresh();
      offline.hidden = true;
    }
  } catch {
    offline.hidden = false;
  }
  setTimeout(poll, document.querySelector(".working") ? 700 : 2000);
}

for (const part of document.querySelectorAll("[data-live]")) shown.set(part.id, part.innerHTML);
showLocalTimes(document);
toast(sessionStorage.getItem("say") ?? "");
sessionStorage.removeItem("say");
if (document.querySelector("main[data-pulse]")) setTimeout(poll, 700);
