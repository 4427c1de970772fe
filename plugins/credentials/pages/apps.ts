// The part of the account page that says how to connect each client app.
import type { Site } from 'flowforge-mcp';
import { html } from 'hono/html';
import { KEY_VARIABLE, settingsOf } from './app-settings.js';
import type { Html } from './html.js';

/** These take only a URL, and then have the person sign in. */
const BY_URL: Readonly<Record<string, string>> = {
  'Claude (web and desktop)': 'In Settings, open Connectors and add a custom connector with this URL.',
  ChatGPT: 'In Settings, turn on developer mode and create an app with this URL and OAuth.',
};

export function apps(site: Site, hasKey: boolean): Html {
  const url = site.endpointUrl;
  const withSettings = settingsOf(site.name, url, hasKey).map(({ title, file, text, asksForSecrets }) => {
    const key =
      hasKey &&
      (asksForSecrets ? 'It asks for your key.' : `Set ${KEY_VARIABLE} to your key in its environment.`);
    return app(title, html`Add this to ${file}. ${key}`, text);
  });
  const withUrl = !hasKey && Object.entries(BY_URL).map(([title, how]) => app(title, how, url));
  const how = hasKey
    ? html`with the header <code>Authorization: Bearer YOUR_KEY</code>`
    : 'and sign in when it asks';
  return html`<h2>Connect an app</h2>
<p>Give any MCP client this URL, ${how}.</p>
<pre tabindex="0"><code>${url}</code></pre>
${withUrl}${withSettings}`;
}

function app(title: string, how: Html | string, code: string): Html {
  return html`<details><summary>${title}</summary><p>${how}</p><pre tabindex="0"><code>${code}</code></pre></details>`;
}
