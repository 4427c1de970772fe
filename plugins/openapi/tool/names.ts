// Makes valid, unique names for tools and their arguments.
import { createHash } from 'node:crypto';

const MAX_LENGTH = 64;
/** The arguments that the tool itself takes. */
const RESERVED = ['body', 'select'];

/** The `operationId` in snake case. Without one that has Latin letters or digits, the method and path. */
export function operationName(operationId: string | undefined, methodAndPath: string): string {
  return snakeCase(operationId ?? '') || snakeCase(methodAndPath);
}

function snakeCase(text: string): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    // The last capital of `HTTPStatus` starts a word, while that of `IDs` does not.
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])/g, ' ')
    .match(/[A-Za-z\d]+/g);
  return (words ?? []).join('_').toLowerCase();
}

export function withHash(name: string, identity: string): string {
  return `${name}_${createHash('sha256').update(identity).digest('hex').slice(0, 6)}`;
}

interface Named {
  readonly name: string;
  readonly location: string;
}

/** For each parameter, a unique name that model APIs accept. */
export function argumentNames(parameters: readonly Named[]): string[] {
  const sanitized = parameters.map(({ name, location }) => name.match(/[\w.-]+/g)?.join('_') ?? location);
  const isPlain = (name: string) => name.length <= MAX_LENGTH && !RESERVED.includes(name);
  if (new Set(sanitized).size === sanitized.length && sanitized.every(isPlain)) return sanitized;

  const byName = new Map<string, Named[]>(sanitized.map((name) => [name, []]));
  for (const [index, name] of sanitized.entries()) byName.get(name)?.push(parameters[index] as Named);
  const winners = new Map([...byName].map(([name, group]) => [name, winnerOf(name, group)]));

  const taken = new Set([...winners].filter(([, winner]) => winner).map(([name]) => name));
  return parameters.map((parameter, index) => {
    const plain = sanitized[index] as string;
    const identity = `${parameter.location} ${parameter.name}`;
    let name = plain;
    if (winners.get(plain) !== parameter) {
      name = `${plain}_${parameter.location}`;
      if (taken.has(name)) name = withHash(name, identity);
      taken.add(name);
    }
    return name.length > MAX_LENGTH ? withHash(name.slice(0, MAX_LENGTH - 7), identity) : name;
  });
}

/** Of the parameters that sanitize to the same name, the one that keeps it. The others get a suffix. */
function winnerOf(name: string, group: readonly Named[]): Named | undefined {
  if (RESERVED.includes(name)) return undefined;
  if (group.length === 1) return group[0];
  const isOneLocation = group.every(({ location }) => location === group[0]?.location);
  return group.find((parameter) => (isOneLocation ? parameter.name === name : parameter.location === 'path'));
}
