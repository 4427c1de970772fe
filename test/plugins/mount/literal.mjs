// A 2025 server whose answers are JSON text, which can hold what a JavaScript number cannot. As a program it serves stdio.
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';

const SCHEMA = '{"type":"object","properties":{"id":{"type":"integer","maximum":9223372036854775807}}}';
const TOOL = `{"name":"say","description":"Answers as it is told.","inputSchema":${SCHEMA},"outputSchema":${SCHEMA}}`;
const { PROMPTS_NEED } = process.env;

const ANSWERS = {
  initialize: () => '"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{}}}',
  'tools/list': () => `"result":{"tools":[${TOOL}]}`,
  'prompts/list': () =>
    PROMPTS_NEED && !existsSync(PROMPTS_NEED)
      ? '"error":{"code":-32603,"message":"The database is down"}'
      : '"result":{"prompts":[{"name":"say"}]}',
  'tools/call': (params) => params.arguments.answer,
  'prompts/get': (params) => params.arguments.answer,
};

export function answerTo({ id, method, params }) {
  if (id === undefined) return undefined;
  const answer = ANSWERS[method]?.(params) ?? '"error":{"code":-32601,"message":"Method not found"}';
  return `{"jsonrpc":"2.0","id":${id},${answer}}`;
}

if (process.argv[1] === import.meta.filename) {
  for await (const line of createInterface(process.stdin)) {
    const answer = answerTo(JSON.parse(line));
    if (answer) console.log(answer);
  }
}
