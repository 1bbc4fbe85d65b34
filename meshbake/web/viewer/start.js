// Imports nothing of three.js, so that it can say when that cannot be had.
const message = /** @type {HTMLElement} */ (document.querySelector('#message'));

/** @param {string} text */
function tell(text) {
  message.textContent = text;
  message.hidden = !text;
}

addEventListener('unhandledrejection', ({ reason }) => tell(reason?.message ?? String(reason)));

import('./view.js').then(
  ({ view }) => view(tell),
  (error) => tell(`three.js cannot be loaded (${error.message}). Run \`npm install three\`, or pass --three DIR.`),
);
