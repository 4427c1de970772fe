// Turns what was typed after `add` into an entry of the config. No message quotes a value, as it may be a secret.
import { existsSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { realPath, usageError } from 'flowforge-mcp';
import type { Json } from '../../json.js';
import type { Section } from '../entries.js';

export interface AddInput {
  readonly name: string;
  readonly command: readonly string[];
  readonly url?: string;
  readonly openapi?: string;
  readonly baseUrl?: string;
  readonly cwd?: string;
  readonly env?: readonly string[];
  readonly header?: readonly string[];
  readonly specHeader?: readonly string[];
}

const NAME = /^[A-Za-z\d][\w.-]{0,63}$/;
const VARIABLE = /^([A-Za-z_][\w.-]*)=(.*)$/s;
const HEADER = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*(.*?)\s*$/s;
const WEB_ADDRESS = /^https?:\/\//i;
/** A `${` that is neither escaped nor one of the config's placeholders, as in `${1}` or `${name%.txt}`. */
const PLAIN_BRACE = /(?<!\$)\$\{(?!(?:env:)?[A-Za-z_]\w*(?::-[^}]*)?\}|(?:file|user|caller):[^}]+\})/g;

/** `folder` is the config's. */
export function entryOf(input: AddInput, folder: string): { section: Section; entry: Json } {
  if (!NAME.test(input.name))
    throw usageError(
      'The name comes first, and has up to 64 letters, digits, _, . and -, as in: add time -- uvx mcp-server-time',
    );
  // As in a shell, variables may stand before the command. So do those after the first in `-e A=1 B=2 -- COMMAND`.
  const start = input.command.findIndex((word) => !VARIABLE.test(word));
  const variables = [...(input.env ?? []), ...input.command.slice(0, Math.max(start, 0))];
  const [first = '', ...args] = start < 0 ? [] : input.command.slice(start).map(asWritten);
  // Other command lines take the address without a flag.
  const isAddress = args.length === 0 && input.url === undefined && WEB_ADDRESS.test(first);
  const command = isAddress ? '' : first;
  const [url, spec, baseUrl] = [isAddress ? first : input.url, input.openapi, input.baseUrl].map(
    (one) => one && asWritten(one),
  );
  if ([command, url, spec].filter(Boolean).length !== 1)
    throw usageError('Give one of: -- COMMAND…, --url URL or --openapi SPEC.');
  if (baseUrl !== undefined && !spec) throw usageError('--base-url goes with --openapi.');
  if (input.specHeader && !spec) throw usageError('--spec-header goes with --openapi.');
  if (input.header && command)
    throw usageError('--header goes with --url or --openapi. For a command, use --env.');
  if (!command && (variables.length > 0 || input.cwd))
    throw usageError(`${input.cwd ? '--cwd' : '--env'} goes with a command. For an address, use --header.`);

  const env = pairsOf(VARIABLE, '--env takes NAME=VALUE', variables);
  const headers = pairsOf(HEADER, '--header takes "Name: value"', input.header);
  const specHeaders = pairsOf(HEADER, '--spec-header takes "Name: value"', input.specHeader);
  if (url) return { section: 'mcpServers', entry: { url, ...(headers && { headers }) } };
  if (spec) {
    const located = WEB_ADDRESS.test(spec) || spec.startsWith('${') ? spec : pathFrom(folder, spec);
    return {
      section: 'apis',
      entry: {
        spec: located,
        ...(specHeaders && { specHeaders }),
        ...(baseUrl && { baseUrl }),
        ...(headers && { headers }),
      },
    };
  }
  const words = [...(/[\\/]/.test(command) ? [command] : []), ...args, ...Object.values(env ?? {})];
  const needsHere = realPath(folder) !== realPath('.') && words.some(isRelativePath);
  const cwd = input.cwd ?? (needsHere ? '.' : undefined);
  const entry = {
    command,
    ...(args.length > 0 && { args }),
    ...(env && { env }),
    ...(cwd && { cwd: pathFrom(folder, cwd) }),
  };
  return { section: 'mcpServers', entry };
}

const asWritten = (typed: string): string => typed.replace(PLAIN_BRACE, () => '$${');

function pairsOf(
  form: RegExp,
  usage: string,
  typed: readonly string[] = [],
): Record<string, string> | undefined {
  const pairs = typed.map((text, index) => {
    const [, name, value = ''] = form.exec(text) ?? [];
    if (!name)
      throw usageError(`${usage}${typed.length > 1 ? `, and number ${index + 1} is not that` : ''}.`);
    return [name, asWritten(value)];
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

/** Also the value of `--flag=value`, and a module for `node` or `python -m`. */
function isRelativePath(word: string): boolean {
  const path = word.replace(/^--?[\w-]+=/, '');
  if (path === '' || isAbsolute(path)) return false;
  const [first = ''] = path.split(/[\\/]/);
  const [pythonPackage] = first.split('.');
  return [first, `${first}.js`, `${first}.py`, `${pythonPackage}/__init__.py`].some((one) => existsSync(one));
}

/** A typed path as the config must have it: relative inside its folder, so that the folder can move. */
function pathFrom(folder: string, typed: string): string {
  if (isAbsolute(typed)) return typed;
  const path = relative(realPath(folder), resolve(typed));
  const steps = path.split(sep);
  if (isAbsolute(path) || (steps[0] === '..' && realPath(folder) !== realPath('.'))) return resolve(typed);
  return steps[0] === '..' ? steps.join('/') : ['.', ...steps].filter(Boolean).join('/');
}
