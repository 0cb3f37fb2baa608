// The contents, and links within the page, which keep the reader's choices in the address.
const contents = document.querySelector("nav details");
const links = [...contents.querySelectorAll("a")];
const wide = matchMedia("screen and (min-width: 1200px)");
const placeOf = (link) => link.getAttribute("href").slice(1);
const foldContents = () => { contents.open = wide.matches; };

function goToPlace() {
  const target = document.getElementById(address.place);
  if (!target) return;
  // Not scrollIntoView, which would also move a notebook around this page.
  scrollBy(0, target.getBoundingClientRect().top - (wide.matches ? 16 : 56));
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function markPlace() {
  const here = links.findLast((link) => document.getElementById(placeOf(link)).getBoundingClientRect().top < 120) ?? links[0];
  // A heading's section is marked with it.
  links.forEach((link) => link.setAttribute("aria-current", link.parentElement.contains(here)));
  contents.querySelector("summary span").textContent = here.textContent;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link || !contents.contains(event.target)) foldContents();
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  address.place = placeOf(link);
  address.write();
  goToPlace();
});
addEventListener("keydown", ({ key }) => key === "Escape" && foldContents());
addEventListener("scroll", markPlace, { passive: true });
wide.addEventListener("change", foldContents);
foldContents();
markPlace();
