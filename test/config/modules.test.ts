import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../core/config/read.js';
import { project } from '../support/process.js';

const named = (name: string) => `export default function ${name}(call, next) { return next(); }`;
const read = (files: Record<string, string>) => readConfig(join(project(files), 'c.yaml'));

test('each layer names modules from its own folder, and their exports keep their order', async () => {
  const config = await read({
    'c.yaml': `$import: team/base.json\nmiddleware: [./own, "\${SHOP_UNSET:-./more}"]\naudit: { to: ./own.mjs }`,
    'team/base.json': '{ "middleware": "./own.mjs", "providers": ["./clock.mjs"] }',
    'team/own.mjs': named('team'),
    'team/clock.mjs': "export default { token: 'clock', useValue: 1 };",
    'own.mjs': named('own'),
    'more/index.mjs': 'export default [function third() {}, function fourth() {}];',
  });
  expect(config.middleware.map(({ name }) => name)).toEqual(['team', 'own', 'third', 'fourth']);
  expect(config.providers).toEqual([{ token: 'clock', useValue: 1 }]);
  expect(config.audit?.to).toBe(config.middleware[1]);
});

test.each([
  ['./gone.mjs', '', /c\.yaml:\n {2}middleware: "\.\/gone\.mjs" was not found at/],
  ['./m.mjs', 'export const one = () => {};', /has no default export\. Write: export default async/],
  ['./m.mjs', 'export default class Guard {}', /has the wrong default export/],
  ['./m.mjs', 'export default [() => {}, 1];', /has the wrong default export/],
  ['./m.mjs', 'throw new Error("no vault");', /failed to load: .*no vault/],
  ['3', '', /Middleware is a function/],
])('middleware: [%s] with %j is refused', async (name, code, message) => {
  await expect(read({ 'c.yaml': `middleware: [${name}]`, 'm.mjs': code })).rejects.toMatchObject({
    code: 'config',
    message: expect.stringMatching(message),
  });
});
