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
  readonly place: string;
}

/** For each parameter, a unique name that model APIs accept. */
export function argumentNames(parameters: readonly Named[]): string[] {
  const mended = parameters.map(({ name, place }) => name.match(/[\w.-]+/g)?.join('_') ?? place);
  const isPlain = (name: string) => name.length <= MAX_LENGTH && !RESERVED.includes(name);
  if (new Set(mended).size === mended.length && mended.every(isPlain)) return mended;

  const rivals = new Map<string, Named[]>(mended.map((name) => [name, []]));
  for (const [index, name] of mended.entries()) rivals.get(name)?.push(parameters[index] as Named);
  const keepers = new Map([...rivals].map(([name, group]) => [name, keeperOf(name, group)]));

  const taken = new Set([...keepers].filter(([, keeper]) => keeper).map(([name]) => name));
  return parameters.map((parameter, index) => {
    const plain = mended[index] as string;
    const identity = `${parameter.place} ${parameter.name}`;
    let name = plain;
    if (keepers.get(plain) !== parameter) {
      name = `${plain}_${parameter.place}`;
      if (taken.has(name)) name = withHash(name, identity);
      taken.add(name);
    }
    return name.length > MAX_LENGTH ? withHash(name.slice(0, MAX_LENGTH - 7), identity) : name;
  });
}

/** Which of the parameters that come to one name keeps it, if any does. */
function keeperOf(name: string, group: readonly Named[]): Named | undefined {
  if (RESERVED.includes(name)) return undefined;
  if (group.length === 1) return group[0];
  const isOnePlace = group.every(({ place }) => place === group[0]?.place);
  return group.find((parameter) => (isOnePlace ? parameter.name === name : parameter.place === 'path'));
}
