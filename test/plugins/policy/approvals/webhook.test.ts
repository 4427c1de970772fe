import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { project } from '../../../support/process.js';
import { capturedLog } from '../../../support/test-host.js';
import { approvalHost, receiver, skip } from './support.js';

const KEY = Buffer.from('a key of twenty-four bytes');

test('each request is sent once, signed, without secrets, and the call does not wait', async () => {
  const { url, got, until, close } = await receiver(0);
  const webhook = { url, secret: `whsec_${KEY.toString('base64')}` };
  const { host, ask } = await approvalHost({ approvals: { webhook } });
  const args = { repo: 'site', password: 'hunter2' };
  const [id] = await Promise.all([ask(args), ask(args)]);
  await until(1);
  await ask(args);
  await close();
  await host.close();

  const [{ headers, body }] = got as [(typeof got)[number]];
  const signature = createHmac('sha256', KEY).update(`${id}.${headers['webhook-timestamp']}.${body}`);
  expect(headers).toMatchObject({
    'webhook-id': id,
    'webhook-signature': `v1,${signature.digest('base64')}`,
  });
  expect(JSON.parse(body)).toMatchObject({ type: 'approval.requested', id, caller: 'dev', tool: 'drop' });
  expect(JSON.parse(body).text).toMatch(RegExp(`dev.*drop.*"site".*approvals approve ${id}`, 's'));
  expect(body).not.toContain('hunter2');
  expect(got).toHaveLength(1);
});

test('a failed delivery is logged without its URL, and the next host makes it', async () => {
  const log = capturedLog();
  const { url, got, until } = await receiver(500);
  const options = { approvals: { webhook: url }, store: join(project(), 'store.db') };
  const first = await approvalHost({ ...options, log: { level: 'warn' } });
  const id = await first.ask();
  await vi.waitFor(() => expect(log.matching(/webhook failed/)).toMatchObject([{ reason: 'HTTP 500' }]));
  await first.host.close();
  expect(JSON.stringify(log.lines)).not.toContain('team-room');
  skip(1000);
  await approvalHost(options);
  await until(2);
  expect(got[1]?.body).toBe(got[0]?.body);
  expect(got[1]?.headers).toMatchObject({
    'webhook-id': id,
    'webhook-signature': expect.stringMatching(/^v1,/),
  });
});

test("a caller's text cannot ping, link or leave its block, and long arguments are never cut", async () => {
  const { url, got, until } = await receiver();
  const { host, ask } = await approvalHost({ approvals: { webhook: url } });
  const hostile = '```\n<!channel> @here <https://evil.example|ok> &lt; www.evil.example\u202e';
  await (await host.as({ sub: hostile, scopes: [] })).call('drop', { [hostile]: hostile });
  await until(1);
  const id = await ask({ repo: 'x'.repeat(5000) });
  await until(2);
  const [short, long] = got.map(({ body }) => JSON.parse(body));
  expect(short.text.split('```')).toHaveLength(3);
  expect(short.text).not.toMatch(/[<>@\u202e]|:\/\/|&lt|www\./);
  expect(long.text).not.toContain('xx');
  expect(long.text).toContain(`approvals show ${id}`);
  expect(long.arguments.repo).toHaveLength(5000);
});
