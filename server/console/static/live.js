// Keeps the page of a run up to date. While the run goes on, #live has the URL of the next
// version of the page, which the server sends as soon as anything has happened.

const BETWEEN_PAGES = 400;
const LONGEST_RETRY = 10_000;
/** The server answers within 20 s, so a request that takes longer has lost its connection. */
const TIMEOUT = 45_000;

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * @param {Element} element
 * @returns {string} what an element must share with the one that takes its place
 */
const keyOf = (element) => `${element.tagName}#${element.id}`;

/**
 * Makes an element like another, and touches only what differs. So the focus, a selection,
 * what is being typed and how far a box is scrolled all stay.
 * @param {Element} shown
 * @param {Element} wanted
 */
function morph(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) {
      shown.removeAttribute(name);
    }
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) {
      shown.setAttribute(name, value);
    }
  }

  // To move an element would take the focus from it, so those that have to go go first.
  const spare = Map.groupBy(shown.children, keyOf);
  const pairs = Array.from(wanted.childNodes, (child) => ({ child, match: child instanceof Element ? spare.get(keyOf(child))?.shift() : undefined }));
  for (const leftover of [...spare.values()].flat()) {
    leftover.remove();
  }

  let next = shown.firstChild;
  for (const { child, match } of pairs) {
    if (child instanceof Text && next instanceof Text && child.data === next.data) {
      next = next.nextSibling;
      continue;
    }
    next = dropText(next);
    if (match && child instanceof Element) {
      morph(match, child);
    }
    if (match && match === next) {
      next = match.nextSibling;
    } else {
      shown.insertBefore(match ?? child, next);
    }
  }
  dropText(next);
}

/**
 * @param {ChildNode | null} from the first of the text nodes to remove
 * @returns {ChildNode | null} what follows them
 */
function dropText(from) {
  while (from instanceof Text) {
    const text = from;
    from = from.nextSibling;
    text.remove();
  }
  return from;
}

/**
 * @param {HTMLElement} shown
 * @param {HTMLElement} wanted
 */
function update(shown, wanted) {
  // A result moves to another group as more nodes report, and a node to another wave.
  for (const details of shown.querySelectorAll("details")) {
    wanted.ownerDocument.getElementById(details.id)?.toggleAttribute("open", details.open);
  }
  const focused = document.activeElement;
  const holder = focused?.closest("[id]");
  const place = holder && focused ? [holder, ...holder.querySelectorAll("*")].indexOf(focused) : -1;

  morph(shown, wanted);
  document.title = wanted.ownerDocument.title;

  const moved = holder && document.activeElement !== focused ? document.getElementById(holder.id) : null;
  const again = moved && [moved, ...moved.querySelectorAll("*")][place];
  // Only the same thing gets the focus back: Enter must not land on a button that has just appeared.
  if (again instanceof HTMLElement && again.textContent?.split(" ")[0] === focused?.textContent?.split(" ")[0]) {
    again.focus({ preventScroll: true });
  }
}

/** A hidden tab asks for nothing, since a browser has few connections to share among them. */
async function untilVisible() {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

/**
 * @param {string} url
 * @returns {Promise<Document | null>} the page, or null if it is worth asking again
 */
async function load(url) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT) });
    return response.status >= 500 ? null : new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return null;
  }
}

/** @param {HTMLElement} shown */
async function follow(shown) {
  let pause = BETWEEN_PAGES;
  while (shown.dataset.src) {
    await sleep(pause);
    await untilVisible();
    const page = await load(shown.dataset.src);
    const wanted = page?.getElementById("live");
    if (wanted) {
      update(shown, wanted);
      pause = BETWEEN_PAGES;
    } else if (page) {
      location.reload(); // The sign-in has ended, or the run has gone. The page itself says which.
      return;
    } else {
      document.getElementById("live-lost")?.removeAttribute("hidden");
      pause = Math.min(2 * pause, LONGEST_RETRY);
    }
  }
}

const live = document.getElementById("live");
if (live) {
  await follow(live);
}
