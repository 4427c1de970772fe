import type { AuditLine } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { ERAS, startHttp } from '../support/clients.js';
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
