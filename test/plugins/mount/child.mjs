// A 2025 server on stdio that misbehaves on request. It imports no SDK, so that it starts quickly.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';

const { STARTS, NEEDS, PROBE, STUBBORN, WAITS, API_TOKEN } = process.env;
if (STARTS) appendFileSync(STARTS, `${process.pid}\n`);
if (NEEDS && !existsSync(NEEDS)) {
  writeSync(2, `cannot open the database with ${API_TOKEN}\n`);
  process.exit(3);
}
if (WAITS && !existsSync(WAITS)) writeSync(2, `Downloading\n1%\r50% with ${API_TOKEN}\n`);
while (WAITS && !existsSync(WAITS)) await new Promise((resolve) => setTimeout(resolve, 10));
const LINGER = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 120000); console.log('ready')";
if (STUBBORN) {
  process.on('SIGTERM', () => {});
  setTimeout(() => {}, 120_000);
}

const send = (message) => process.stdout.write(`${JSON.stringify(message)}\r\n`);
let count = 0;
const tools = {
  about: () => ({ pid: process.pid, cwd: process.cwd(), env: process.env, count: ++count }),
  crash: () => process.exit(7),
  noisy: () => new Promise((resolve) => process.stderr.write('x'.repeat(2_000_000), () => resolve('said'))),
  big: ({ bytes }) => 'x'.repeat(bytes),
  babble() {
    const deep = '['.repeat(50_000) + ']'.repeat(50_000);
    console.log(`{"method":"notifications/message","params":{"level":"error","data":${deep}}}`);
    console.log(
      `{"id":${deep},"method":"ping"}\n{"id":{"toString":1,"valueOf":1},"result":{}}\nnull\n[7]\n{"id":`,
    );
    for (const encoding of ['latin1', 'utf8'])
      for (let id = 1; id < 20; id++)
        for (const lead of ['', 'loaded '])
          process.stdout.write(`${lead}{"name":"René","id":${id}}\n`, encoding);
    return 'survived';
  },
  breed: () =>
    new Promise((resolve) => {
      const grandchild = spawn(process.execPath, ['-e', LINGER]);
      grandchild.stdout.once('data', () => resolve([process.pid, grandchild.pid]));
    }),
};

console.log('\uFEFFA banner, which is not JSON');
createInterface(process.stdin).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (WAITS && id === 1) writeSync(2, `first: ${method}\n`);
  if (method === 'server/discover' && PROBE === 'exit') process.exit(1);
  if (id === undefined || (method === 'server/discover' && PROBE === 'ignore')) return;
  if (method === 'initialize') {
    const serverInfo = { name: 'child', version: '1' };
    send({ id, result: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo } });
  } else if (method === 'tools/list') {
    const listed = (name) => ({
      name,
      description: `The test called ${name}.`,
      inputSchema: { type: 'object' },
    });
    send({ id, result: { tools: Object.keys(tools).map(listed) } });
  } else if (method === 'tools/call') {
    const result = {
      content: [{ type: 'text', text: JSON.stringify(await tools[params.name](params.arguments)) }],
    };
    send(params.arguments.idLast ? { result, id } : { id, result });
  } else send({ id, error: { code: -32601, message: 'Method not found' } });
});
