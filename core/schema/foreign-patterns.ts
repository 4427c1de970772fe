// Reads the patterns of an input schema that was written for another language's regular expressions, such as Python's.
import type { CodeOptions } from 'ajv';
import type { JsonObject } from '../model/json.js';
import { unicodePattern } from './dialect.js';
import { mapSchemas, withKeywords } from './map-schemas.js';

const WORD = '\\p{L}\\p{M}\\p{N}_';

/** Respells each `pattern` that clients could not compile. One such as `(?i)^a$` is left out, for its server to check. */
export function withPortablePatterns(root: JsonObject): JsonObject {
  return mapSchemas(root, (schema) =>
    typeof schema.pattern === 'string'
      ? withKeywords(schema, { pattern: unicodePattern(schema.pattern) })
      : schema,
  );
}

/** For Ajv: a pattern also matches if it would with the `\w` of Python, Rust and .NET, which takes "é". */
export const unicodeWords: NonNullable<CodeOptions['regExp']> = Object.assign(
  (pattern: string, flags: string) => {
    const exact = new RegExp(pattern, flags);
    const widened = pattern.replace(/\[(?:\\.|[^\]\\])*\]|\\./gs, (part) =>
      part === '\\w' ? `[${WORD}]` : part.replace(/\\./gs, (one) => (one === '\\w' ? WORD : one)),
    );
    if (widened === pattern) return exact;
    const wide = new RegExp(widened, flags);
    // Ajv tells patterns apart by their text.
    return { test: (text: string) => exact.test(text) || wide.test(text), toString: () => String(exact) };
  },
  { code: 'unicodeWords' },
);
