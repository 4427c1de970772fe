// Reads and writes flowforge.lock.json.

import { join } from 'node:path';
import type { Config } from '../../config/schema.js';
import { shortPath } from '../../diagnostics/location.js';
import { badSetup, type StartupError } from '../../diagnostics/startup-error.js';
import { KINDS } from '../../model/entry.js';
import { EncodingError, readTextFile, whyUnreadable } from '../../model/files.js';
import { canonicalJson, isObject, type JsonObject } from '../../model/json.js';
import { jsonProblem } from '../../model/json-text.js';
import { instructionsPin, type Pin, type Pins, toPins, withRequiredSorted } from './pins.js';

const FORMAT = 1;

/** What a lock file holds, by plugin. */
export type Locked = ReadonlyMap<string, Pins>;

export function lockPath({ folder }: Pick<Config, 'folder'>): string {
  return join(folder, 'flowforge.lock.json');
}

/** `undefined` if there is no such file. */
export function readLock(file: string): Locked | undefined {
  const text = readText(file);
  if (text === undefined) return undefined;
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw damaged(
      file,
      /^<{7} /m.test(text) ? 'it has the marks of a merge conflict' : `it is no JSON${jsonProblem(text)}`,
    );
  }
  const { lockfileVersion, plugins } = isObject(json) ? json : ({} as JsonObject);
  if (typeof lockfileVersion === 'number' && lockfileVersion > FORMAT) {
    throw badSetup(
      'lock-newer',
      `${shortPath(file)} has lockfileVersion ${lockfileVersion}, and this host reads ${FORMAT}. Upgrade flowforge-mcp.`,
    );
  }
  if (lockfileVersion !== FORMAT) throw damaged(file, `its lockfileVersion is not ${FORMAT}`);
  const fieldsOf = (value: unknown, place: string) => {
    if (!isObject(value)) throw damaged(file, `${place} is not an object`);
    return Object.entries(value);
  };
  const pinsIn = (plugin: string, part: unknown) =>
    fieldsOf(part, `plugins.${plugin}`).flatMap(([field, value]): Pin[] => {
      if (field === 'instructions' && typeof value === 'string') return [instructionsPin(value)];
      const kind = KINDS.find((one) => `${one}s` === field);
      if (!kind) throw damaged(file, `plugins.${plugin}.${field} is not part of its format`);
      return fieldsOf(value, `plugins.${plugin}.${field}`).map(([key, value]) => ({ kind, key, value }));
    });
  return new Map(fieldsOf(plugins, '"plugins"').map(([name, part]) => [name, toPins(pinsIn(name, part))]));
}

/** The same text for the same pins, in whatever order they came. */
export function lockText(locked: Locked): string {
  const partOf = (pins: Pins) => {
    const ofKind = (kind: Pin['kind']) => [...pins.values()].filter((pin) => pin.kind === kind);
    const lists = KINDS.filter((kind) => ofKind(kind).length > 0).map((kind) => [
      `${kind}s`,
      Object.fromEntries(ofKind(kind).map(({ key, value }) => [key, withRequiredSorted(value)])),
    ]);
    return { instructions: ofKind('instructions')[0]?.value, ...Object.fromEntries(lists) };
  };
  const parts = [...locked].filter(([, pins]) => pins.size > 0).map(([name, pins]) => [name, partOf(pins)]);
  return `${canonicalJson({ lockfileVersion: FORMAT, plugins: Object.fromEntries(parts) }, 2)}\n`;
}

function readText(file: string): string | undefined {
  try {
    return readTextFile(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    const id = error instanceof EncodingError ? 'lock-damaged' : 'lock-unreadable';
    throw badSetup(id, `${shortPath(file)} ${whyUnreadable(error, 'Check its permissions.')}`);
  }
}

function damaged(file: string, cause: string): StartupError {
  return badSetup(
    'lock-damaged',
    `${shortPath(file)} is damaged: ${cause}. Restore it from version control, or delete it and run: flowforge-mcp lock`,
  );
}
