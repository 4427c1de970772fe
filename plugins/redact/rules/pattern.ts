// An operator's pattern. re2js compiles it, and this file finds all its matches in linear time.
// re2js's own search is linear for one match, but for `a.*z|a` it reads the rest of the text again for each.
// So a backward pass first notes which instructions can still lead to a match, and the forward pass follows only those.
import { RE2JS, RE2JSSyntaxException } from 're2js';
import { Automaton, type Program, type State } from './automaton.js';
import type { Detector, Report } from './detector.js';

/** The worst time for a character grows with the size of the program. */
const MOST_INSTRUCTIONS = 2000;
/** The states of this many characters are in memory at once. */
const BLOCK = 4096;
const NEEDS_BACKTRACKING = /^(?:\(\?<?[=!]|\(\?>|\\[1-9k]|[*+?}]\+$)/;

/** Why a pattern cannot be used, if it cannot. */
export function problemOf(pattern: string): string | undefined {
  // These two are valid, and would silently match nothing.
  if (pattern.includes('\b'))
    return 'The pattern has a backspace, which is what \\b means in double quotes. Use single quotes in YAML, and \\\\b in JSON.';
  if (/^\/.+\/[gimsu]{0,5}$/.test(pattern))
    return 'Write the pattern without slashes around it, and (?i) before it to ignore case. For a real slash at its start, write [/].';
  try {
    const program = programOf(pattern);
    if (program.inst.length > MOST_INSTRUCTIONS)
      return 'The pattern is too large. Lower its counts, as in {1,100}, or split it into several rules.';
    if (new Automaton(program).matchesEmpty())
      return 'The pattern matches the empty text. Make it need at least one character, as with + in place of *.';
    return undefined;
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    // Only the construct is quoted, since the rest of a pattern may spell out a secret.
    const construct = NEEDS_BACKTRACKING.exec(error.getPattern() ?? '')?.[0];
    return construct
      ? `The pattern needs backtracking at \`${construct}\`. Patterns run in linear time, so they have RE2's syntax: no lookahead, lookbehind or backreference. To match a whole word, use \\b.`
      : `The pattern is not valid RE2 syntax: ${error.getDescription()}.`;
  }
}

export function compilePattern(pattern: string): Detector {
  const automaton = new Automaton(programOf(pattern));
  return {
    mayMatch: (text) =>
      text.length > BLOCK || automaton.readBack(text, 0, text.length, automaton.atEnd(text)).hasStart,
    scan: (text, report) => scan(automaton, text, report),
  };
}

function programOf(pattern: string): Program {
  return RE2JS.compile(pattern).re2().prog;
}

function* scan(automaton: Automaton, text: string, report: Report): Iterable<void> {
  const blocks: { from: number; to: number; after: State; hasStart: boolean }[] = [];
  for (let to = text.length, after = automaton.atEnd(text); to > 0; ) {
    let from = Math.max(0, to - BLOCK);
    if (widthAt(text, from - 1) === 2) from--;
    const { state, hasStart } = automaton.readBack(text, from, to, after);
    blocks.push({ from, to, after, hasStart });
    [to, after] = [from, state];
    yield;
  }

  const states = new Array<State>(Math.min(text.length, BLOCK) + 2);
  /** Where the match that is being followed starts, and its next instruction. */
  let start = 0;
  let next: number | undefined;
  for (const { from, to, after, hasStart } of blocks.reverse()) {
    if (next === undefined && !hasStart) continue;
    automaton.readBack(text, from, to, after, states);
    for (let index = from; index < to; index += widthAt(text, index)) {
      const state = states[index - from] as State;
      if (next !== undefined) {
        next = automaton.follow(state, next);
        if (next === undefined) report(start, index);
      }
      if (next === undefined && state.isStart) {
        start = index;
        next = automaton.follow(state);
      }
    }
    yield;
  }
  if (next !== undefined) report(start, text.length);
}

function widthAt(text: string, index: number): number {
  return (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
}
