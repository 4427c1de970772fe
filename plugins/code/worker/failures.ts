// Words why a script failed, with its line and a hint for the usual mistakes.
import type { Failure } from '../messages.js';

/** The script's name in a stack trace. */
export const FILE = 'script.js';
export const MESSAGE_CHARS = 2000;

export const SYNTAX_HINT =
  'Write the body of an async function in plain JavaScript, without types or imports.';

const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^ReferenceError: (setTimeout|setInterval|setImmediate) is/, 'A script has no timers.'],
  [
    /^ReferenceError: ((fetch|require|process|XMLHttpRequest|WebSocket|Deno|Bun) is|could not load module)/,
    'A script has no network, files, environment or modules. Use tools.NAME(args).',
  ],
  [
    /^ReferenceError: (Buffer|URL|URLSearchParams|Text(En|De)coder|Intl) is/,
    'A script has only standard JavaScript, atob and btoa.',
  ],
  [/^ReferenceError: \w+_\w+ is not defined/, 'If it is a tool, write tools.NAME(args).'],
  [/^TypeError: not a function/, "Check the value's shape: a tool's structured result is an object."],
  [/^TypeError: .*bigint/i, 'An integer past 2^53 is a BigInt, which mixes only with others, such as 1n.'],
];

export function failureOf(message: string, line: number | undefined): Failure {
  const short = message.length > MESSAGE_CHARS ? `${message.slice(0, MESSAGE_CHARS)}…` : message;
  const hint = HINTS.find(([pattern]) => pattern.test(short))?.[1];
  return { message: hint ? `${short}. ${hint}` : short, line };
}

/** The innermost line of the script in a stack trace. */
export function lineIn(stack = ''): number | undefined {
  return Number(/script\.js:(\d+)/.exec(stack)?.[1]) || undefined;
}
