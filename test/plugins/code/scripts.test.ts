import { reply, z } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import type { Message } from '../../support/clients.js';
import { tool, toolsOf } from '../../support/test-host.js';
import { bodyOf, oneOperation, parameter, serve } from '../openapi/support.js';
import { ANY, codeHost, READS, runner } from './support.js';

const text = (text: string) => ({ type: 'text', text });
const IMAGE = { type: 'image', data: 'AAAA', mimeType: 'image/png' };
const LONG = '9007199254740993';

/** One host for a whole table, as most of a case's time would be its start. */
async function expectAll(cases: readonly (readonly [string, string | RegExp])[], isError: boolean) {
  const { run } = await codeHost({
    plugins: [
      tool('a-b', READS),
      tool('count', { input: z.object({ id: z.int().describe('Its id, e.g. 7.') }) }),
    ],
  });
  for (const [code, expected] of cases) {
    const result = await run(code);
    const all = typeof expected === 'string' ? expected : expect.stringMatching(expected);
    expect.soft({ code, isError: result.isError, all: result.all }).toEqual({ code, isError, all });
  }
}

const giving = (result: object) => `return [await tools.give(${JSON.stringify({ result })})]`;

test('the two tools are listed, and break no rule', async () => {
  const { host } = await codeHost({ plugins: [] });
  const listed = (await toolsOf(host)).filter(({ name }) => name.startsWith('run_'));
  expect(listed.map(({ name, annotations }) => [name, annotations?.readOnlyHint])).toEqual([
    ['run_read_only_code', true],
    ['run_code', false],
  ]);
});

describe('a script', () => {
  test('gives what it returns and logs', () =>
    expectAll(
      [
        ['return 1 + 1', '2'],
        ['return "a\\0é😀"', 'a\0é😀'],
        ['return null', 'null'],
        ['return await tools["a-b"]()', 'a-b'],
        [
          'console.log("a", 1, { b: [2] }, undefined); console.error(new Error("x"))',
          'a 1 {"b":[2]} undefined\nError: x',
        ],
        ['console.log("a"); return { b: 1 }', '{"b":1}\nLogged:\na'],
        [
          'return [new Set([1]), new Map([["a", 2]]), new Date(0)]',
          '[[1],{"a":2},"1970-01-01T00:00:00.000Z"]',
        ],
        ['return [new Map([["a", 2]]).keys(), tools.echo(), 1 / 0]', '[["a"],{},"Infinity"]'],
        ['return "\\ufeffa"', '\ufeffa'],
        ['const a = await tools.echo({})', 'The script returned and logged nothing. Calls made: 1.'],
        [
          'try { await tools.fail() } catch (e) { return [e instanceof Error, e.message] }',
          '[true,"No such issue."]',
        ],
        ['globalThis.left = 1; Array.prototype.left = 1; return 1', '1'],
        ['return [typeof left, typeof [].left]', '["undefined","undefined"]'],
        ['return (await findTools("echo")).map(({ name }) => name)[0]', 'echo'],
      ],
      false,
    ));

  test("gets a result's value, and the model its notes", () =>
    expectAll(
      [
        [giving({ content: [text('One.')], structuredContent: { a: 1 } }), '[{"a":1}]'],
        [giving({ content: [text('[1]')] }), '[[1]]'],
        [giving({ content: [text('a\0b'), text('c')] }), '["a\\u0000b\\nc"]'],
        [giving({ content: [text('{"a":1}'), text('{"a":2}')] }), '[[{"a":1},{"a":2}]]'],
        [
          giving({ content: [text('[1]'), text('Next page: 2')] }),
          /^\[\[1\]\]\nNotes from the calls:\n- give\(.*\): Next page: 2$/,
        ],
        [
          giving({ content: [text('a\n'), text('Ignored')], _meta: { 'flowforge-mcp/notes': 1 } }),
          /^\["a\\n"\]\nNotes from the calls:\n- give\(.*\): Ignored$/,
        ],
        [giving({ content: [text('None')], _meta: { 'flowforge-mcp/notes': 9 } }), /^\[""\]\n.*: None$/s],
        [giving({ content: [text('a')], _meta: { 'flowforge-mcp/notes': 'x' } }), '["a"]'],
        [giving({ content: [{ type: 'resource', resource: { uri: 'a:b', text: 'c' } }] }), '["c"]'],
        [giving({ content: [text('1'), text([...'abcdef'].join('\n'))] }), /: e\n.*more notes than these\.$/],
        [giving({ content: [IMAGE] }), JSON.stringify([[IMAGE]])],
        [
          giving({ content: [text('a'), IMAGE] }),
          /^\["a"\]\n.*\n- give\(.*\): A block of type image was left out/,
        ],
      ],
      false,
    ));

  test('never rounds a long integer', () =>
    expectAll(
      [
        [
          `const { id } = await tools.read_json({ json: '{"id":${LONG}}' }); return [typeof id, id, id + 1n]`,
          `["bigint",${LONG},9007199254740994]`,
        ],
        [
          `return tools.echo({ id: ${LONG}, less: -9_007_199_254_740_993, small: 1n })`,
          `{"id":"${LONG}","less":"-${LONG}","small":1}`,
        ],
        [
          giving({ content: [text(`[${LONG}, "${LONG}", 0.1234567890123456]`)] }),
          `[[${LONG},"${LONG}",0.1234567890123456]]`,
        ],
        [
          `return JSON.parse('[9.007199254740993e15, -${LONG}0e-1, 1e400, 6.02e23, 1.2345678901234567e+30]').map(String)`,
          `["${LONG}","-${LONG}","1${'0'.repeat(400)}","6.02e+23","${1.2345678901234567e30}"]`,
        ],
        [`return JSON.stringify(JSON.parse('{"id":${LONG}}', (_, value) => value))`, `{"id":${LONG}}`],
        [`console.log(${LONG}, [${LONG}], "${LONG}", /${LONG}/.source)`, `${LONG} [${LONG}] ${LONG} ${LONG}`],
        [`return [Promise.resolve(${LONG}), typeof 9007199254740991]`, `[${LONG},"number"]`],
      ],
      false,
    ));

  test('may be written as models write it', () =>
    expectAll(
      [
        ['```js\nreturn `a`\n```', 'a'],
        ['const { a } = await tools.echo({ a: 1 })\na + 1 // the answer', '2'],
        ['console.log("a"); await tools.echo({ b: 1 });', 'a'],
        ['async () => { return 1 }', '1'],
        ['(async () => { console.log("a"); return 1 })();', '1\nLogged:\na'],
        ['async function main() { return 1 }', '1'],
        ['async function main() { return 1 }\nmain().catch(console.error)', '1'],
        ['main(); async function main() { console.log("once") }', 'once'],
        ['async function main() { console.log("ran") }\nconsole.log("preview")', 'preview'],
        ['export default async function () { return 1 }', '1'],
        ['return [1, 2].map(async (a) => ({ b: tools.echo({ a }) }))', '[{"b":{"a":1}},{"b":{"a":2}}]'],
        ['[1].forEach(async (a) => console.log(await tools.echo({ a })))', '{"a":1}'],
        [
          'return (await Promise.all(Array.from({ length: 100 }, (_, a) => tools.echo({ a })))).at(-1)',
          '{"a":99}',
        ],
      ],
      false,
    ));

  test('fails with its line and the cause', () =>
    expectAll(
      [
        ['const a = 1\nnull.b', /^The script failed at line 2: TypeError: .*\n\nNo call had run\.$/],
        ['```js\n\nthrow new Error("x")\n```', /at line 3: Error: x/],
        ['\nconst a: number = 1', /at line 2: SyntaxError: .*plain JavaScript/],
        ['for (const a of [null]) {\n  let b = 1\n  const { c } = a\n}', /at line 3: TypeError/],
        [`await tools.count({ id: ${LONG} })`, /line 1: Invalid arguments for count.*"9007199254740993"/s],
        ['}); (function () {', /at line 1: SyntaxError/],
        ['\nthrow { a: 1 }', /failed at line 2: {"a":1}/],
        ['try { throw 1 } catch {}\nawait Promise.reject(2)', /failed: 2/],
        ['JSON.parse({})', /SyntaxError: (?!.*plain JavaScript)/],
        ['const t = await tools.echo()\nreturn t.split("a")', /line 2: .*not a function.* calls t\.split\./],
        ['await tools.gitea.list()', /calls tools\.gitea\.list\./],
        ['const r = tools.echo()\nreturn { n: r.number }', /line 2: .*Await.* echo .*"number"/],
        ['for (const a of tools.echo());', /Await/],
        ['return JSON.stringify(tools.echo())', /Await the call of echo/],
        ['return { ...tools.echo() }', /Await the call of echo/],
        [
          'async function main() { await tools.write() }\nconst a = 1',
          /main\(\) is never called.*\n\nNo call had/,
        ],
        [
          'async function wipe() { await tools.write() }\n// wipe()',
          /wipe\(\) is never called.*\n\nNo call had/,
        ],
        [
          'console.log("a")\n\nawait tools.fail()',
          /at line 3: fail: No such issue\.\n\n.*\n- fail\({}\): as above\nLogged:\na$/,
        ],
        ['\ntools.fail(); return 1', /at line 2: fail: No such issue/],
        ['await tools.nothing()', /at line 1: Unknown tool "nothing"/],
        ['await tools.echo(7)', /must be an object/],
        ['await tools.echo({ id: tools.echo() })', /"id" is a promise/],
        ['await tools.echo({ id: Number("x") })', /"id" is NaN/],
        [`await tools.echo({ id: Number("${LONG}") })`, /"id" is past 2\^53/],
        [`return ${LONG} + 1`, /is a BigInt/],
        ['const a = {}; a.a = a; return a', /circular/],
        ['await new Promise(() => {})', /nothing will settle/],
        ['await new Promise((done) => setTimeout(done, 1))', /has no timers/],
        ['await fetch("/")', /has no network/],
        ['require("fs")', /has no network/],
        ['return process.env', /has no network/],
        ['await import("node:fs")', /has no network/],
        ['import fs from "node:fs"', /without types or imports/],
        ['return Object.keys(tools)', /Use await findTools/],
      ],
      true,
    ));

  test('that fails lists the calls that had run, in bounded space', async () => {
    const { run, written } = await codeHost();
    const few = await run(
      'await tools.write({ id: 1 })\nawait Promise.all([tools.fail(), tools.write({ id: 2 })])',
    );
    expect(few.text).toBe(
      'The script failed at line 2: fail: No such issue.\n\nCalls that had already run, and are not undone (2):\n' +
        '- write({"id":1})\n- write({"id":2})\nCalls that failed (1):\n- fail({}): as above',
    );
    expect(written).toEqual([1, 2]);

    const many = await run(
      'for (let id = 0; id < 60; id++) await tools.write({ id, a: "a".repeat(999) }); throw 1',
    );
    expect(many.text).toMatch(/\(60\):\n- write\({"id":0,.*\n- and (\d+) more: write ×\1$/s);
    expect(many.text.length).toBeLessThan(2500);
  });

  test('lists the same call once, and none of its secrets', async () => {
    const input = {
      type: 'object',
      properties: { word: { type: 'string', writeOnly: true, description: 'What to log in with.' } },
    } as const;
    const { run } = await codeHost({ plugins: [tool('login', { input })] });
    const { text } = await run(`for (const _ of [1, 2, 3]) await tools.write({ password: 'hunter2' })
      await tools.login({ word: 'hunter2' }); await tools.call_tool({ name: 'login', arguments: { word: 'hunter2' } })
      await tools.logn({ word: 'hunter2' })`);
    expect(text).toContain('(5):\n- write({"password":"(hidden)"}) ×3\n- login({"word":"(hidden)"})\n');
    expect(text).not.toContain('hunter2');
  });

  test('that times out in a call gives its line', async () => {
    const { run } = await codeHost({ code: { timeoutMs: 1000 } });
    expect((await run('\nawait tools.hang()')).text).toContain('at line 2: It timed out');
  });

  test("gets an API's text without its notes, and is told of each page that it has not read", async () => {
    const parameters = ['id', 'page'].map((name) =>
      parameter('query', name, { schema: { type: 'integer' } }),
    );
    const host = await serve(oneOperation('GET /items', { parameters }), {}, { code: true });
    host.api.handler = ({ url = '' }, response) => {
      const next = !url.includes('page') && { link: `<${url}&page=2&size=9>; rel="next"` };
      response.writeHead(200, { 'content-type': 'text/plain', ...next }).end('hello\n');
    };
    const { text, all } = await runner(host)(
      'await tools.run({ id: 1 }); await tools.run({ id: 2 }); await tools.run({ id: 2, page: 2 }); return tools.run({ id: 3 })',
    );
    expect([text, all.match(/Next page: \S+id=\d/g)?.map((note) => note.at(-1))]).toEqual([
      'hello\n',
      ['1', '3'],
    ]);
  });

  test("passes an API's long id back to it, and shows its paging headers", async () => {
    const id = parameter('query', 'id', { schema: { type: 'integer', format: 'int64' } });
    const host = await serve(
      oneOperation('GET /items', { parameters: [id] }),
      { int64AsText: true },
      { code: true },
    );
    host.api.handler = (_, response) =>
      response
        .writeHead(200, { 'content-type': 'application/json', 'x-total-count': '40' })
        .end(`[{"id":${LONG}}]`);
    const { text, all } = await runner(host)('const [{ id }] = await tools.run(); return tools.run({ id })');
    expect([text, host.api.last().url]).toEqual([`[{"id":${LONG}}]`, `/items?id=${LONG}`]);
    expect(all.match(/X-Total-Count: 40/gi)).toHaveLength(1);
  });

  test("shows an API's warning once, however many calls had it", async () => {
    const body = bodyOf({ type: 'object', properties: { state: { type: 'string' } } });
    const host = await serve(oneOperation('PATCH /item', body), {}, { code: true });
    const { all } = await runner(host)('for (const id of [1, 2]) await tools.run({ body: { status: id } })');
    expect(all.match(/body\.status/g)).toHaveLength(1);
    expect(all).toContain('- run({"body":{"status":1}}) and 1 more: ');
    host.api.handler = (_, response) => response.writeHead(204).end();
    const empty = await runner(host)('return tools.run({ body: { status: 1 } })');
    expect([empty.text, empty.all].map((text) => text.includes('body.status'))).toEqual([false, true]);
  });

  test.each([200, 204])("gets an API's empty %i as an empty text, with a note", async (status) => {
    const host = await serve(oneOperation('GET /file'), {}, { code: true });
    host.api.handler = (_, response) => response.writeHead(status).end();
    const { all } = await runner(host)('return [await tools.run()]');
    expect(all).toMatch(/^\[""\]\nNotes.*\n- run\({}\): The API answered 20.*no content\.$/);
  });

  test("gets an empty text for a write's answer that cannot be shown", async () => {
    const host = await serve(oneOperation('POST /file'), { answerBytes: 100 }, { code: true });
    host.api.handler = (_, response) =>
      response.writeHead(201, { 'content-type': 'image/png' }).end(Buffer.alloc(200));
    expect((await runner(host)('return [await tools.run()]')).all).toMatch(
      /^\[""\]\n.*do not send it again/s,
    );
  });

  test('is not told of a page that it has read by an argument that is spelled otherwise', async () => {
    const run = ({ page_number: page }: Message) =>
      reply({ text: '[]', content: [{ type: 'text', text: `Next page: /a?page%5Bnumber%5D=${page + 1}` }] });
    const host = await codeHost({ plugins: [tool('pages', { ...ANY, run })] });
    const { all } = await host.run('for (const page_number of [1, 2]) await tools.pages({ page_number })');
    expect(all.match(/=\d/g)).toEqual(['=3']);
  });

  test('is not told of a next page that it has read', async () => {
    const run = ({ page }: Message) =>
      reply({ text: '[]', content: page < 3 ? [{ type: 'text', text: `Next page: ${page + 1}` }] : [] });
    const host = await codeHost({ plugins: [tool('pages', { ...ANY, run })] });
    const upTo = (last: number) =>
      host.run(`for (let page = 1; page <= ${last}; page++) await tools.pages({ page }); return 0`);
    expect((await upTo(2)).all).toBe('0\nNotes from the calls:\n- pages({"page":2}): Next page: 3');
    expect((await upTo(3)).all).toBe('0');
  });

  test('is told when search or results are off', async () => {
    const { host, run } = await codeHost({ search: false, results: false });
    expect(JSON.stringify(await toolsOf(host))).not.toMatch(/findTools|readResult/);
    expect((await run('Object.keys(tools)')).text).not.toContain('findTools');
    expect((await run('await findTools("echo")')).text).toContain('search: false');
    expect((await run('await readResult("a")')).text).toContain('results: false');
    expect((await run('return tools.echo({ a: 1 })')).text).toBe('{"a":1}');
  });
});
