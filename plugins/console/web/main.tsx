// Starts the web app.
import { render } from 'preact';
import { Frame } from './frame/frame.js';
import { SessionProvider } from './session.js';
import { startSession } from './session-state.js';

startSession();
render(
  <SessionProvider>
    <Frame />
  </SessionProvider>,
  document.body,
);
