// A 2025 server on stdio that behaves as the file server.json in its folder says, and notes each start in `starts`.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const plan = () => JSON.parse(readFileSync('server.json', 'utf8'));
appendFileSync('starts', `${process.pid}\n`);
if (plan().exits) process.exit(3);

const send = (message) => console.log(JSON.stringify(message));
const whileExists = async (file) => {
  while (existsSync(file)) await sleep(5);
};
let roots;
let wasListed = false;
const list = (name) => () => (plan().fails === name ? undefined : { [name]: plan()[name] ?? [] });
const methods = {
  async initialize() {
    await whileExists('hold-start');
    return {
      protocolVersion: '2025-06-18',
      capabilities: {
        tools: { listChanged: plan().addsToolsLate },
        prompts: {},
        resources: { subscribe: true },
        completions: {},
      },
      serverInfo: { name: 'server', version: '1', description: 'Keeps notes.' },
      instructions: plan().instructions,
    };
  },
  'tools/list'() {
    if (!plan().addsToolsLate || wasListed) return list('tools')();
    wasListed = true;
    setImmediate(() => send({ method: 'notifications/tools/list_changed' }));
    return { tools: [] };
  },
  'prompts/list': list('prompts'),
  'resources/list': list('resources'),
  'resources/templates/list': list('resourceTemplates'),
  async 'tools/call'({ name, arguments: args }) {
    appendFileSync('calls', `${name}\n`);
    if (args.crash) process.exit(7);
    if (args.announce) send({ method: 'notifications/tools/list_changed' });
    await whileExists('hold-call');
    return { content: [{ type: 'text', text: args.roots ? roots : `${process.pid}` }] };
  },
  'prompts/get': () => ({ messages: [] }),
  'resources/read': ({ uri }) => ({ contents: [{ uri, text: 'read' }] }),
  'resources/subscribe': () => ({}),
  'resources/unsubscribe': () => ({}),
  'completion/complete': () => ({ completion: { values: ['done'] } }),
  ping: () => ({}),
};

createInterface(process.stdin)
  .on('line', async (line) => {
    const { id, method, params, result: answer } = JSON.parse(line);
    if (method === 'notifications/initialized' && plan().asksRoots)
      send({ id: 'roots', method: 'roots/list' });
    if (id === 'roots') roots = answer?.roots[0].uri;
    if (id === undefined || !method) return;
    const result = await methods[method]?.(params);
    send(result ? { id, result } : { id, error: { code: -32000, message: 'It failed.' } });
  })
  .on('close', () => process.exit());
