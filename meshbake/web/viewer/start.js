// Imports nothing of three.js, so that it can say when that cannot be had.

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const notice = element('notice');
const message = element('message');
const button = element('close');

/** @param {string} text */
function tell(text) {
  message.textContent = text;
  notice.hidden = !text;
  button.hidden = false;
}

button.onclick = () => tell('');
addEventListener('keydown', ({ key }) => key === 'Escape' && !button.hidden && tell(''));
addEventListener('unhandledrejection', ({ reason }) => tell(reason?.message ?? String(reason)));

import('./view.js').then(
  ({ view }) => view(tell),
  (error) => tell(`three.js cannot be loaded (${error.message}). Run \`npm install three\`, or pass --three DIR.`),
);
