// Making elements, and telling the visitor.

export const byId = (id) => document.getElementById(id);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function say(text) {
  byId("message").hidden = !text;
  byId("message").firstElementChild.textContent = text;
}

/** Whatever goes wrong is said where the visitor is looking. */
export function on(target, type, handle) {
  target.addEventListener(type, async (event) => {
    try {
      await handle(event);
    } catch (error) {
      if (error.name !== "AbortError") say(error.message);
    }
  });
}

on(byId("message").lastElementChild, "click", () => say(""));
