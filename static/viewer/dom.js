// Templates mark what scripts use with `data-part`. Text from files only ever goes in as text.

export const part = (root, name) => root.querySelector(`[data-part="${name}"]`);
export const parts = (root, name) => [...root.querySelectorAll(`[data-part="${name}"]`)];
export const copyOf = (root, name) => part(root, name).content.firstElementChild.cloneNode(true);
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function press(buttons, pressed) {
  for (const button of buttons) button.ariaPressed = button === pressed;
}

// The notice that covers a viewer while it loads, or once it cannot be trusted.
export function notice(root) {
  const box = part(root, "notice");
  const say = (...content) => {
    box.hidden = !content.length;
    box.firstElementChild.replaceChildren(...content);
  };
  const fail = (error) => {
    box.role = "alert";
    say(error.message, ...(error.jobUrl ? [" ", element("a", { href: error.jobUrl, textContent: "See the job" })] : []));
  };
  return { say, fail };
}
