// Node's module hooks, in two forms. Before Node 24 they run on a thread of their own, which imports this file
// and shares no state with the host.
import { readFileSync } from 'node:fs';
import type {
  InitializeHook,
  LoadFnOutput,
  LoadHook,
  ResolveFnOutput,
  ResolveHook,
  ResolveHookContext,
} from 'node:module';
import { fileURLToPath } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import { compile, compileAsync } from './compile.js';
import { aliasedOrThrow, isTypeScript, isUserFile, redirect } from './specifiers.js';

type Note = (file: string) => void;
type Hook<Output> = (
  target: string,
  context: ResolveHookContext,
  next: (target: string, context: ResolveHookContext) => Output,
) => Output;

let noteForHost: Note = () => {};

export const initialize: InitializeHook<MessagePort> = (port) => {
  noteForHost = (file) => port.postMessage(file);
};

export const resolve: ResolveHook = async (written, context, next) => {
  const { specifier, parentURL } = redirect(written, context.parentURL);
  try {
    return track(await next(specifier, { ...context, parentURL }), parentURL, noteForHost);
  } catch (error) {
    return track(await next(aliasedOrThrow(error, written, parentURL), context), parentURL, noteForHost);
  }
};

export const load: LoadHook = async (url, context, next) => {
  const source = await ownSource(url, compileAsync);
  return source === undefined ? next(url, context) : { format: 'module', source, shortCircuit: true };
};

/** For `module.registerHooks`. Those also see `require`, which is left to Node, as it is by the others. */
export function hooksInThisThread(note: Note): { resolve: Hook<ResolveFnOutput>; load: Hook<LoadFnOutput> } {
  return {
    resolve(written, context, next) {
      if (context.conditions.includes('require')) return next(written, context);
      const { specifier, parentURL } = redirect(written, context.parentURL);
      try {
        return track(next(specifier, { ...context, parentURL }), parentURL, note);
      } catch (error) {
        return track(next(aliasedOrThrow(error, written, parentURL), context), parentURL, note);
      }
    },
    load(url, context, next) {
      const source = context.conditions?.includes('require') ? undefined : ownSource(url, compile);
      return source === undefined ? next(url, context) : { format: 'module', source, shortCircuit: true };
    },
  };
}

/** A reload imports its entry points under a new generation, which their imports inherit. */
function track(resolved: ResolveFnOutput, parentURL: string | undefined, note: Note): ResolveFnOutput {
  if (!isUserFile(resolved.url)) {
    const isPackage = resolved.url.startsWith('file:') && resolved.url.includes('/node_modules/');
    if (isPackage && parentURL && isUserFile(parentURL)) note(fileURLToPath(resolved.url));
    return resolved;
  }
  const url = new URL(resolved.url);
  const generation = parentURL?.match(/\?generation=\d+$/)?.[0];
  if (generation && !url.search) url.search = generation;
  note(fileURLToPath(url));
  return { ...resolved, url: url.href };
}

/** Nothing for a module that Node can load by itself. */
function ownSource<Compiled>(
  url: string,
  compiler: (file: string, source: string) => Compiled,
): Compiled | string | undefined {
  const isUserScript = isUserFile(url) && /\.m?js$/.test(new URL(url).pathname);
  if (!isTypeScript(url) && !isUserScript) return undefined;
  const file = fileURLToPath(url);
  const source = new TextDecoder().decode(readFileSync(file));
  if (isUserScript) {
    // A dropped-in file is an ES module if it is written as one, whatever a package.json above it says.
    if (!/^(import[\s{*]|export[\s{*])/m.test(source)) return undefined;
    if (!/^\s*@\w+\(/m.test(source)) return source;
  }
  return compiler(file, source);
}
