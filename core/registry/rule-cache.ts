// Remembers, in the user's cache folder, the listings in which the rules found no error. It stores only digests, each of
// all that the rules read, so a listing or a setting that has changed is always checked.
import { createHash } from 'node:crypto';
import { type CacheSlot, cacheSlot } from '../loader/compile-cache.js';
import { stringifyJson } from '../model/exact-json.js';
import { memberOf } from '../model/json.js';
import { isJudgedAlone, judge, type Subject } from '../rules/index.js';

/** A hash of the source in core/, which bundle.js fills in. Code that is run from its source has no cache. */
declare const BUILD_HASH: string | undefined;

const MAX_DIGESTS = 10_000;
const SAVE_MS = 1000;

export class RuleCache {
  private slot?: CacheSlot;
  /** The least recently used first. */
  private passed?: Set<string>;
  /** Set while there is something to save. */
  private timer?: NodeJS.Timeout;

  /** Each `owner`, such as a config, has a file of its own. */
  constructor(private readonly owner: string) {}

  /** As the rules' own `judge`. A run that gives warnings or compares tools is not cached. */
  readonly judge: typeof judge = (subjects, settings = {}) => {
    if (typeof BUILD_HASH !== 'string' || !subjects.every((one) => isJudgedAlone(one, settings)))
      return judge(subjects, settings);
    // Node's version decides which characters are letters, and which patterns compile.
    this.slot ??= cacheSlot(this.owner, [BUILD_HASH, process.version], 'rules');
    this.passed ??= new Set(this.slot.code?.split('\n'));
    const unknown = new Map<Subject, string | undefined>();
    const ofSettings = hash(settings);
    for (const subject of subjects) {
      const digest = digestOf(subject, ofSettings);
      if (digest && this.passed.delete(digest)) this.passed.add(digest);
      else unknown.set(subject, digest);
    }
    if (unknown.size === 0) return new Map();
    const findings = judge([...unknown.keys()], settings);
    for (const [subject, digest] of unknown) if (digest && !findings.has(subject)) this.add(digest);
    return findings;
  };

  save(): void {
    if (!this.timer) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.passed = new Set([...(this.passed ?? [])].slice(-MAX_DIGESTS));
    this.slot?.fill([...this.passed].join('\n'));
  }

  private add(digest: string): void {
    this.passed?.add(digest);
    this.timer ??= setTimeout(() => this.save(), SAVE_MS).unref();
  }
}

/** `undefined` for a subject that is not JSON. */
function digestOf(subject: Subject, ofSettings: string): string | undefined {
  // Most fields repeat the listing's.
  const fields = Object.entries(subject).filter(([key, value]) => value !== memberOf(subject.listing, key));
  try {
    return hash([fields, ofSettings]);
  } catch {
    return undefined;
  }
}

/** Not `digest()`, which takes long to sort the keys. */
function hash(value: unknown): string {
  return createHash('sha256').update(stringifyJson(value)).digest('base64url');
}
