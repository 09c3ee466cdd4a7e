// What every page does with a script. Each also works without it.

/** @returns {NodeListOf<HTMLFormElement>} the forms that do something */
const postedForms = () => document.querySelectorAll("form[method=post]");

// The server ignores a form that is sent again. This shows that it is on its way.
for (const form of postedForms()) {
  form.addEventListener("submit", (event) => {
    if (form.ariaBusy === "true") {
      event.preventDefault();
    }
    form.ariaBusy = "true";
  });
}

// The Back button can bring a page back just as it was left.
window.addEventListener("pageshow", () => {
  for (const form of postedForms()) {
    form.ariaBusy = null;
  }
});

// On a phone the navigation scrolls sideways.
for (const current of document.querySelectorAll(".top [aria-current], .tabs [aria-current]")) {
  const row = current.parentElement;
  if (row) {
    row.scrollLeft += current.getBoundingClientRect().left - row.clientWidth / 3;
  }
}
