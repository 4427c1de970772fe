// Numbers and times as people read them. Times are epoch milliseconds, shown in the browser's zone.

const CLOCK = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
const DAY = { month: 'short', day: 'numeric' } as const;
const clock = new Intl.DateTimeFormat('en', CLOCK);
const dayAndClock = new Intl.DateTimeFormat('en', { ...DAY, ...CLOCK });
const dayAndMinute = new Intl.DateTimeFormat('en', { ...DAY, ...CLOCK, second: undefined });
const full = new Intl.DateTimeFormat('en', { year: 'numeric', ...DAY, ...CLOCK, timeZoneName: 'short' });
const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const percent = new Intl.NumberFormat('en', { style: 'percent', maximumFractionDigits: 1 });

/** `14:03:27` today, and `Mar 4, 14:03:27` on another day. */
export function formatTime(time: number): string {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  return (isToday ? clock : dayAndClock).format(time);
}

/** `Mar 4, 14:03`. */
export function formatMinute(time: number): string {
  return dayAndMinute.format(time);
}

export function formatDateTime(time: number): string {
  return full.format(time);
}

/** `5 min ago` or `in 3 h`. */
export function formatRelative(time: number, now: number = Date.now()): string {
  const seconds = Math.abs(now - time) / 1000;
  if (seconds < 5) return 'just now';
  const [size, unit] =
    seconds < 60 ? [1, 's'] : seconds < 3600 ? [60, 'min'] : seconds < 172_800 ? [3600, 'h'] : [86_400, 'd'];
  const span = `${Math.floor(seconds / size)} ${unit}`;
  return time < now ? `${span} ago` : `in ${span}`;
}

/** `0.4 ms`, `212 ms`, `1.25 s`, `3.5 min` or `2 h`. */
export function formatDuration(ms: number): string {
  if (ms < 10) return `${Number(ms.toFixed(1))} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${short.format(ms / 1000)} s`;
  return ms < 3_600_000 ? `${short.format(ms / 60_000)} min` : `${short.format(ms / 3_600_000)} h`;
}

/** `12,345`. */
export function formatNumber(value: number): string {
  return whole.format(value);
}

/** `12.3K`. */
export function formatCompact(value: number): string {
  return compact.format(value);
}

/** `840 chars` or `12.3K chars`. */
export function formatSize(chars: number): string {
  return `${formatCompact(chars)} ${chars === 1 ? 'char' : 'chars'}`;
}

/** A share that is not nothing is never shown as `0%`. */
export function formatPercent(share: number): string {
  return share > 0 && share < 0.001 ? '<0.1%' : percent.format(share);
}

/** `1 call` or `1,200 calls`. */
export function plural(count: number, noun: string, many: string = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : many}`;
}

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[[\]{},:]|\s+/g;
const MAX_INDENT = 20;

/** A long line of JSON on many, with nothing but its spacing changed. Any other text stays as it is. */
export function indentJson(text: string): string {
  if (text.length <= 100 || text.length > 200_000 || !/^[[{].*$/.test(text)) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const line = (change: number) => {
    depth += change;
    return `\n${'  '.repeat(Math.min(depth, MAX_INDENT))}`;
  };
  return text.replace(JSON_TOKEN, (token) => {
    if (token === '{' || token === '[') return token + line(1);
    if (token === '}' || token === ']') return line(-1) + token;
    return token === ',' ? token + line(0) : token === ':' ? ': ' : token.trim();
  });
}
