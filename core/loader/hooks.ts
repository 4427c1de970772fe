// Node's module hooks. They run on a thread of their own, so they share no state with the host.
import { existsSync, readFileSync, statSync } from 'node:fs';
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import { compile } from './compile.js';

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
