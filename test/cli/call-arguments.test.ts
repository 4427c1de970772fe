import { expect, test } from 'vitest';
import { argumentsFor, readArguments } from '../../core/cli/call-arguments.js';
import { stringifyJson } from '../../core/model/exact-json.js';
import { project } from '../support/process.js';
import { runInProcess } from './in-process.js';

const of = (type: string | string[]) => ({ type });
const SCHEMA = {
  type: 'object',
  $defs: { count: of('integer') },
  properties: {
    text: of('string'),
    count: { $ref: '#/$defs/count' },
    ratio: of(['number', 'null']),
    fair: of('boolean'),
    id: { anyOf: [of('string'), of('integer'), of('null')] },
    level: { enum: ['1', 2, true] },
    size: { anyOf: [{ enum: [1, 2] }, of('string')] },
    tags: { type: 'array', items: of('string') },
    counts: { type: 'array', items: { $ref: '#/$defs/count' } },
    pair: { type: 'array', prefixItems: [of('string'), of('number')] },
    rows: { type: 'array', items: of('object') },
    filter: of('object'),
    any: {},
  },
};
const argumentsOf = (line: string, args?: string) =>
  stringifyJson(argumentsFor(readArguments({ values: line.split(' '), args }), SCHEMA));

test.each([
  ...['007', '20', 'true', 'null', 'a=b', '', '"a"', '[1]'].map((text) => [
    `text=${text}`,
    JSON.stringify(text),
  ]),
  ['count=20', '20'],
  ['count=05', '5'],
  ['count=0', '0'],
  ['count=9007199254740993', '9007199254740993'],
  ['ratio=-.5', '-0.5'],
  ['ratio=+1e3', '1000'],
  ['ratio=null', 'null'],
  ['fair=false', 'false'],
  ['id=20', '20'],
  ['id=007', '"007"'],
  ['id=1.5', '"1.5"'],
  ['id=true', '"true"'],
  ['id=null', 'null'],
  ['id=9007199254740993', '"9007199254740993"'],
  ['level=1', '"1"'],
  ['level=2', '2'],
  ['level=true', 'true'],
  ['size=2', '2'],
  ['size=3', '"3"'],
  ['tags=1', '["1"]'],
  ['tags=a,b tags=[c]', '["a,b","[c]"]'],
  ['tags=["a","b"]', '["a","b"]'],
  ['counts=1 counts=2', '[1,2]'],
  ['pair=1 pair=1', '["1",1]'],
  ['rows={"a":1}', '[{"a":1}]'],
  ['filter={"__proto__":{"a":1}}', '{"__proto__":{"a":1}}'],
  ['any=1.10', '"1.10"'],
  ['any={"a":1}', '{"a":1}'],
  ['any=1 any=a', '[1,"a"]'],
])('%s is %s', (line, json) => {
  expect(argumentsOf(line)).toBe(`{"${line.split('=')[0]}":${json}}`);
});

test('a word replaces the same key of --args', () => {
  expect(argumentsOf('count=2', '{"count": 1, "text": "a"}')).toBe('{"count":2,"text":"a"}');
});

test.each([
  ['count=many', 'count takes a whole number, but got "many".'],
  ['count=1.5', 'count takes a whole number'],
  ['count=', 'count takes a whole number'],
  ['ratio=1,5', 'ratio takes a number, or null'],
  ['fair=yes', 'fair takes true or false'],
  ['tags=[a,b]', 'tags takes a JSON array'],
  ['counts=1,2', 'Each item of counts takes a whole number'],
  ['filter={a:1}', 'filter takes a JSON object'],
  ['text=a text=b', 'text is given 2 times'],
  ['cuont=1', 'no parameter "cuont". Did you mean "count"? It takes: text, count'],
  ['constructor=1', 'no parameter "constructor"'],
  ['__proto__={"a":1}', '__proto__'],
  ['count', '"count" is not KEY=VALUE'],
  ['=1', 'is not KEY=VALUE'],
  ['text=caf\ufffd', 'not UTF-8'],
])('%s is a usage error', (line, message) => {
  expect(() => argumentsOf(line)).toThrow(
    expect.objectContaining({ code: 'config', message: expect.stringContaining(message) }),
  );
});

test('under search, the values are typed by the tool that is named', async () => {
  const cwd = project({
    'flowforge.config.yaml': 'plugins: [./echo.mjs]\nsearch: true\npreset: essential\nstore: ":memory:"',
    'echo.mjs': `import { defineTool } from 'flowforge-mcp';
      export const echo = defineTool({ name: 'echo', description: 'Give back the arguments that it got.',
        input: ${JSON.stringify(SCHEMA)}, run: (args) => JSON.stringify(args) });`,
  });
  expect(await runInProcess(['call', 'echo', 'text=20', 'id=20', 'tags=1'], { cwd })).toMatchObject({
    status: 0,
    stdout: '{"text":"20","id":20,"tags":["1"]}\n',
  });
  expect(await runInProcess(['call', 'echo', 'count=a'], { cwd })).toMatchObject({ status: 2, stdout: '' });
});
