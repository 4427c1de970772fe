import { definePlugin } from 'flowforge-mcp';
import { describe, expect, it, vi } from 'vitest';
import { connectFirst, connectSecond, type Message, textOf } from '../../support/clients.js';
import { composite } from '../../support/hooks.js';
import { bearer, keyOf, linkIn, needing, person, startCompany } from './support.js';

const URLS = { elicitation: { url: {} } };
const AS_CLERK = bearer(keyOf('clerk'));
const CALL = { name: 'crm_use' };
const LINK = /\shttp\S+\/account\/connect\S+\s/;

async function start(config = {}) {
  const outer = composite('outer_call', async (ctx, catalog) =>
    textOf(await catalog.call('crm_use', {}, ctx)),
  );
  const { url } = await startCompany(
    [needing('crm', { secrets: ['A', 'B'] }), definePlugin({ name: 'outer', tools: [outer] })],
    config,
  );
  const clerk = person(url, 'clerk');
  const follow = async (link: string) => {
    const second = await clerk.browser.submit(await clerk.open(link), { value: 'abcdefgh' });
    await clerk.browser.submit(second, { value: '12345678' });
  };
  return { url, clerk, follow };
}

describe('a client that takes URLs', () => {
  it('of 2026 is asked once for all that is missing, and the call waits for the person', async () => {
    const { url, follow } = await start();
    const client = await connectSecond(url, URLS, AS_CLERK);
    const answer = vi.fn(async ({ params }: Message) => {
      void follow(params.url);
      return { action: 'accept' as const };
    });
    client.setRequestHandler('elicitation/create', answer);
    expect(textOf(await client.callTool(CALL))).toBe('hgfedcba 87654321');
    expect(answer).toHaveBeenCalledTimes(1);
  });

  it.each(['decline', 'accept'] as const)(
    'of 2026 gets the link in the error after %s, if nothing was added',
    async (action) => {
      const { url } = await start({ limits: { callMs: 600 } });
      const client = await connectSecond(url, URLS, AS_CLERK);
      client.setRequestHandler('elicitation/create', async () => ({ action }));
      expect(textOf(await client.callTool(CALL))).toMatch(LINK);
    },
  );

  it('of 2025-11-25 gets -32042, and then the same call works', async () => {
    const { url, follow } = await start();
    const client = await connectFirst(url, URLS, AS_CLERK);
    const error = await client.callTool(CALL).catch((thrown) => thrown);
    const question = { mode: 'url', url: linkIn(error.message), elicitationId: expect.any(String) };
    expect(error).toMatchObject({ code: -32_042, data: { elicitations: [question] } });
    await follow(question.url);
    expect(textOf(await client.callTool(CALL))).toBe('hgfedcba 87654321');
  });

  it('of 2025-11-25 is asked from within a nested call, which then goes on', async () => {
    const { url, follow } = await start();
    const client = await connectFirst(url, URLS, AS_CLERK);
    client.fallbackRequestHandler = ({ params }: Message) =>
      follow(params.url).then(() => ({ action: 'accept' }));
    expect(textOf(await client.callTool({ name: 'outer_call' }))).toBe('hgfedcba 87654321');
  });

  it('is asked from within a script, whose report has the link for any other client', async () => {
    const { url, clerk, follow } = await start({ code: true });
    const script = { name: 'run_code', arguments: { code: 'return await tools.crm_use({})' } };
    expect(textOf((await clerk.ask('tools/call', script)).result)).toContain(
      ` ${linkIn(await clerk.call())} `,
    );
    const client = await connectSecond(url, URLS, AS_CLERK);
    client.setRequestHandler('elicitation/create', ({ params }: Message) =>
      follow(params.url).then(() => ({ action: 'accept' as const })),
    );
    expect(textOf(await client.callTool(script))).toContain('hgfedcba 87654321');
  });

  it('is asked from within a task', async () => {
    const { clerk, follow } = await start();
    const capabilities = { ...URLS, extensions: { 'io.modelcontextprotocol/tasks': {} } };
    const { taskId } = (await clerk.ask('tools/call', CALL, capabilities)).result;
    const until = (status: string) =>
      vi.waitUntil(async () => {
        const { result } = await clerk.ask('tasks/get', { taskId }, capabilities);
        return result.status === status && result;
      }, 10_000);
    const { inputRequests } = await until('input_required');
    await follow(inputRequests.credentials.params.url);
    await clerk.ask(
      'tasks/update',
      { taskId, inputResponses: { credentials: { action: 'accept' } } },
      capabilities,
    );
    expect(textOf((await until('completed')).result)).toBe('hgfedcba 87654321');
  });

  it('is asked for a prompt or a resource, and gets the link in the error of a completion', async () => {
    const { clerk } = await start();
    const requests: [string, Message][] = [
      ['prompts/get', { ...CALL, arguments: { topic: 'tea' } }],
      ['resources/read', { uri: 'crm://use' }],
    ];
    for (const [method, params] of requests) {
      expect((await clerk.ask(method, params, URLS)).result.resultType).toBe('input_required');
      expect((await clerk.ask(method, params)).error.message).toMatch(LINK);
    }
    const completion = { ref: { type: 'ref/prompt', ...CALL }, argument: { name: 'topic', value: '' } };
    expect((await clerk.ask('completion/complete', completion, URLS)).error.message).toMatch(LINK);
  });
});

it('a client that lacks URL mode, or has no session to be asked in, gets the link in the result’s text', async () => {
  const [{ url }, stateless] = await Promise.all([start(), start({ http: { stateless: true } })]);
  const forms = { elicitation: { form: {} } };
  const clients = [
    connectFirst(url, forms, AS_CLERK),
    connectSecond(url, forms, AS_CLERK),
    connectFirst(stateless.url, URLS, AS_CLERK),
  ];
  for (const client of await Promise.all(clients)) {
    expect(await client.callTool(CALL)).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(LINK) }],
    });
    expect(textOf(await client.callTool({ name: 'outer_call' }))).toMatch(LINK);
  }
});
