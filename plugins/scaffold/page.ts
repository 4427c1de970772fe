/** The HTML page that `new --app` writes. It speaks the MCP Apps protocol itself, so it needs no build. */
export function greetingPage(plugin: string): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>Greeting</title>
<style>
  :root { color-scheme: light dark; }
  body { margin: 0; padding: 16px; font-family: system-ui, sans-serif; }
</style>
</head>
<body>
<h1>…</h1>
<script type="module">
  function show({ structuredContent, content }) {
    // Not innerHTML: a result may hold anyone's text.
    document.querySelector('h1').textContent = structuredContent?.greeting ?? content[0]?.text;
  }

  // The rest is MCP Apps: JSON-RPC with the client, over postMessage.
  const root = document.documentElement;
  const send = (message) => parent.postMessage({ jsonrpc: '2.0', ...message }, '*');

  function applyContext({ theme } = {}) {
    if (theme) root.style.colorScheme = theme;
  }

  function begin({ hostContext }) {
    applyContext(hostContext);
    send({ method: 'ui/notifications/initialized' });
    new ResizeObserver(() => {
      send({ method: 'ui/notifications/size-changed', params: { height: root.offsetHeight } });
    }).observe(root);
  }

  addEventListener('message', ({ source, data }) => {
    if (source !== parent) return;
    const { id, method, params, result } = data;
    if (id === 'initialize' && result) begin(result);
    else if (method === 'ui/notifications/tool-result') show(params);
    else if (method === 'ui/notifications/host-context-changed') applyContext(params);
    else if (method === 'ping' || method === 'ui/resource-teardown') send({ id, result: {} });
  });

  send({
    id: 'initialize',
    method: 'ui/initialize',
    params: {
      protocolVersion: '2026-01-26',
      appInfo: { name: '${plugin}', version: '0.1.0' },
      appCapabilities: {},
    },
  });
</script>
</body>
</html>
`;
}
