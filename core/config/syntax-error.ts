// Says where and why a config cannot be parsed. The parsers quote the text, which may hold a secret.
import { foreignCommentLine, jsonProblem } from '../model/json-text.js';

export function describeSyntaxError(error: unknown, text: string): string {
  const { message, reason, mark } = error as Error & { reason?: string; mark?: { line: number } };
  if (!mark) {
    const problem = error instanceof SyntaxError ? jsonProblem(text) : '';
    return `It cannot be parsed${problem}. JSON takes double quotes, // for a comment, and no trailing commas.`;
  }
  const comment = foreignCommentLine(text, mark.line + 1);
  if (comment) return `It cannot be parsed at line ${comment}: in YAML, a comment starts with #.`;
  const cause = (reason ?? message).replace(/(:| !<| ?").*/s, '');
  return `It cannot be parsed at line ${mark.line + 1}: ${cause}. ${yamlFix(cause, text)}`;
}

function yamlFix(cause: string, text: string): string {
  if (/\b(tag|alias|anchor)\b/.test(cause)) return 'Put a value that starts with !, * or & in quotes.';
  return cause.includes('flow collection') && /[:,[]\s*\$\{/.test(text)
    ? 'Between { } or [ ], put a placeholder in quotes.'
    : 'Correct its syntax.';
}
