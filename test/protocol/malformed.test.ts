import type { AuditLine } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { ERAS, modern, startHttp } from '../support/clients.js';
import fixture from './fixture.js';

describe.each(ERAS)('a malformed call of $era', ({ open }) => {
  it.each([
    ['a list of arguments', { name: 'echo', arguments: [] }],
    ['arguments as text', { name: 'echo', arguments: '{}' }],
    ['an argument named __proto__', { name: 'echo', arguments: JSON.parse('{"__proto__":1}') }],
  ])('with %s is refused, and has one audit line', async (_, params) => {
    const lines: AuditLine[] = [];
    const { url } = await startHttp({ plugins: [fixture], audit: { to: (line) => void lines.push(line) } });
    const client = await open(url);

    expect((await client.ask('tools/call', params)).error.code).toBe(-32_602);
    await client.ask('tools/call', { name: 'missing' });
    expect(lines.map(({ outcome }) => outcome)).toEqual(['invalid_request', 'not_found']);
  });
});

it.each([
  ['a request', 'tools/list', { 'mcp-method': 'prompts/list' }, 400],
  ['a subscription', 'subscriptions/listen', { 'mcp-protocol-version': '2099-01-01' }, 400],
  ['an unknown method', 'no/such', {}, 404],
])(
  '%s that the SDK refuses in 2026 keeps its status and id, and has one audit line',
  async (_, method, headers, status) => {
    const lines: AuditLine[] = [];
    const { url } = await startHttp({ plugins: [fixture], audit: { to: (line) => void lines.push(line) } });
    const response = await modern(url).send(method, { notifications: {} }, headers);

    expect([response.status, await response.json()]).toMatchObject([status, { id: 1, error: {} }]);
    expect(lines).toMatchObject([{ outcome: 'invalid_request', reason: 'The request broke the protocol.' }]);
  },
);
