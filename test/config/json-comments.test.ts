import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../core/config/read.js';
import { jsonProblem } from '../../core/model/json-text.js';
import { runInProcess } from '../cli/in-process.js';
import { project } from '../support/process.js';

const read = (name: string, text: string) => readConfig(join(project({ [name]: text }), name));
const commented = (value: object) => `// Written by a script.\n${JSON.stringify(value, null, 2)}`;

test.each([
  ['c.json', '// "one"\r\n{ /* two\n*/ "name": "http://a/*b*/" } // three'],
  ['.flowforgerc', '/* one */\n{\n  "name": "http://a/*b*/"\n}'],
  ['.flowforgerc', '{\n  // one\n  "name": "http://a/*b*/"\n}'],
  ['.flowforgerc', '{ name: http://a/*b*/ }'],
])('%s may be %j', async (name, text) => {
  expect((await read(name, text)).name).toBe('http://a/*b*/');
});

test.each([
  ['c.json', '# one\n{\n"name": "a"}', 'line 1: a # comment'],
  ['.flowforgerc', '// one\n{\n"name": "a",\n}', 'line 3: a trailing comma'],
  ['c.yaml', '// one\n\nname: a', 'line 1: in YAML, a comment starts with #'],
  ['c.yaml', 'name: a\n// one\nlock: warn', 'line 2: in YAML, a comment starts with #'],
  ['c.json', '// one\n{ "name": "a",\n"name": "b" }', 'line 3: duplicated'],
])('%s with %j is blamed at %s', async (name, text, blame) => {
  await expect(read(name, text)).rejects.toThrow(blame);
});

test.each([
  ['{}', ''],
  ['', ' at line 1: Unexpected end of JSON input'],
  ['["x",\r\n x]', ' at line 2: Unexpected token'],
  ['[1,\n\n]', ' at line 1: a trailing comma'],
  ['{}\n// one', ' at line 2: a comment'],
  ['\n/* one\n{}', ' at line 2: a comment that is not closed'],
  ['undefined', ' at line 1'],
])('the problem of %j is %j', (text, problem) => {
  expect(jsonProblem(text)).toBe(problem);
});

const API = {
  openapi: '3.0.3',
  info: { title: 'Shop', version: '1' },
  servers: [{ url: 'http://127.0.0.1:1' }],
  paths: { '/orders': { get: { operationId: 'listOrders', summary: 'List the orders.', responses: {} } } },
};

test.each([
  ['list --openapi a.json', { 'a.json': commented(API) }, 0, 'api_list_orders'],
  ['list --openapi a.yaml', { 'a.yaml': '// one\n\nopenapi: 3.0.3' }, 2, 'not start with # at line 1'],
  ['check --file a.json', { 'a.json': commented({ tools: [] }) }, 0, ''],
  ['check --baseline a.json', { 'a.json': commented({}) }, 2, 'at line 1: a comment'],
  ['lock --check', { 'flowforge.lock.json': commented({}) }, 2, 'at line 1: a comment'],
  ['init app', { 'app/package.json': commented({}) }, 2, 'at line 1: a comment'],
  ['call a --args /**/{}', {}, 2, 'at line 1: a comment'],
])('%s reads a file that starts with a comment, or blames the comment', async (line, files, code, text) => {
  const cwd = project({ 'flowforge.config.yaml': 'plugins: []', ...files });
  const { status, stdout, stderr } = await runInProcess(line.split(' '), { cwd });
  expect([status, stdout + stderr]).toEqual([code, expect.stringContaining(text)]);
});
