import flowforge from 'flowforge-mcp/flowforge';
import { describe, expect, test, vi } from 'vitest';
import { startHttp } from '../../support/clients.js';
import { errorBody } from '../../support/flowforge/index.js';
import { TWO_KEYS } from '../mount/gateway.js';
import { answer, startApi } from '../openapi/support.js';
import { connect, NOBODY, setVariables, sharedHost, standInForTest, start } from './harness.js';

const reset = sharedHost();

const event = { name: 'order/created' };
const PAGE = '<html><body>nginx says no</body></html>';

describe('what to do next', () => {
  test('a missing key and a refused one are told apart', async () => {
    expect(await (await start({ apiKey: undefined })).error('list_runs')).toMatch(
      /key is missing.*FLOWFORGE_API_KEY/,
    );
    expect(await (await start({ apiKey: 'ff_live_wrong' })).error('list_runs')).toContain('key was refused');
  });

  test.each([
    ['approve_tool_call', 'approval_id', 'flowforge_list_approvals'],
    ['get_run', 'run_id', 'flowforge_list_runs'],
  ])('%s says when its ID is not a UUID', async (tool, name, list) => {
    const { standIn, error } = reset();
    standIn.fail('*', { status: 400, body: errorBody('Bad') });
    expect(await error(tool, { [name]: 'call_1' })).toBe(
      `Error: Bad (HTTP 400). The ${name} is not a UUID. Take \`id\` from ${list}.`,
    );
    expect(await error(tool, { [name]: NOBODY })).not.toContain('not a UUID');
  });

  test('a deleted workspace needs another key', async () => {
    const { standIn, error } = reset();
    standIn.fail('*', { status: 410, body: errorBody('Gone') });
    expect(await error('list_runs')).toContain('workspace was deleted');
  });

  test('a write to a server that is down did not happen', async () => {
    const { standIn, error } = await start();
    await standIn.close();
    const text = await error('send_event', event);
    expect(text).toContain(`${standIn.url} is down`);
    expect(text).not.toContain('may have happened');
  });

  test.each(['drop', { status: 504, body: PAGE }, { status: 201, body: PAGE }] as const)(
    'a write that meets %j may have happened',
    async (fault) => {
      const { standIn, error } = reset();
      standIn.fail('*', fault);
      expect(await error('send_event', event)).toContain('may have happened');
    },
  );

  test('a slow read is answered within the deadline; after it a read times out, and a write may have happened', async () => {
    const { standIn, json, error } = await start({ timeoutMs: 2000 });
    standIn.fail('*', { delayMs: 50 }, 1);
    await json('get_stats');
    standIn.fail('*', 'hang');
    const [read, write] = await Promise.all([error('get_stats'), error('send_event', event)]);
    expect(read).toMatch(/timed out after 2 s\. Try again later\.$/);
    expect(write).toContain('may have happened');
  });

  test.each([200, 401, 404, 502])("a proxy's page with status %i is not passed on", async (status) => {
    const { standIn, error } = reset();
    standIn.fail('*', { status, body: PAGE });
    const text = await error('list_runs');
    expect(text).toContain(`HTTP ${status}`);
    expect(text).not.toMatch(/nginx|<html/);
  });

  test.each([{}, null, 'ok'])('the answer %j to a list points at the URL', async (body) => {
    const { standIn, error } = reset();
    standIn.fail('*', { status: 200, body });
    expect(await error('list_tools')).toContain('check FLOWFORGE_API_URL');
  });
});

describe('retries', () => {
  test('a read outlasts a dropped connection, 429, 500 and 503', async () => {
    const { standIn, json } = reset();
    const reads = [
      ['list_runs', 'listRuns', 'drop'],
      ['list_events', 'listEvents', { status: 429 }],
      ['list_functions', 'listFunctions', { status: 500 }],
      ['list_approvals', 'listApprovals', { status: 503, body: PAGE }],
    ] as const;
    const readAll = () => Promise.all(reads.map(([tool]) => json(tool)));
    const expected = await readAll();
    standIn.requests.length = 0;
    for (const [, operation, fault] of reads) standIn.fail(operation, fault, 2);

    expect(await readAll()).toEqual(expected);
    expect(reads.map(([, operation]) => standIn.sent(operation).length)).toEqual([3, 3, 3, 3]);
  });

  test.each([
    [{ status: 503 }, 3, 'try again later'],
    [{ status: 404, body: errorBody('Nothing') }, 1, 'Nothing'],
    [{ status: 429, headers: { 'Retry-After': '120' } }, 1, 'in 120 s'],
  ])('a read that always meets %j is sent %i times', async (fault, times, said) => {
    const { standIn, error } = reset();
    standIn.fail('*', fault);
    expect(await error('list_runs')).toContain(said);
    expect(standIn.requests).toHaveLength(times);
  });
});

test('a cancelled call drops its request', async () => {
  const { standIn, host } = reset();
  standIn.fail('*', 'hang');
  const cancel = new AbortController();
  const call = host.call('flowforge_list_runs', {}, { signal: cancel.signal }).catch(() => undefined);
  await vi.waitFor(() => expect(standIn.requests).toHaveLength(1), 10_000);
  cancel.abort();
  await call;
  await vi.waitFor(() => expect(standIn.abandoned).toBe(1), 10_000);
});

test('a redirect is not followed', async () => {
  const { standIn, error } = reset();
  const elsewhere = await standInForTest();
  standIn.fail('*', { status: 307, headers: { Location: `${elsewhere.url}/api/v1/runs` } });
  expect(await error('list_runs')).toContain('a redirect');
  expect(elsewhere.requests).toEqual([]);
});

test.each(['', '.', '..', 'a/b', '../runs', 'board', '\ud800'])(
  'the ID %j reaches no route',
  async (task_id) => {
    const { standIn, error } = reset();
    expect(await error('get_task', { task_id })).toContain('cannot address');
    expect(standIn.requests).toEqual([]);
  },
);

describe('secrets', () => {
  const value = 'sk-very-"secret"';

  test.each(['create_credential', 'update_credential'])('a 422 that echoes the input of %s', async (tool) => {
    const { standIn, error } = reset();
    const validation_errors = [
      { type: 'value_error', loc: ['body', 'value'], msg: `Bad: ${value}`, input: { value } },
    ];
    standIn.fail('*', { status: 422, body: errorBody('Validation error', { validation_errors }) });
    expect(await error(tool, { name: 'shop_key', value })).toBe(
      'Error: Validation error; body.value: Bad: [hidden] (HTTP 422).',
    );
  });

  test('a traceback is left out, and the correlation ID kept', async () => {
    const { standIn, error } = reset();
    const traceback = ['Traceback (most recent call last):', 'File "app.py", line 1'];
    standIn.fail('*', { status: 500, body: errorBody(`Boom\n${traceback.join('\n')}`, { traceback }) });
    const text = await error('send_event', event);
    expect(text).toMatch(/^Error: Boom \(HTTP 500, correlation ID [\da-f-]{36}\)/);
    expect(text).not.toContain('app.py');
  });

  test('the key and the user token are hidden in errors and in records', async () => {
    const { standIn, json, error } = reset();
    const both = `${standIn.apiKey} and ${standIn.userToken}`;
    expect((await json('create_task', { title: both })).title).toBe('[hidden] and [hidden]');
    standIn.fail('*', { status: 403, body: errorBody(both) });
    expect(await error('list_runs')).toBe('Error: [hidden] and [hidden] (HTTP 403).');
  });

  test('a short secret is hidden as a word, and not given away by gaps in other words', async () => {
    const { standIn, error } = await start({ apiKey: 'k' });
    standIn.fail('*', { status: 400, body: errorBody("The task exists: 'x' with k, and a+b") });
    const create = (value: string) => error('create_credential', { name: 'pin', value });
    expect(await create('x')).toContain("The task exists: '[hidden]' with [hidden], and a+b");
    expect(await create('a+b')).toContain(', and [hidden]');
  });

  test.each(['create_credential', 'update_credential'])(
    'a success of %s that repeats the value',
    async (tool) => {
      const { standIn, json } = reset();
      standIn.fail('*', { status: 200, body: { name: 'pin', description: `Is ${value}` } });
      expect((await json(tool, { name: 'pin', value })).description).toBe('Is [hidden]');
    },
  );

  test('a key that HTTP cannot carry is not quoted', async () => {
    const { error } = await start({ apiKey: 'ff_live_ab\ncd' });
    expect(await error('list_runs')).toMatch(/^Error: The API key or user token has a character/);
  });

  test.each(['pw', 'hunter22', 'abcde...'])(
    'the short secret %s is not shown as its own prefix',
    async (value) => {
      const { call } = reset();
      const results = [
        await call('create_credential', { name: 'short', value }),
        await call('update_credential', { name: 'short', value }),
        await call('list_credentials'),
      ];
      for (const result of results) {
        expect(result.text).toContain('"value_prefix":"[hidden]"');
        expect(JSON.stringify(result)).not.toContain(value);
      }
    },
  );

  test('a secret written into a webhook header is hidden, and the mask cannot be stored', async () => {
    const { json, error } = reset();
    const plain = { Accept: 'text/plain', 'X-Token': '{{env:TOKEN}}' };
    const tool_name = 'issue_refund';
    const updated = await json('update_tool', {
      tool_name,
      webhook_headers: { ...plain, Authorization: value, api_key: value },
    });
    const [listed] = await json('list_tools', { type: 'webhook' });
    for (const tool of [updated, listed, await json('get_tool', { tool_name })]) {
      expect(tool.webhook_headers).toEqual({ ...plain, Authorization: '[hidden]', api_key: '[hidden]' });
    }
    const { webhook_headers } = updated;
    expect(await error('update_tool', { tool_name, webhook_headers })).toContain('real value');
    const partly = { 'X-Auth': 'Bearer [hidden]' };
    expect(await error('update_tool', { tool_name, webhook_headers: partly })).toContain('real value');
  });
});

test('a credential value of the wrong type is not quoted back', async () => {
  const { host } = reset();
  for (const tool of ['flowforge_create_credential', 'flowforge_update_credential']) {
    const { text } = await host.call(tool, { name: 'pin', value: 48151623 });
    expect(text).toContain('value: got a hidden number');
    expect(text).not.toContain('48151623');
  }
});

test('a long number in a record keeps its digits', async () => {
  setVariables();
  const record = '{"id":"a","status":"completed","output":{"order":1234567890123456789}}';
  const api = await startApi(answer(record));
  const { call } = await connect({ apiUrl: api.url, apiKey: 'key' });
  expect((await call('get_run', { run_id: NOBODY })).text).toContain('"order":1234567890123456789');
});

test("apiKeyHeader cannot be a header that carries the host's own credentials", async () => {
  const options = { apiUrl: (await startApi()).url, apiKeyHeader: 'X-API-Key' };
  await expect(startHttp({ plugins: [{ use: flowforge, options }], ...TWO_KEYS })).rejects.toThrow(
    'apiKeyHeader cannot be X-API-Key',
  );
});
