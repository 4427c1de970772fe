// Starts the web app.
import { render } from 'preact';

render(<h1>Console</h1>, document.body);
