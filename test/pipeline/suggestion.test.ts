import { definePlugin, type Listing, type ListRequest } from 'flowforge-mcp';
import type { TestClient } from 'flowforge-mcp/testing';
import { describe, expect, test } from 'vitest';
import { composite, guard } from '../support/hooks.js';
import { testHost, tool } from '../support/test-host.js';

const tools = [
  tool('get_order'),
  tool('get_item'),
  tool('get_items', { scopes: ['boss'] }),
  tool('pay_staff', { scopes: ['boss'] }),
  tool('draw_chart', { _meta: { ui: { visibility: ['app'] } } }),
  tool('open_safe'),
  tool('ring_bell'),
  tool('issue_create_issue'),
  tool('issue_create_issue_comment'),
  tool('issue_list_issues'),
  tool('issue_list_labels', { scopes: ['boss'] }),
  tool('repo_list_branches'),
];
const hide = (listed: Listing[], { isForClient }: ListRequest) =>
  listed.filter(({ name }) => name !== (isForClient ? 'shop_open_safe' : 'shop_ring_bell'));

type Ask = (caller: TestClient, name: string) => Promise<{ text: string }>;
const direct: Ask = (caller, name) => caller.call(name).catch(({ message }) => ({ text: message }));
const through =
  (outer: string): Ask =>
  (caller, name) =>
    caller.call(outer, { name });

describe.each<[string, boolean, Ask]>([
  ['directly', false, direct],
  ['directly under search', true, direct],
  ['through call_tool', true, through('call_tool')],
  ['through call_read_only_tool', true, through('call_read_only_tool')],
  ['through Catalog.call', true, (caller) => caller.call('relay')],
])('an unknown name, called %s,', (_, search, ask) => {
  test('gets the nearest name among the tools that the caller may know of', async () => {
    let asked = '';
    const relay = composite(
      'relay',
      async (ctx, catalog) => Object((await catalog.call(asked, {}, ctx)).content[0]).text,
    );
    const shop = { use: definePlugin({ name: 'shop', tools }), prefix: 'shop' };
    const host = await testHost({
      plugins: [shop, relay, guard('listTools', hide)],
      search,
      preset: 'essential',
    });
    const guest = await host.as({ scopes: [] });
    const suggested = async (caller: TestClient, name: string) => {
      asked = name;
      const { text } = await ask(caller, name);
      expect(text).toContain('Unknown tool');
      expect(text).toContain(search ? 'Search with find_tools' : 'List the tools');
      return /Did you mean "(.*)"\?$/.exec(text)?.[1];
    };

    for (const name of [
      'shop_get_ordre',
      'shopGetOrder',
      'get_order',
      'shop_order_get',
      'mcp__shop__get_order',
    ])
      expect(await suggested(guest, name)).toBe('shop_get_order');
    expect(await suggested(host, 'shop_pay_staf')).toBe('shop_pay_staff');
    expect(await suggested(host, 'shop-get-items')).toBe('shop_get_items');
    expect(await suggested(guest, 'shop-get-items')).toBe('shop_get_item');
    for (const name of ['shop_create_issue', 'create_issue', 'createIssue', 'mcp__gate__create_issues'])
      expect(await suggested(guest, name)).toBe('shop_issue_create_issue');
    expect(await suggested(guest, 'shop_list_issues')).toBe('shop_issue_list_issues');
    expect(await suggested(guest, 'list_branch')).toBe('shop_repo_list_branches');
    expect(await suggested(host, 'list_labels')).toBe('shop_issue_list_labels');
    for (const name of ['list_labels', 'shop_issue', 'create_issue_label'])
      expect(await suggested(guest, name)).toBeUndefined();
    for (const hidden of ['pay_staff', 'draw_chart', 'open_safe', 'ring_bell'])
      expect(await suggested(guest, `shop_${hidden}s`)).toBeUndefined();
    for (const name of ['bake_bread', 'shop_*', '', 'shop_get_order'.repeat(1000)])
      expect(await suggested(guest, name)).toBeUndefined();
  });
});
