// Fills in `${NAME}` and `${file:PATH}` in a JSON or YAML config. `${user:…}` and `${caller:…}` are left for each call.

import { dirname, resolve } from 'node:path';
import { shownPath } from '../diagnostics/explain.js';
import { noteImport } from '../loader/import.js';
import { readTextFile, whyUnreadable } from '../model/files.js';
import { isPlainObject } from '../model/json.js';
import { escapePlaceholders } from '../model/personal.js';
import { nearMisses } from './near-miss.js';
import { configMistake } from './parse.js';
import { isSensitive } from './sensitive.js';

// The escape; a placeholder, which may hold others one level deep; or one that is never closed.
const PLACEHOLDER = /\$\$\{|\$\{((?:[^$}]|\$(?!\{)|\$\{[^${}]*\})*)\}|\$\{/g;
const VARIABLE = /^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$/s;
/** Stands for the `${` of those two meanwhile, to tell them from the same text in a variable or a file. */
const KEPT = '\uffff';
const FORMS = `Write \${NAME}, \${NAME:-default}, \${env:NAME}, \${file:PATH}, \${user:NAME} or \${caller:CLAIM}; or $\${ for a plain \${.`;

export interface PlaceholderSource {
  /** Where the value was written. `${file:PATH}` starts from its folder. */
  readonly file: string;
  /** A text that cannot be filled in becomes `null`, instead of throwing. */
  readonly isLenient?: boolean;
  /** Gives what stands for a text that cannot be filled in, or throws. */
  onMistake?(mistake: Error, path: readonly string[]): unknown;
}

/**
 * Copies a JSON value, which lies at the path `at` of its file, with the placeholders in its texts filled in.
 * What they give is never expanded again.
 */
export function expandPlaceholders(
  written: unknown,
  source: PlaceholderSource,
  at: readonly string[] = [],
): { value: unknown; warnings: string[] } {
  const warnings = new Set<string>();

  function expand(value: unknown, path: readonly string[], previous?: unknown): unknown {
    if (Array.isArray(value)) return value.map((item, i) => expand(item, [...path, `${i}`], value[i - 1]));
    if (isPlainObject(value)) {
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, expand(item, [...path, key])]),
      );
    }
    if (typeof value !== 'string' || !value.includes('${')) return value;
    try {
      return filled(value, path, previous);
    } catch (error) {
      if (source.isLenient) return null;
      if (source.onMistake) return source.onMistake(error as Error, path);
      throw error;
    }
  }

  function filled(value: string, path: readonly string[], previous: unknown): string {
    const place = shownPath(path);
    const { text, unknown } = expandText(value, place, source);
    if (unknown === undefined) return text;
    const problem = `${place}: ${unknown} is not a placeholder that the host knows`;
    if (isSensitive(path, value.replace(PLACEHOLDER, ''), previous)) {
      throw configMistake(source, 'placeholder-unknown', `${problem}. ${FORMS}`);
    }
    warnings.add(`${problem}, so it stays as written. ${FORMS}`);
    return text;
  }

  return { value: expand(written, at), warnings: [...warnings] };
}

/** `unknown` names the first placeholder that was left as it is. */
function expandText(written: string, place: string, source: PlaceholderSource) {
  let unknown: string | undefined;
  const expand = (text: string): string => text.replace(PLACEHOLDER, fill);

  function fill(whole: string, inside: string | undefined, at: number, text: string): string {
    if (whole === '$${') return '${';
    if (/^\$\{(user|caller):/.test(text.slice(at))) {
      if (source.isLenient) throw new Error('It has no value outside a call.');
      return KEPT + whole.slice(2);
    }
    if (inside === undefined) {
      unknown ??= 'a ${ that is not closed';
      return whole;
    }
    const [, name, fallback] = VARIABLE.exec(inside) ?? [];
    const found = name && Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (fallback !== undefined) return found || expand(fallback);
    if (found !== undefined) return found;
    if (name) {
      const message = `${place} uses ${whole}, but ${name} is not set. Set it in the environment, or in .env beside the config.`;
      throw configMistake(source, 'variable-unset', message);
    }
    if (/^file:./.test(inside)) return readText(expand(inside.slice('file:'.length)), place, source);
    // As plain text, every caller would send the same value.
    const [, kind = ''] = /^\s*(\w{1,16})\s*:\s*[A-Za-z_]/.exec(inside) ?? [];
    if (['user', 'caller'].some((meant) => nearMisses(meant, [kind], (one) => [one]).length > 0))
      throw configMistake(source, 'placeholder-unknown', `${place}: \${${kind}:…} is misspelt. ${FORMS}`);
    // What follows the name may be a default, and so a secret.
    unknown ??= /^input:[\w.-]+$/.test(inside) ? whole : `\${${/^\w{0,64}/.exec(inside)}…}`;
    return `\${${expand(inside)}}`;
  }

  const text = expand(written);
  return {
    text: source.isLenient ? text : escapePlaceholders(text).replace(/\uffff(?=user:|caller:)/g, '${'),
    unknown,
  };
}

/** Without the white space that an editor or `echo` leaves at the end. */
function readText(path: string, place: string, { file }: PlaceholderSource): string {
  const target = resolve(dirname(file), path);
  noteImport(target);
  try {
    return readTextFile(target).replace(/\r\n?/g, '\n').trimEnd();
  } catch (error) {
    const problem = whyUnreadable(error, "A relative path starts from this file's folder.");
    const message = `${place} uses the file ${target}, which ${problem}`;
    throw configMistake({ file }, 'placeholder-file-unreadable', message);
  }
}
