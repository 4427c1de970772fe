// Reports a description that refers to a tool that does not exist.
import { closest, distance } from 'fastest-levenshtein';
import { listOf } from '../../model/json.js';
import { walk } from '../../schema/walk.js';
import type { RuleContext } from '../context.js';
import { parametersIn } from '../parameters.js';
import type { ParsedSubject } from '../parsed-subject.js';
import type { Rule } from '../rule.js';
import { isVerb, namesIn, wordsOfName } from '../text/names.js';
import { quote } from '../text/quote.js';
import { isKnownVerb } from '../text/verbs.js';

const PREFIX = /^[A-Za-z\d]+[_-]/;
const FIELD_ENDING = /_(?:ids?|key|token|secret|url|uri|name|type|at|count|\d\w{0,63})$/;
const CUE = /\b(?:use|using|call|calling|see|try|prefer|via|run|invoke)\s+(?:the\s+)?["'`]?$/i;
const SOURCE = /\b(?:from|returned by|with|after|before|unlike|instead of)\s+["'`]?$/i;
const CUED_SOMEWHERE = /[a-z]_[a-z]|\btool\b|\b(?:use|call)\s/i;
const NOT_A_TOOL =
  /^["'`]?(?::|\s+(?:param|arg|field|option|flag|method|action|operation|mode|scope|permission|event|function|endpoint|propert|filter|command|setting|value))/;

/** A suggestion compares a name with every tool's, so one run makes only this many. */
const MAX_SUGGESTIONS = 50;

export const unknownToolMention: Rule = {
  id: 'unknown-tool-mention',
  *check({ tools }, context) {
    let dataNames: ReadonlySet<unknown> | undefined;
    let suggestions = 0;
    for (const tool of tools) {
      const prefix = PREFIX.exec(tool.name)?.[0];
      for (const { text, at } of [{ text: tool.description, at: undefined }, ...tool.parameters]) {
        for (const name of toolLikeNames(text, prefix)) {
          // A gateway may have added the prefix. A model still finds `shop_get_item` when told `get_item`.
          if (!context.lacks(name) || (prefix && !context.lacks(prefix + name))) continue;
          dataNames ??= new Set(context.subjects.flatMap(dataNamesOf));
          if (dataNames.has(name)) continue;
          const meant = suggestions++ < MAX_SUGGESTIONS ? nearestTool(name, context) : undefined;
          yield {
            on: tool,
            at,
            message: `The description${at ? ` of ${quote(at.path)}` : ''} names ${quote(name)}, but there is no such tool.`,
            fix: `Replace ${quote(name)} with ${meant ? quote(meant) : 'the name of a tool that exists'}, or remove it.`,
          };
        }
      }
    }
  },
};

function toolLikeNames(text: string, prefix: string | undefined): Set<string> {
  const names = new Set<string>();
  if (!(prefix && text.includes(prefix)) && !CUED_SOMEWHERE.test(text)) return names;
  for (const { 0: name, index } of namesIn(text)) {
    if (name.length > 64 || !/[_-]|[a-z][A-Z]/.test(name)) continue;
    const before = text.slice(Math.max(0, index - 24), index);
    const after = text.slice(index + name.length, index + name.length + 16);
    const isPattern = name.endsWith('_') || /^-[*<{]/.test(after);
    const isPathOrSetting = /[./]$/.test(before) || /^(?:\.\w|=)/.test(after);
    if (isPattern || isPathOrSetting) continue;
    const isOfFamily = prefix !== undefined && name.startsWith(prefix) && readsAsTool(name, CUE.test(before));
    if (isOfFamily || isPointedTo(name, before, after)) names.add(name);
  }
  return names;
}

/** Whether the sentence tells the model to use this name as a tool, as in "call update_issue first". */
function isPointedTo(name: string, before: string, after: string): boolean {
  const words = wordsOfName(name);
  // `has_more` and `is_open` are fields.
  const hasVerb = words.some(isKnownVerb) && !/^(?:is|has|can|should)$/.test(words[0] ?? '');
  if (/^["'`]\s+tool\b/.test(after)) return true;
  if (/^\s+tool\b/.test(after)) return name.includes('_') || (hasVerb && CUE.test(before));
  // With another prefix, it may be a tool of another server.
  if (words.length > 2 && !isKnownVerb(words[0] ?? '')) return false;
  if (!hasVerb || /^[A-Z]/.test(name) || NOT_A_TOOL.test(after) || FIELD_ENDING.test(name)) return false;
  // Hyphens and capitals also make plain English and other people's functions: "read-only", "getElementById".
  if (!name.includes('_'))
    return /\b(?:use|call)\s+["'`]?$/i.test(before) && /^["'`]?\s+(?:first|instead|to)\b/.test(after);
  return (
    words.at(-1) !== 'only' && (CUE.test(before) || (SOURCE.test(before) && isKnownVerb(words[0] ?? '')))
  );
}

/** `shop_id`, `read_only` and `gzip-compressed` share a tool's prefix by chance. */
function readsAsTool(name: string, isCued: boolean): boolean {
  const [first = '', ...rest] = wordsOfName(name);
  if (!isVerb(first) && rest.slice(0, -1).some(isVerb)) return true;
  if (FIELD_ENDING.test(name)) return false;
  if (!name.includes('_')) return isCued && rest.length > 1;
  return isCued || !isVerb(first);
}

/** The listing's other names: prompts, resources, parameters, result fields and enum values. */
function dataNamesOf({ name, parameters, subject }: ParsedSubject): unknown[] {
  const output = subject.outputSchema ?? {};
  const fields = [...parameters, ...parametersIn(walk(output), output)];
  const enums = new Set(fields.flatMap(({ schemas }) => schemas.map((branch) => branch.enum)));
  return [name, subject.plugin, ...fields.map(({ at }) => at.name), ...[...enums].flatMap(listOf)];
}

function nearestTool(name: string, { tools }: RuleContext): string | undefined {
  const nearest = closest(
    name,
    tools.map((tool) => tool.name.slice(0, 64)),
  );
  return distance(name, nearest) <= 3 ? nearest : undefined;
}
