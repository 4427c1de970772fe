// Node's module hooks. They run on a thread of their own, so they share no state with the host.
import { existsSync, readFileSync, statSync } from 'node:fs';
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { MessagePort } from 'node:worker_threads';

const HOST = new URL('../..', import.meta.url).href;
const FROM_HOST = /^(flowforge-mcp(\/|$)|@oxc-project\/runtime\/)/;
const TYPESCRIPT = /\.m?ts$/;

let imports: MessagePort | undefined;

export const initialize: InitializeHook<MessagePort | undefined> = (port) => {
  imports = port;
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  if (specifier.startsWith('flowforge-resolve:')) {
    const query = new URL(specifier).searchParams;
    return resolve(String(query.get('name')), { ...context, parentURL: String(query.get('from')) }, next);
  }
  if (FROM_HOST.test(specifier)) return next(specifier, { ...context, parentURL: import.meta.url });
  const { parentURL } = context;
  const isRelative =
    specifier.startsWith('.') && parentURL && (isUserFile(parentURL) || isTypeScript(parentURL));
  const resolved = await next(isRelative ? withExtension(new URL(specifier, parentURL)) : specifier, context);
  if (!isUserFile(resolved.url)) return resolved;

  // A reload imports its entry points under a new generation, which their imports inherit.
  const url = new URL(resolved.url);
  const generation = parentURL?.match(/\?generation=\d+$/)?.[0];
  if (generation && !url.search) url.search = generation;
  if (url.search.startsWith('?generation=')) imports?.postMessage(fileURLToPath(url));
  return { ...resolved, url: url.href };
};

export const load: LoadHook = async (url, context, next) => {
  const isUserScript = isUserFile(url) && /\.m?js$/.test(new URL(url).pathname);
  if (!isTypeScript(url) && !isUserScript) return next(url, context);
  const file = fileURLToPath(url);
  const source = new TextDecoder().decode(readFileSync(file));
  if (isUserScript) {
    // A dropped-in file is an ES module if it is written as one, whatever a package.json above it says.
    if (!/^(import[\s{*]|export[\s{*])/m.test(source)) return next(url, context);
    if (!/^\s*@\w+\(/m.test(source)) return { format: 'module', source, shortCircuit: true };
  }
  return { format: 'module', source: await compile(file, source), shortCircuit: true };
};

async function compile(file: string, source: string): Promise<string> {
  if (source.includes('\0'))
    throw syntaxError('It is not UTF-8 text (UTF-16, perhaps). Save it as UTF-8.', file, 1);
  const { transformSync } = await import('oxc-transform');
  const { code, map, errors } = transformSync(file, source, {
    lang: 'ts',
    sourceType: 'module',
    sourcemap: true,
    target: 'node20',
    decorator: { legacy: true, emitDecoratorMetadata: true },
  });
  const error = errors.find(({ severity }) => severity === 'Error');
  if (error) {
    const before = Buffer.from(source).subarray(0, error.labels[0]?.start ?? 0);
    throw syntaxError(error.message, file, before.toString().split('\n').length);
  }
  // Relative to the module, and a URL: a file name may hold `#` or `%`.
  const sources = [encodeURIComponent(file.split(/[\\/]/).at(-1) ?? '')];
  const inline = Buffer.from(JSON.stringify({ ...map, sources })).toString('base64');
  return `${code}\n//# sourceMappingURL=data:application/json;base64,${inline}`;
}

function syntaxError(message: string, file: string, line: number): SyntaxError {
  return Object.assign(new SyntaxError(message), {
    stack: `SyntaxError: ${message}\n    at ${file}:${line}:1`,
  });
}

/** TypeScript is imported as `./a.js`, `./a` or `./a.ts`. */
function withExtension(url: URL): string {
  if (statSync(url, { throwIfNoEntry: false })?.isFile()) return url.href;
  const { href } = url;
  const guesses = [
    href.replace(/\.(m?)js$/, '.$1ts'),
    ...['.ts', '.js', '/index.ts', '/index.js'].map((end) => href + end),
  ];
  return guesses.find((guess) => guess !== href && existsSync(new URL(guess))) ?? href;
}

function isTypeScript(url: string): boolean {
  return url.startsWith('file:') && TYPESCRIPT.test(new URL(url).pathname);
}

function isUserFile(url: string): boolean {
  return url.startsWith('file:') && !url.includes('/node_modules/') && !url.startsWith(HOST);
}
