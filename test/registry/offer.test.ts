import { expect, it } from 'vitest';
import { classTool, hostOf } from '../support/class-tool.js';

const NAMES = ['a_look', 'a_touch', 'b_look'];
const plugins = NAMES.map((name) =>
  classTool({}, () => name, { name, annotations: { readOnlyHint: name.endsWith('look') } }),
);

it.each([
  [{ include: ['a_*'] }, ['a_look', 'a_touch']],
  [{ exclude: ['*_look'] }, ['a_touch']],
  [{ include: ['a_*'], exclude: ['a_look'] }, ['a_touch']],
  [{ readOnly: true }, ['a_look', 'b_look']],
])('tools: %j removes the rest from listing and calling', async (tools, kept) => {
  const host = await hostOf(plugins, { tools });
  expect((await host.client.listTools()).tools.map(({ name }) => name)).toEqual(kept);
  for (const name of NAMES) {
    if (kept.includes(name)) expect((await host.call(name)).text).toBe(name);
    else await expect(host.call(name)).rejects.toMatchObject({ code: -32602 });
  }
});

it('runs the rules on an excluded tool too', async () => {
  const bad = classTool({}, undefined, { description: 'Short.' });
  await expect(hostOf([bad], { tools: { exclude: ['probe'] } })).rejects.toThrow('description-length');
});
