/** Says where and why JSON or YAML cannot be parsed. The parsers quote the text, which may hold a secret. */
export function describeSyntaxError(error: unknown, text: string): string {
  const { message, reason, mark } = error as Error & { reason?: string; mark?: { line: number } };
  const cause = (reason ?? message).replace(/(?<=^Unexpected token) .*| in JSON.*|(:| !<| ?").*/s, '');
  const position = jsonPosition(message, text);
  const line = mark ? mark.line + 1 : position >= 0 && text.slice(0, position).split('\n').length;
  const fix = mark ? yamlFix(cause, text) : 'JSON takes double quotes, and no comments or trailing commas.';
  return `It cannot be parsed${line ? ` at line ${line}` : ''}: ${cause || 'it is not JSON'}. ${fix}`;
}

function yamlFix(cause: string, text: string): string {
  if (/\b(tag|alias|anchor)\b/.test(cause)) return 'Put a value that starts with !, * or & in quotes.';
  return cause.includes('flow collection') && /[:,[]\s*\$\{/.test(text)
    ? 'Between { } or [ ], put a placeholder in quotes.'
    : 'Correct its syntax.';
}

// V8 gives a position, or else the stray character with the ten before it.
function jsonPosition(message: string, text: string): number {
  const stray = /^Unexpected token '(.)', (\.{3})?"(.*)"\.{0,3} is not valid JSON$/s.exec(message);
  if (!stray) return Number(/at position (\d+)/.exec(message)?.[1] ?? -1);
  const [, token = '', isCut, excerpt = ''] = stray;
  return text.indexOf(excerpt) + (isCut ? 10 : excerpt.indexOf(token));
}
