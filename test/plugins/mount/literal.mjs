// A server whose answers are JSON text, which can hold what a JavaScript number cannot. As a program it serves stdio.
// It speaks 2025, or 2026 if it is told to.
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';

const SCHEMA = '{"type":"object","properties":{"id":{"type":"integer","maximum":9223372036854775807}}}';
const TOOL = `{"name":"say","description":"Answers as it is told.","inputSchema":${SCHEMA},"outputSchema":${SCHEMA}}`;
const { PROMPTS_NEED, ERA } = process.env;

const DISCOVERED = '"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"prompts":{}}}';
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

export function answerTo({ id, method, params }, era = ERA) {
  if (id === undefined) return undefined;
  if (era === '2026' && method === 'server/discover') return `{"jsonrpc":"2.0","id":${id},${DISCOVERED}}`;
  const answer = ANSWERS[method]?.(params) ?? '"error":{"code":-32601,"message":"Method not found"}';
  return `{"jsonrpc":"2.0","id":${id},${answer}}`;
}

if (process.argv[1] === import.meta.filename) {
  for await (const line of createInterface(process.stdin)) {
    const answer = answerTo(JSON.parse(line));
    if (answer) console.log(answer);
  }
}
