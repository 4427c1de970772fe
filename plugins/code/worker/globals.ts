// What a script finds in its sandbox. `install` is sent there as text, so it can use nothing outside itself.

/** The script can change what calls these, so the worker trusts nothing that they are given. */
export interface Bridge {
  /** Gives the call's id, or why it is refused. An error of the worker's own would show its stack. */
  call(name: string, args: string): number | string;
  log(line: string): void;
  /** `returned` has a space before it, as the decoder would drop a byte order mark at the start. */
  finish(returned: string | undefined): void;
  fail(thrown: unknown): void;
}

export interface Guest {
  run(body: () => Promise<unknown>): void;
  answer(id: number, isError: boolean, text: string): void;
  describe(thrown: unknown): string;
  /** The line of the `throw`, or 0. */
  lineOf(thrown: unknown): number;
}

type Reviver = (this: unknown, key: string, value: unknown, context?: { source?: string }) => unknown;

export function install(bridge: Bridge, hasSearch: boolean): Guest {
  const { parse, stringify, rawJSON } = JSON as typeof JSON & { rawJSON(text: string): unknown };
  const pending = new Map<number, (isError: boolean, text: string) => void>();
  const iterated = new WeakMap<object, unknown[]>();
  let lastThrow: { line: number; value: unknown } | undefined;
  const isUnsafe = (value: unknown) => Number.isInteger(value) && !Number.isSafeInteger(value);

  /** The integer that a number's text stands for, if it is one. */
  function integerOf(source: string): bigint | undefined {
    const [, whole, fraction = '', exponent = 0] =
      /^(-?\d+)(?:\.(\d+))?(?:e([+-]?\d{1,3}))?$/i.exec(source) ?? [];
    if (!whole) return undefined;
    const shift = Number(exponent) - fraction.length;
    const [digits, scale] = [BigInt(whole + fraction), 10n ** BigInt(Math.abs(shift))];
    if (shift >= 0) return digits * scale;
    return digits % scale === 0n ? digits / scale : undefined;
  }

  function exactly(value: unknown, source = ''): unknown {
    if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    const integer = integerOf(source);
    // A measurement such as 6.02e23 loses nothing as a Number.
    return /e/i.test(source) && integer === integerOf(String(value)) ? value : (integer ?? value);
  }

  function parseExactly(text: string, reviver?: Reviver): unknown {
    if (!/[\d.]{16}|\de\+?\d{3}\s*([,\]}]|$)/i.test(text)) return parse(text, reviver);
    const revive: Reviver = function (key, value, context) {
      const exact = exactly(value, context?.source);
      return typeof reviver === 'function' ? reviver.call(this, key, exact, context) : exact;
    };
    return parse(text, revive);
  }

  /** JSON would write each of these as `{}` or `null`. */
  function plain(_key: string, value: unknown): unknown {
    if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return [...value];
    if (value instanceof Promise) return '[a promise: await it]';
    if ('next' in value && Symbol.iterator in value) {
      // It can be read only once.
      if (!iterated.has(value)) iterated.set(value, [...(value as Iterable<unknown>)]);
      return iterated.get(value);
    }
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

  /** A prototype for a call's promise, so that a forgotten `await` fails instead of giving `undefined`. */
  function unawaited(name: string): object {
    return new Proxy(Object.create(Promise.prototype), {
      get(base, key) {
        const isData = key === Symbol.iterator || (typeof key === 'string' && key !== 'toJSON');
        if (key in base || !isData) return base[key];
        throw new TypeError(`Await the call of ${name} before you read "${String(key)}" of it.`);
      },
    });
  }

  function call(name: string, args: unknown): Promise<unknown> {
    // Made now, while the script's line is on the stack.
    const error = new Error();
    const id = bridge.call(name, stringify(args ?? {}, argument) ?? 'null');
    const promise = new Promise((resolve, reject) => {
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
    // `JSON.stringify` and a spread read only own properties, and would give `{}`.
    Object.defineProperty(promise, '[a promise: await it]', {
      enumerable: true,
      get() {
        throw new TypeError(`Await the call of ${name} before you use its value.`);
      },
    });
    return Object.setPrototypeOf(promise, unawaited(name));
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
          throw new TypeError(
            `The tools cannot be listed. Use ${hasSearch ? 'await findTools(query)' : 'the names in your list of tools'}.`,
          );
        },
      },
    ),
    async findTools(query: unknown, options?: object) {
      const found = await call('find_tools', withOptions(query, 'query', options));
      const { tools, note } = found as { tools: unknown[]; note?: string };
      if (note && (tools.length === 0 || note.startsWith('Still starting'))) log(note);
      // A model that has seen find_tools' own answer may write `found.tools`.
      return Object.defineProperty(tools, 'tools', { value: tools });
    },
    __thrownAt(line: number, value: unknown) {
      lastThrow = { line, value };
      return value;
    },
    readResult: (id: unknown, options?: object) => call('read_result', withOptions(id, 'id', options)),
  });

  return {
    run: (body) =>
      void body()
        .then(toText)
        .then((text) => bridge.finish(text === undefined ? text : ` ${text}`), bridge.fail),
    answer(id, isError, text) {
      pending.get(id)?.(isError, text);
      pending.delete(id);
    },
    describe(thrown) {
      if (!(thrown instanceof Error && 'tool' in thrown)) return show(thrown);
      const isNamed = thrown.message.split(/[^\w-]+/, 20).includes(String(thrown.tool));
      return isNamed ? thrown.message : `${thrown.tool}: ${thrown.message}`;
    },
    lineOf: (thrown) => (lastThrow && Object.is(lastThrow.value, thrown) ? lastThrow.line : 0),
  };
}
