// History and scroll position. The page is rendered asynchronously, so the browser cannot restore
// a position itself. The URL names the section in view, and `history.state` its exact offset.

const ANCHOR_SELECTOR = "header, section, #reader";
const SAVE_DELAY_MS = 350; // Safari allows 100 calls of replaceState in 30 s

let isRendering = true;
let restoredScrollY = null;
let saveTimer;

const isInViewport = (element) => {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
};

// The section of the control in use if that is on screen, else the one at the reading position.
function findAnchor(control = document.activeElement) {
  const anchor = control.closest(ANCHOR_SELECTOR);
  if (anchor && anchor !== control && isInViewport(control)) return anchor;
  const anchors = [...document.querySelectorAll(ANCHOR_SELECTOR)];
  return anchors.findLast((other) => other.getBoundingClientRect().top < innerHeight / 2 && (scrollY > 0 || other === anchors[0]));
}

function writeHistory(method, anchor, changes = {}) {
  clearTimeout(saveTimer);
  const state = { offset: anchor.getBoundingClientRect().top };
  history[method](state, "", buildFragment({ ...changes, section: anchor.id }));
}

const savePosition = () => writeHistory("replaceState", findAnchor());

function restorePosition() {
  const anchor = getElement(readParameters().get("section"));
  if (anchor && history.state) {
    scrollBy(0, anchor.getBoundingClientRect().top - history.state.offset);
  } else if (anchor) {
    anchor.focus({ preventScroll: true });
    anchor.scrollIntoView();
  }
  restoredScrollY = scrollY;
}

let renderCount = 0;

async function refreshPage() {
  const renderId = ++renderCount;
  clearTimeout(saveTimer);
  isRendering = true;
  document.body.setAttribute("aria-busy", true);
  const content = await loadContent(readView());
  if (renderId !== renderCount) return; // a later call renders the later URL
  renderPage(content);
  restorePosition();
  isRendering = false;
  document.body.setAttribute("aria-busy", false);
}

// Adds a history entry with `changes` to the URL's parameters, and keeps `control` where it is.
function navigate(changes, control) {
  const anchor = findAnchor(control);
  writeHistory("replaceState", anchor);
  writeHistory("pushState", anchor, changes);
  refreshPage();
}

function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  savePosition();
  history.pushState(null, "", link.hash);
  refreshPage();
}

function trackScroll() {
  if (isRendering || scrollY === restoredScrollY) return;
  restoredScrollY = null;
  clearTimeout(saveTimer);
  if (findAnchor().id === readParameters().get("section")) saveTimer = setTimeout(savePosition, SAVE_DELAY_MS);
  else savePosition();
}

function startNavigation() {
  history.scrollRestoration = "manual";
  addEventListener("popstate", refreshPage);
  addEventListener("scroll", trackScroll);
  addEventListener("beforeunload", () => isRendering || savePosition());
  document.addEventListener("click", followLink);
  // Phones also report a resize when their address bar slides away.
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) refreshPage();
    width = innerWidth;
  });
  refreshPage();
}
