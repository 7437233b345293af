// Forms are sent from here, so that a refusal loses nothing that was typed.

import { refresh, toast } from "./page.js";
import { newToken, post, who } from "./requests.js";

const unanswered = new Map();
const nameButton = document.querySelector("#who");

function showName() {
  if (nameButton && who.get()) nameButton.textContent = who.get();
  for (const input of document.querySelectorAll("[name=who]")) input.value = who.get();
}

async function askName() {
  const dialog = document.querySelector("#ask-who");
  const input = dialog.querySelector("input");
  input.value = who.get();
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  if (input.value.trim()) who.set(input.value);
  showName();
}

function complain(form, { error, field }) {
  const input = field && form.querySelector(`[name="${CSS.escape(field)}"]:not([type=hidden])`);
  if (!form.querySelector("input:not([type=hidden], .unseen), p")) return toast(error, true);
  const problem = Object.assign(document.createElement("p"), { className: "banner bad problem", role: "alert" });
  problem.textContent = error;
  (form.querySelector(".large")?.parentElement ?? form).append(problem);
  problem.scrollIntoView({ block: "nearest" });
  input?.focus();
}

async function send(form, submitter) {
  const body = new FormData(form, submitter);
  if (body.get("who")) who.set(body.get("who"));
  if (!("anyone" in form.dataset) && !who.get()) await askName();
  for (const input of form.querySelectorAll("[type=datetime-local]")) {
    body.set(input.name, input.value && new Date(input.value).getTime() / 1000);
  }
  for (const input of form.querySelectorAll("[type=file]")) if (!input.files.length) body.delete(input.name);
  const address = form.getAttribute("action");
  const request = JSON.stringify([address, ...[...body.values()].map((value) => value.name ?? value)]);
  if (!unanswered.has(request)) unanswered.set(request, newToken());
  const answer = await post(address, body, unanswered.get(request));
  if (!answer.lost) unanswered.delete(request);
  return answer;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  form.querySelector(".problem")?.remove();
  form.ariaBusy = "true";
  const answer = await send(form, event.submitter);
  if (answer.go) {
    sessionStorage.setItem("say", answer.say ?? "");
    return location.assign(answer.go);
  }
  form.ariaBusy = "false";
  if ("atOnce" in form.dataset || ("reset" in form.dataset && !answer.error)) form.reset();
  if (answer.error) return complain(form, answer);
  if (form.id === "clock") form.hidden = true;
  if (form.closest("[data-live]")) document.activeElement.blur();
  toast(answer.say);
  await refresh();
});

document.addEventListener("change", ({ target }) => {
  if (target.form && "atOnce" in target.form.dataset && target.value) target.form.requestSubmit();
});

// A barcode scanner ends with Enter, which must not start a test from a half-filled form.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[data-scanner] input")) {
    event.preventDefault();
    const inputs = [...event.target.form.querySelectorAll("input")];
    inputs[inputs.indexOf(event.target) + 1]?.focus();
  }
});

addEventListener("pageshow", (event) => event.persisted && location.reload());
nameButton?.addEventListener("click", askName);
showName();
