// Runs in the browser, as a chat client's side of MCP Apps: the official bridge and a sandboxed frame.
import { AppBridge, PostMessageTransport } from '@modelcontextprotocol/ext-apps/app-bridge';

/** What the specification has a client enforce on a page that declares no `csp`. */
const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

globalThis.showApp = async ({ html, hostContext, args, result }) => {
  const frame = Object.assign(document.createElement('iframe'), { sandbox: 'allow-scripts', csp: POLICY });
  frame.style = 'width: 100%; height: 0; border: 0; display: block';
  document.body.append(frame);

  const bridge = new AppBridge(null, { name: 'test', version: '1.0.0' }, {}, { hostContext });
  globalThis.bridge = bridge;
  bridge.onsizechange = ({ height }) => {
    frame.style.height = `${height}px`;
  };
  const initialized = new Promise((resolve) => {
    bridge.oninitialized = resolve;
  });
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
  await initialized;
  await bridge.sendToolInput({ arguments: args });
  await bridge.sendToolResult(result);
};
