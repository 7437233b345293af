// What single pages need beyond forms and refreshing.

import "./forms.js";
import "./live.js";
import { post } from "./requests.js";

const one = (selector) => document.querySelector(selector);
const CLOCKS_DIFFER_S = 120;

// An instrument that has lost the time takes it from the first phone. One that has a time only offers to.
const { clock, now } = one("main").dataset;
if (clock === "guess") one("#clock").requestSubmit();
else if (clock && clock !== "simulated" && !location.pathname.startsWith("/tests")) one("#clock").hidden = Math.abs(now - Date.now() / 1000) < CLOCKS_DIFFER_S;

one("[data-print]")?.addEventListener("click", () => print());

one("[data-keys]") &&
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input, dialog *") || (event.key === "Enter" && event.target.matches("a, button"));
    if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    one(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
  });

one("#add-seed") &&
  document.addEventListener("click", (event) => {
    const picture = event.target.closest("svg.dish");
    if (!picture || !one("#adding").checked) return;
    event.preventDefault();
    const place = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
    const { frame, x_px, y_px } = one("#add-seed").elements;
    [frame.value, x_px.value, y_px.value] = [picture.dataset.frame, place.x, place.y];
    one("#add-seed").requestSubmit();
  });

function offerClasses() {
  const classes = JSON.parse(one("#lot-model").selectedOptions[0].dataset.classes).filter((name) => name !== "other");
  one("#limits").hidden = !classes.length;
  for (const select of document.querySelectorAll("#limits [name$=_class]")) {
    const impurities = classes.length === 1 && select.dataset.more;
    select.replaceChildren(...(impurities ? JSON.parse(impurities) : classes).map((name) => new Option(name)));
  }
}

if (one("#lot-model")) {
  one("#lot-model").addEventListener("change", offerClasses);
  offerClasses();
}

async function forecast() {
  const { form } = one("[name=days]");
  const asked = new URLSearchParams(["dishes", "interval", "days"].map((name) => [name, form.elements[name].value]));
  const answer = await post(`${form.getAttribute("action")}/forecast`, asked);
  one("#forecast").textContent = answer.say ?? answer.error;
}

if (one("#forecast")) {
  one("#forecast").closest("form").addEventListener("change", forecast);
  forecast();
}

document.documentElement.dataset.ready = "";
