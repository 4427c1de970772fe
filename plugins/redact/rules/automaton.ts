// Runs a program of re2js backwards over a text, as a DFA whose states are made when they are first needed.

interface Instruction {
  op: number;
  out: number;
  /** The second choice of an ALT, or the conditions of an EMPTY_WIDTH. */
  arg: number;
  matchRune(codePoint: number): boolean;
}

export interface Program {
  inst: Instruction[];
  start: number;
}

/** What is known of one place in the text. */
export interface State {
  /** A character for each instruction, whose code is 1 if that leads to a match from here. */
  readonly live: string;
  /** Whether a match can start here. */
  readonly isStart: boolean;
  /** The state one character earlier, by that character and the kind of the one before it. */
  earlier: (State | undefined)[];
}

// RE2's numbers for instructions and conditions, which re2js does not export.
const OP = { alt: 1, altMatch: 2, emptyWidth: 4, fail: 5, match: 6, rune: 8, any: 10, anyButNewline: 11 };
const AT = { lineStart: 1, lineEnd: 2, textStart: 4, textEnd: 8, boundary: 16, noBoundary: 32 };

/** The kinds of character that `^`, `$` and `\b` tell apart. `NONE` is outside the text. */
const [OTHER, WORD, NEWLINE, NONE] = [0, 1, 2, 3];
const KINDS = [OTHER, WORD, NEWLINE, NONE];
const ASCII_KINDS = Uint8Array.from({ length: 128 }, (_, code) =>
  code === 10 ? NEWLINE : /\w/.test(String.fromCharCode(code)) ? WORD : OTHER,
);

/** Beyond this many transitions the cache starts again, so that no text can make it grow without bound. */
const MOST_TRANSITIONS = 10_000;

export class Automaton {
  private readonly states = new Map<string, State>();
  private transitions = 0;
  private readonly scratch: Buffer;
  /** The state at the end of a text, by the kind of its last character. */
  private readonly ends: State[];
  /** For each instruction, those that lead to it without reading a character. */
  private readonly sources: number[][];
  /** Characters that every instruction treats alike share a number, and so their transitions. 0 is not yet known. */
  private readonly classes = new Uint16Array(0x110000);
  private readonly classNumbers = new Map<string, number>();

  constructor(private readonly program: Program) {
    this.scratch = Buffer.alloc(program.inst.length);
    this.sources = program.inst.map(() => []);
    for (const [pc, instruction] of program.inst.entries())
      for (const target of choicesOf(instruction)) this.sources[target]?.push(pc);
    this.ends = KINDS.map((before) => this.stateOf([], conditions(before, NONE)));
  }

  matchesEmpty(): boolean {
    return KINDS.some((before) => KINDS.some((after) => this.stateOf([], conditions(before, after)).isStart));
  }

  atEnd(text: string): State {
    return this.ends[kindAt(text, text.length - 1)] as State;
  }

  /** From the state at `to`, gives that at `from` and whether a match can start between. Fills `states` with all of them. */
  readBack(
    text: string,
    from: number,
    to: number,
    after: State,
    states?: State[],
  ): { state: State; hasStart: boolean } {
    let state = after;
    let hasStart = false;
    for (let index = to - 1; index >= from; index--) {
      let code = text.charCodeAt(index);
      if (code >= 0xdc00 && (text.codePointAt(index - 1) ?? 0) > 0xffff)
        code = text.codePointAt(--index) as number;
      const before = kindAt(text, index - 1);
      const key = (this.classes[code] || this.classify(code)) * KINDS.length + before;
      state = state.earlier[key] ?? this.addTransition(state, key, code, before);
      hasStart ||= state.isStart;
      if (states) states[index - from] = state;
    }
    return { state, hasStart };
  }

  /** Takes the pattern's first choice that leads to a match, over one character. `undefined` if the match ends here. */
  follow({ live }: State, from: number = this.program.start): number | undefined {
    const first = this.program.inst[from] as Instruction;
    // Most steps have no choice.
    if (first.op >= OP.rune) return first.out;
    if (first.op === OP.match) return undefined;
    const pending = [from];
    const seen = new Set<number>();
    for (let pc = pending.pop(); pc !== undefined; pc = pending.pop()) {
      const instruction = this.program.inst[pc] as Instruction;
      if (!live.charCodeAt(pc) || seen.has(pc)) continue;
      if (instruction.op >= OP.rune) return instruction.out;
      if (instruction.op === OP.match) break;
      seen.add(pc);
      pending.push(...choicesOf(instruction).reverse());
    }
    return undefined;
  }

  private classify(code: number): number {
    const signature = [kindOf(code), ...this.program.inst.map((one) => Number(reads(one, code)))].join('');
    const number = this.classNumbers.get(signature) ?? this.classNumbers.size + 1;
    this.classNumbers.set(signature, number);
    this.classes[code] = number;
    return number;
  }

  private addTransition(after: State, key: number, code: number, before: number): State {
    if (++this.transitions > MOST_TRANSITIONS) this.forget();
    const readers: number[] = [];
    this.program.inst.forEach((one, pc) => {
      if (after.live.charCodeAt(one.out) && reads(one, code)) readers.push(pc);
    });
    const state = this.stateOf(readers, conditions(before, kindOf(code)));
    after.earlier[key] = state;
    return state;
  }

  private forget(): void {
    for (const state of [...this.ends, ...this.states.values()]) state.earlier = [];
    this.states.clear();
    this.transitions = 0;
  }

  /** The state in which the end of the pattern is live, and `readers`, and whatever leads to those. */
  private stateOf(readers: number[], met: number): State {
    const { inst, start } = this.program;
    const live = this.scratch.fill(0);
    const pending = [...readers, inst.findLastIndex(({ op }) => op === OP.match)];
    for (let pc = pending.pop(); pc !== undefined; pc = pending.pop()) {
      const { op, arg } = inst[pc] as Instruction;
      if (live[pc] || (op === OP.emptyWidth && arg & ~met)) continue;
      live[pc] = 1;
      for (const source of this.sources[pc] as number[]) pending.push(source);
    }
    const key = live.toString('latin1');
    const state = this.states.get(key) ?? { live: key, isStart: live[start] === 1, earlier: [] };
    this.states.set(key, state);
    return state;
  }
}

/** Where an instruction leads without reading a character, the preferred choice first. */
function choicesOf({ op, out, arg }: Instruction): number[] {
  if (op === OP.alt || op === OP.altMatch) return [out, arg];
  return op >= OP.rune || op === OP.match || op === OP.fail ? [] : [out];
}

function reads(instruction: Instruction, code: number): boolean {
  if (instruction.op === OP.any) return true;
  if (instruction.op === OP.anyButNewline) return code !== 10;
  return instruction.op >= OP.rune && instruction.matchRune(code);
}

function kindAt(text: string, index: number): number {
  return index < 0 ? NONE : kindOf(text.charCodeAt(index));
}

function kindOf(code: number): number {
  return code < 128 ? (ASCII_KINDS[code] as number) : OTHER;
}

/** The conditions that hold between two kinds of character. */
function conditions(before: number, after: number): number {
  return (
    (before === NONE ? AT.textStart | AT.lineStart : before === NEWLINE ? AT.lineStart : 0) |
    (after === NONE ? AT.textEnd | AT.lineEnd : after === NEWLINE ? AT.lineEnd : 0) |
    ((before === WORD) === (after === WORD) ? AT.noBoundary : AT.boundary)
  );
}
