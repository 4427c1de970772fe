import { definePlugin, defineResource, z } from 'flowforge-mcp';
import { createTestHost } from 'flowforge-mcp/testing';
import { expect, onTestFinished, test } from 'vitest';

const texts = z.array(z.string());
const record = z.record(z.string(), z.int());

test.each<[string, z.ZodType, string, unknown]>([
  ['{?v}', texts, '?v=red', ['red']],
  ['{?v}', texts, '?v=red,a%2Cb,%2525', ['red', 'a,b', '%25']],
  ['{?v}', texts, '?v=', []],
  ['{?v}', texts, '?v=%5B%22a%22,%22b%22%5D', ['a', 'b']],
  ['{?v*}', z.array(z.int()).optional(), '?v=1&v=2', [1, 2]],
  ['/{v}', texts, '/a,b', ['a', 'b']],
  ['{/v*}', texts, '/a,b/c%2Fd', ['a,b', 'c/d']],
  ['{/v*}', z.string(), '/a/b', 'a/b'],
  ['{?v}', z.string(), '?v=a,b', 'a,b'],
  ['{?v}', record, '?v=a,1,b,2', { a: 1, b: 2 }],
  ['{?v*}', record, '?a=1&b%3Dc=2', { a: 1, 'b=c': 2 }],
])('%s (case %#)', async (template, v, given, expected) => {
  const items = defineResource({
    name: 'items',
    uri: `shop://items${template}`,
    input: z.object({ v: v.describe('The value.') }),
    run: (args) => JSON.stringify(args.v),
  });
  const host = await createTestHost({ plugins: [definePlugin({ name: 'shop', resources: [items] })] });
  onTestFinished(host.close);
  const { contents } = await host.client.readResource({ uri: `shop://items${given}` });
  expect(contents).toMatchObject([{ text: JSON.stringify(expected) }]);
});
