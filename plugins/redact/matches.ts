// Decides what must go from a text: the rules' matches and what is left of a cut word, but not the host's own links and ids.
import { inject, Service, Site } from 'flowforge-mcp';
import { merge, type Range } from './edits.js';
import type { CompiledRule } from './rule-sets.js';
import type { RangeFinder } from './text.js';

/** The marker, an error's reference to the log, an approval's id, and where `read_result` says to go on. */
const OWN_WORDS =
  /\[redacted\]|%5Bredacted%5D|log has it under reference [\da-f-]{36}|(?:approval \((?:request )?|rejected request )[\da-f]{20}\b|(?:Go on with|JSON start at) offset \d{1,9}\./g;
const AFTER_ACCOUNT = /(?:\/connect\?plugin=[\w.%+-]{1,200}(?:&paste=1)?&for=[\w-]{1,64})?/y;
/** A word that a cut has ended, or groups such as a card's. */
const CUT_WORD = /[\w@.+/=%~-]/;
const CUT_GROUPS = /(?:\b[A-Z]{0,4}\d[A-Z\d]{0,5} (?:[A-Z]{4} )?){1,8}$/;
const LOOKS_LIKE_DATA = /.{16}|[\d@_]/;
const SHORTEST_CUT_WORD = 8;

@Service()
export class Matches {
  constructor(@inject(Site) private readonly site: Site) {}

  /** `cutMark` is what the host ends a text with when it cuts it before any hook. */
  finder(rules: readonly CompiledRule[], cutMark?: string): RangeFinder {
    const cutIn = (text: string) => (cutMark && text.includes(cutMark) ? cutWords(text, cutMark) : NONE);
    return {
      find: (text, field) => {
        let ranges = cutIn(text);
        for (const { finder } of rules) ranges = merge(ranges, finder.find(text, field));
        return this.withoutOwn(text, ranges);
      },
      findAsync: async (text, field) => {
        let ranges = cutIn(text);
        for (const { finder } of rules) ranges = merge(ranges, await finder.findAsync(text, field));
        return this.withoutOwn(text, ranges);
      },
    };
  }

  private withoutOwn(text: string, ranges: readonly Range[]): readonly Range[] {
    if (ranges.length === 0) return ranges;
    const own = merge(rangesOf(text, OWN_WORDS), this.linksIn(text));
    if (own.length === 0) return ranges;
    let next = 0;
    return ranges.filter(({ start, end }) => {
      while ((own[next]?.end ?? Infinity) < end) next++;
      return (own[next]?.start ?? Infinity) > start;
    });
  }

  private linksIn(text: string): Range[] {
    const page = `${this.site.baseUrl}/account`;
    const links: Range[] = [];
    for (let start = text.indexOf(page); start >= 0; start = text.indexOf(page, AFTER_ACCOUNT.lastIndex)) {
      AFTER_ACCOUNT.lastIndex = start + page.length;
      AFTER_ACCOUNT.test(text);
      links.push({ start, end: AFTER_ACCOUNT.lastIndex });
    }
    return links;
  }
}

const NONE: readonly Range[] = [];

function rangesOf(text: string, pattern: RegExp): Range[] {
  return Array.from(text.matchAll(pattern), ({ index, 0: found }) => ({
    start: index,
    end: index + found.length,
  }));
}

/** No rule knows most of a key, so the word before a cut goes if it may be one. */
function cutWords(text: string, mark: string): Range[] {
  const ranges: Range[] = [];
  for (let end = text.indexOf(mark); end >= 0; end = text.indexOf(mark, end + 1)) {
    let start = end;
    while (CUT_WORD.test(text.charAt(start - 1))) start--;
    start -= CUT_GROUPS.exec(text.slice(Math.max(start - 64, 0), start))?.[0].length ?? 0;
    if (end - start >= SHORTEST_CUT_WORD && LOOKS_LIKE_DATA.test(text.slice(start, end)))
      ranges.push({ start, end });
  }
  return ranges;
}
