// Finds the stretches of a text that are JSON, whole or cut short, in one pass and without parsing them.

/** An object, an array, or a string that is the whole text. */
const OPENER = /\{(?=\s*")|\[|^"/g;
const BARE_VALUE = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const STRING_STOP = /["\\\n]/g;
/** Within a line, a shorter array is more likely an index, as in `rows[12]`. */
const SHORTEST_ARRAY = 12;

/** The start and end of each stretch. One that is cut short ends after its last whole value. */
export function* jsonSpans(text: string): Generator<readonly [number, number]> {
  for (let from = 0; ; ) {
    OPENER.lastIndex = from;
    const start = OPENER.exec(text)?.index;
    if (start === undefined) return;
    const { end, stop } = text[start] === '"' ? readString(text) : readContainer(text, start);
    const isIndex = text[start] === '[' && end - start < SHORTEST_ARRAY && !startsLine(text, start);
    if (end > start && !isIndex) yield [start, end];
    from = Math.max(stop, start + 1);
  }
}

/** The place after the value that starts here, which is `start` if none does. For a string that is not closed, the negative of where its line ends. */
export function endOfValue(text: string, start: number): number {
  if (text[start] !== '"') {
    BARE_VALUE.lastIndex = start;
    return BARE_VALUE.test(text) ? BARE_VALUE.lastIndex : start;
  }
  for (STRING_STOP.lastIndex = start + 1; STRING_STOP.test(text); STRING_STOP.lastIndex++) {
    const stop = text[STRING_STOP.lastIndex - 1];
    if (stop === '"') return STRING_STOP.lastIndex;
    if (stop === '\n') return -STRING_STOP.lastIndex;
  }
  return -text.length;
}

export function afterSpace(text: string, from: number): number {
  let at = from;
  while (text.charCodeAt(at) <= 32) at++;
  return at;
}

interface Reading {
  /** How far it is JSON. */
  readonly end: number;
  /** Where to look for more. */
  readonly stop: number;
}

function readString(text: string): Reading {
  const end = endOfValue(text, 0);
  return end > 0 && afterSpace(text, end) === text.length ? { end, stop: end } : { end: 0, stop: 0 };
}

function readContainer(text: string, start: number): Reading {
  let end = start;
  let depth = 0;
  let followsValue = false;
  for (let at = start; ; at = afterSpace(text, at)) {
    const character = text[at];
    if (character === '}' || character === ']') {
      end = ++at;
      if (--depth === 0) return { end, stop: end };
      followsValue = true;
    } else if (followsValue) {
      if (character !== ',' && character !== ':') return { end, stop: at };
      if (character === ',') end = at;
      followsValue = false;
      at++;
    } else if (character === '{' || character === '[') {
      depth++;
      at++;
    } else {
      const next = endOfValue(text, at);
      if (next <= at) return { end, stop: Math.abs(next) };
      followsValue = true;
      at = next;
    }
  }
}

function startsLine(text: string, place: number): boolean {
  return place === 0 || text[place - 1] === '\n';
}
