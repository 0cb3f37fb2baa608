// Sends a form without leaving the page, and puts in those parts of the answer that have changed.
// Each form also works as plain HTML.
const form = document.querySelector("form");
const busy = form.querySelector(".busy");
const liveParts = (page) => [...page.querySelectorAll("[data-live]")];
const served = new Map(liveParts(document).map((part) => [part.id, part.innerHTML]));
let queue = Promise.resolve(), waiting = 0, edits = 0, pressed = Promise.resolve();

// A part that is replaced under the pointer would lose its click.
addEventListener("pointerdown", ({ target }) => {
  if (target.closest("select")) return;
  pressed = new Promise((resolve) => {
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => setTimeout(resolve), { once: true });
  });
});
form.addEventListener("input", () => { edits += 1; });

function replaceParts(page) {
  const focused = document.activeElement, { top } = focused.getBoundingClientRect();
  const namesakes = () => [...form.elements].filter(({ name, type }) => name === focused.name && type === focused.type);
  const place = namesakes().indexOf(focused), caret = [focused.selectionStart, focused.selectionEnd];
  const open = [...document.querySelectorAll("details[open][id]")].map(({ id }) => id);
  for (const part of liveParts(page)) {
    if (served.get(part.id) === part.innerHTML) continue;
    served.set(part.id, part.innerHTML);
    document.getElementById(part.id)?.replaceChildren(...part.childNodes);
  }
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  const again = focused.isConnected ? focused : namesakes()[place];
  if (!again || place < 0) return;
  again.focus({ preventScroll: true });
  if (again.type === "text") again.setSelectionRange(...caret);
  scrollBy(0, again.getBoundingClientRect().top - top);
}

async function exchange(body) {
  const before = edits;
  const response = await fetch(form.getAttribute("action"), { method: "POST", body: body() });
  if (response.status === 204) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  await pressed;
  if (!response.ok) {
    document.getElementById("notice").replaceChildren(page.querySelector("[role=alert]") ?? page.body.textContent);
    served.delete("notice");
    return scrollTo(0, 0);
  }
  // What was typed meanwhile must not be overwritten.
  if (edits !== before && form.enctype !== "multipart/form-data") return exchange(() => fields());
  form.setAttribute("action", page.querySelector("form").getAttribute("action"));
  history.replaceState(null, "", response.url);
  replaceParts(page);
}

export function fields(button) {
  const all = new URLSearchParams([...new FormData(form)].filter(([, value]) => typeof value === "string"));
  if (button) all.append(button.name, button.value);
  return all;
}

// One at a time. `body` is called when its turn comes, so that it sends the form as it is then.
export function send(body, doing = "") {
  waiting += 1;
  form.ariaBusy = "true";
  busy.textContent = doing;
  queue = queue.then(() => exchange(body)).then(() => "", () => "evenhand does not answer. Is it still running?").then((failure) => {
    waiting -= 1;
    if (!waiting || failure) busy.textContent = failure;
    if (!waiting) form.ariaBusy = "false";
  });
  return queue;
}

form.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (button && "stay" in button.dataset) {
    event.preventDefault();
    send(() => fields(button), "Reading…");
  } else if (waiting) {
    event.preventDefault();
    queue.then(() => form.requestSubmit(button.isConnected ? button : null));
  }
});

// A page that the browser kept for Back may be behind what the study now holds.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
