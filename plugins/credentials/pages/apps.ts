// The part of the account page that says how to connect each client app.
import { CLIENTS, nameInClients, type Site } from 'flowforge-mcp';
import { html } from 'hono/html';
import type { Html } from './html.js';

const TITLES: Readonly<Record<string, string>> = {
  'claude-code': 'Claude Code',
  cursor: 'Cursor',
  vscode: 'VS Code',
  codex: 'Codex',
};

/** These take only a URL, and then have the person sign in. */
const BY_URL: Readonly<Record<string, string>> = {
  'Claude (web and desktop)': 'In Settings, open Connectors and add a custom connector with this URL.',
  ChatGPT: 'In Settings, turn on developer mode and create an app with this URL and OAuth.',
};

const KEY_VARIABLE = 'FLOWFORGE_MCP_KEY';

export function apps(site: Site, hasKey: boolean): Html {
  const url = site.endpointUrl;
  const name = nameInClients(site.name);
  const credential = hasKey ? { variable: KEY_VARIABLE } : undefined;
  const withSettings = [...CLIENTS].map(([id, { remote, settings, asksForSecrets }]) => {
    const key =
      hasKey &&
      (asksForSecrets ? 'It asks for your key.' : `Set ${KEY_VARIABLE} to your key in its environment.`);
    return (
      remote &&
      app(TITLES[id] ?? id, html`Add this to ${settings}. ${key}`, remote(name, { url, credential }))
    );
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
