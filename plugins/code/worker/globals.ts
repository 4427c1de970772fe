// What a script finds in its sandbox. `install` is sent there as text, so it can use nothing outside itself.

/** The script can change what calls these, so the worker trusts nothing that they are given. */
export interface Bridge {
  /** Gives the call's id, or why it is refused. An error of the worker's own would show its stack. */
  call(name: string, args: string): number | string;
  log(line: string): void;
  finish(returned: string | undefined): void;
  fail(thrown: unknown): void;
}

export interface Guest {
  run(body: () => Promise<unknown>): void;
  answer(id: number, isError: boolean, text: string): void;
  describe(thrown: unknown): string;
}

type Reviver = (this: unknown, key: string, value: unknown, context?: { source?: string }) => unknown;

export function install(bridge: Bridge): Guest {
  const { parse, stringify, rawJSON } = JSON as typeof JSON & { rawJSON(text: string): unknown };
  const pending = new Map<number, (isError: boolean, text: string) => void>();
  const isUnsafe = (value: unknown) => Number.isInteger(value) && !Number.isSafeInteger(value);

  function parseExactly(text: string, reviver?: Reviver): unknown {
    if (!/\d{16}/.test(text)) return parse(text, reviver);
    const revive: Reviver = function (key, value, context) {
      const digits =
        typeof value === 'number' &&
        !Number.isSafeInteger(value) &&
        /^(-?\d+)(\.0+)?$/.exec(context?.source ?? '')?.[1];
      const exact = digits ? BigInt(digits) : value;
      return typeof reviver === 'function' ? reviver.call(this, key, exact, context) : exact;
    };
    return parse(text, revive);
  }

  /** JSON would write each of these as `{}`. */
  function plain(_key: string, value: unknown): unknown {
    if (typeof value !== 'object') return value;
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return [...value];
    if (value instanceof Promise) return '[a promise: await it]';
    return value instanceof Error ? String(value) : value;
  }

  function argument(this: Record<string, unknown>, key: string, value: unknown): unknown {
    // The host refuses a number that a double would change. It takes the digits as a string.
    if (typeof this[key] === 'bigint' && isUnsafe(Number(this[key]))) return String(this[key]);
    if (value instanceof Promise) throw new TypeError(`The argument "${key}" is a promise. Await it.`);
    if (typeof value === 'number' && !Number.isFinite(value))
      throw new TypeError(`The argument "${key}" is ${value}.`);
    if (isUnsafe(value) && Math.abs(value as number) < 1e21)
      throw new TypeError(
        `The argument "${key}" is past 2^53, so it may have been rounded. Keep it a BigInt.`,
      );
    return plain(key, value);
  }

  function show(value: unknown): string {
    if (typeof value !== 'object' || value instanceof Error) return String(value);
    try {
      return stringify(value, plain);
    } catch {
      return String(value);
    }
  }

  /** Awaits the promises in a returned value, as of `ids.map(async …)`. */
  async function toText(value: unknown): Promise<string | undefined> {
    if (typeof value === 'string') return value;
    const settled = new Map<unknown, unknown>();
    for (;;) {
      const open: Promise<unknown>[] = [];
      const text = stringify(value, (key, member) => {
        if (!(member instanceof Promise)) return plain(key, member);
        if (!settled.has(member)) open.push(member.then((result) => settled.set(member, result)));
        const result = settled.get(member);
        return typeof result === 'bigint' ? rawJSON(String(result)) : plain(key, result);
      });
      if (open.length === 0) return text;
      await Promise.all(open);
    }
  }

  function call(name: string, args: unknown): Promise<unknown> {
    // Made now, while the script's line is on the stack.
    const error = new Error();
    const id = bridge.call(name, stringify(args ?? {}, argument) ?? 'null');
    return new Promise((resolve, reject) => {
      if (typeof id === 'string') throw Object.assign(error, { message: id, tool: name });
      pending.set(id, (isError, text) => {
        if (isError) return reject(Object.assign(error, { message: text, tool: name }));
        try {
          resolve(parseExactly(text));
        } catch {
          resolve(text);
        }
      });
    });
  }

  const log = (...values: unknown[]) => bridge.log(values.map(show).join(' '));
  const withOptions = (given: unknown, key: string, options?: object) =>
    typeof given === 'object' && !Array.isArray(given) ? given : { ...options, [key]: given };

  JSON.parse = parseExactly;
  Object.defineProperty(BigInt.prototype, 'toJSON', {
    value(this: bigint) {
      return rawJSON(String(this));
    },
    writable: true,
  });
  Object.assign(globalThis, {
    console: new Proxy({}, { get: () => log }),
    tools: new Proxy(
      {},
      {
        get: (_, name) =>
          typeof name === 'string' && name !== 'then' && name !== 'toJSON'
            ? (args: unknown) => call(name, args)
            : undefined,
        ownKeys() {
          throw new TypeError('The tools cannot be listed. Use await findTools(query).');
        },
      },
    ),
    async findTools(query: unknown, options?: object) {
      const found = await call('find_tools', withOptions(query, 'query', options));
      const { tools, note } = found as { tools: unknown[]; note?: string };
      if (tools.length === 0 && note) log(note);
      // A model that has seen find_tools' own answer may write `found.tools`.
      return Object.defineProperty(tools, 'tools', { value: tools });
    },
    readResult: (id: unknown, options?: object) => call('read_result', withOptions(id, 'id', options)),
  });

  return {
    run: (body) => void body().then(toText).then(bridge.finish, bridge.fail),
    answer(id, isError, text) {
      pending.get(id)?.(isError, text);
      pending.delete(id);
    },
    describe: (thrown) =>
      thrown instanceof Error && 'tool' in thrown ? `${thrown.tool}: ${thrown.message}` : show(thrown),
  };
}
