import { jsonSchema } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { classTool, hostOf } from '../support/class-tool.js';

it('checks two JSON Schemas with one $id each by itself', async () => {
  const taking = (type: string) =>
    classTool({ value: jsonSchema({ $id: 'urn:example:value', type }) }, () => 'ran', {
      name: `takes_${type}`,
    });
  const host = await hostOf([taking('string'), taking('boolean')]);
  expect((await host.call('takes_string', { value: 'a' })).text).toBe('ran');
  expect((await host.call('takes_boolean', { value: true })).text).toBe('ran');
});
