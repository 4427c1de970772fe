import type { Call, CallNotice } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { guard } from '../support/hooks.js';
import { testHost, tool } from '../support/test-host.js';

const work = tool('work', {
  async run(_, ctx) {
    ctx.progress(1, 2, 'first');
    ctx.progress(2, 2, 'second');
    await new Promise(setImmediate);
    return 'done';
  },
});
const ask = tool('ask', { run: async (_, ctx) => `${await ctx.confirm('Sure?')}` });

async function progressThrough(run: (call: Call, notice: CallNotice) => unknown) {
  const host = await testHost({ plugins: [guard('notice', run), work] });
  const seen: unknown[] = [];
  const { text } = await host.call('work', {}, { onProgress: ({ message }) => seen.push(message) });
  return [...seen, text];
}

test('a notice hook may replace a notice', async () => {
  const named = ({ name }: Call) => ({ type: 'progress', progress: { progress: 1, message: name } });
  expect(await progressThrough(named)).toEqual(['work', 'done']);
});

test('a notice is dropped if its hook throws or is async, and the call goes on', async () => {
  const failOnFirst = (_: Call, notice: CallNotice) => {
    if (JSON.stringify(notice).includes('first')) throw new Error('no');
  };
  expect(await progressThrough(failOnFirst)).toEqual(['second', 'done']);
  expect(await progressThrough(async (call, notice) => failOnFirst(call, notice))).toEqual(['done']);
});

test('a call fails without asking if the hook throws on its question', async () => {
  const host = await testHost({ plugins: [guard('notice', () => JSON.parse('')), ask] });
  expect(await host.call('ask', {}, { answers: [true] })).toMatchObject({
    isError: true,
    asked: [],
    text: expect.stringContaining('has a question that cannot be sent'),
  });
});
