import type { z } from 'zod';
import { didYouMean } from './suggest.js';

/** One sentence for each mistake in settings that a person wrote. It never quotes a value, which may be a secret. */
export function explainIssues(error: z.ZodError, schema: z.core.$ZodType): string[] {
  return error.issues.flatMap((issue) => {
    const path = issue.path.map(String);
    if (issue.code !== 'unrecognized_keys') {
      return `${path.length > 0 ? `${path.join('.')}: ` : ''}${issue.message.replace(/\.?$/, '.')}`;
    }
    const known = keysAt(schema, path).filter((key) => !issue.keys.includes(key));
    const choices = known.length > 0 ? ` Remove it, or use one of: ${known.join(', ')}.` : ' Remove it.';
    return issue.keys.map((key) => {
      const below = known
        .filter((parent) => keysAt(schema, [...path, parent]).includes(key))
        .map((parent) => `"${[...path, parent, key].join('.')}"`);
      const fix = below.length > 0 ? ` Did you mean ${below.join(' or ')}?` : didYouMean(key, known);
      return `Unknown key "${[...path, key].join('.')}".${fix || choices}`;
    });
  });
}

function keysAt(schema: z.core.$ZodType, path: readonly string[]): string[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const [step, ...rest] = path;
  if ('innerType' in def) return keysAt(def.innerType, path);
  if (def.type === 'pipe') return [...keysAt(def.in, path), ...keysAt(def.out, path)];
  if (def.type === 'union') return [...new Set(def.options.flatMap((option) => keysAt(option, path)))];
  if (def.type === 'array') return step === undefined ? [] : keysAt(def.element, rest);
  if (def.type !== 'object') return [];
  if (step === undefined) return Object.keys(def.shape);
  return def.shape[step] ? keysAt(def.shape[step], rest) : [];
}
