// Node's module hooks (no relation to `@Hook`). They compile TypeScript and point `flowforge-mcp` at the running host.
// Before Node 24 they run on a thread of their own, which imports this file and shares no state with the host.
import type {
  InitializeHook,
  LoadFnOutput,
  LoadHook,
  ResolveFnOutput,
  ResolveHook,
  ResolveHookContext,
} from 'node:module';
import { fileURLToPath } from 'node:url';
import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { compile, compileAsync, readSource } from './compile.js';
import type { Import } from './module-graph.js';
import { fingerprintOf } from './packages.js';
import { aliasedOrThrow, isTypeScript, isUserFile, redirect } from './specifiers.js';

export type Note = (one: Import) => void;

/** What the hooks tell the host and ask of it. */
interface Tracker {
  readonly note: Note;
  /** See `ModuleGraph.versions`. */
  versionOf(file: string): number | undefined;
}

type Hook<Output> = (
  target: string,
  context: ResolveHookContext,
  next: (target: string, context: ResolveHookContext) => Output,
) => Output;

let host: Tracker;

export const initialize: InitializeHook<MessagePort> = (port) => {
  let versions = new Map<string, number>();
  host = {
    note: (one) => port.postMessage(one),
    versionOf(file) {
      for (let message = receiveMessageOnPort(port); message; message = receiveMessageOnPort(port))
        versions = message.message;
      return versions.get(file);
    },
  };
};

export const resolve: ResolveHook = async (written, context, next) => {
  const { specifier, parentURL } = redirect(written, context.parentURL);
  try {
    return track(await next(specifier, { ...context, parentURL }), parentURL, host);
  } catch (error) {
    return track(await next(aliasedOrThrow(error, written, parentURL), context), parentURL, host);
  }
};

export const load: LoadHook = async (url, context, next) => {
  const source = await ownSource(url, compileAsync);
  return source === undefined ? next(url, context) : { format: 'module', source, shortCircuit: true };
};

/** For `module.registerHooks`. Those also see `require`, which is left to Node, as it is on the thread. */
export function hooksInThisThread(tracker: Tracker): {
  resolve: Hook<ResolveFnOutput>;
  load: Hook<LoadFnOutput>;
} {
  return {
    resolve(written, context, next) {
      if (context.conditions.includes('require')) return next(written, context);
      const { specifier, parentURL } = redirect(written, context.parentURL);
      try {
        return track(next(specifier, { ...context, parentURL }), parentURL, tracker);
      } catch (error) {
        return track(next(aliasedOrThrow(error, written, parentURL), context), parentURL, tracker);
      }
    },
    load(url, context, next) {
      const source = context.conditions?.includes('require') ? undefined : ownSource(url, compile);
      return source === undefined ? next(url, context) : { format: 'module', source, shortCircuit: true };
    },
  };
}

export function importOf(file: string, parentURL?: string): Import {
  const importer = parentURL?.startsWith('file:') ? fileURLToPath(parentURL) : undefined;
  return { file, importer, fingerprint: fingerprintOf([file]) };
}

/** A file that a reload must run again gets a URL that Node has not seen. */
function track(resolved: ResolveFnOutput, parentURL: string | undefined, tracker: Tracker): ResolveFnOutput {
  if (!isUserFile(resolved.url)) {
    const isPackage = resolved.url.startsWith('file:') && resolved.url.includes('/node_modules/');
    if (isPackage && parentURL && isUserFile(parentURL)) tracker.note(importOf(fileURLToPath(resolved.url)));
    return resolved;
  }
  const url = new URL(resolved.url);
  const file = fileURLToPath(url);
  const version = tracker.versionOf(file);
  if (/^(\?generation=\d+)?$/.test(url.search)) url.search = version ? `generation=${version}` : '';
  tracker.note(importOf(file, parentURL));
  return { ...resolved, url: url.href };
}

/** The code to give Node, or `undefined` for a module that Node can load by itself. */
function ownSource<Compiled>(
  url: string,
  compiler: (file: string, source: string) => Compiled,
): Compiled | string | undefined {
  const isUserText = isUserFile(url) && /\.([mc]?js|json)$/.test(new URL(url).pathname);
  if (!isTypeScript(url) && !isUserText) return undefined;
  const file = fileURLToPath(url);
  const source = readSource(file);
  if (isUserText) {
    if (!/\.m?js$/.test(file)) return undefined;
    // A dropped-in file is an ES module if it is written as one, whatever a package.json above it says.
    if (!/^(import[\s{*]|export[\s{*])/m.test(source)) return undefined;
    if (!/^\s*@\w+\(/m.test(source)) return source;
  }
  return compiler(file, source);
}
