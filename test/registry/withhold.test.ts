import { definePlugin, Hook, Inventory, inject, type OfferedTool } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { guard } from '../support/hooks.js';
import { namesOf, source, testHost, tool } from '../support/test-host.js';

test("a withhold hook judges what is declared and published, and again at the plugin's word", async () => {
  let [suffix, refresh] = ['_beta', () => {}];
  @Hook('withhold')
  class Flags {
    constructor(@inject(Inventory) inventory: Inventory) {
      refresh = () => inventory.refresh();
    }

    run({ listing }: OfferedTool) {
      return listing.name.endsWith(suffix)
        ? { rule: 'flags', message: 'It is off.', fix: 'Turn it on.' }
        : undefined;
    }
  }
  const shop = source('shop');
  const flags = definePlugin({ name: 'flags', hooks: [Flags] });
  const host = await testHost({ plugins: [tool('get_beta'), tool('get_old'), shop.plugin, flags] });
  shop.publish({ tools: [tool('find_beta')] });
  expect(await namesOf(host)).toEqual(['get_old']);
  expect(host.withheld).toMatchObject([{ name: 'find_beta', reason: '[flags] It is off. Turn it on.' }, {}]);

  suffix = '_old';
  refresh();
  expect(await namesOf(host)).toEqual(['find_beta', 'get_beta']);
});

test.each([
  ['throws', () => JSON.parse('')],
  ['is async', async () => undefined],
  ['returns true', () => true],
])('a hook that %s withholds the tool', async (_, run) => {
  const host = await testHost({ plugins: [tool('get_order'), guard('withhold', run)] });
  expect(await namesOf(host)).toEqual([]);
  expect(host.withheld[0]?.reason).toContain('A hook of the plugin "guard" failed.');
});
