// Runs a model in a child process. In a worker thread, its native code could crash the host, and could not be stopped safely.
import { type ChildProcess, fork } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import envPaths from 'env-paths';
import { conventionsOf } from './conventions.js';
import type { Embedder } from './embedder.js';
import type { ModelAnswer, ModelRequest, ModelSettings } from './model-process.js';

const LIBRARY = '@huggingface/transformers';
const HUB_NAME = /^\w[\w.-]*(\/\w[\w.-]*)?$/;

export class LocalModel implements Embedder {
  readonly id: string;
  /** Long enough to download a model. */
  readonly batchMs = 600_000;
  /** A name on the hub, or an absolute path. */
  private readonly model: string;
  private readonly pending = new Map<number, (answer: Omit<ModelAnswer, 'id'>) => void>();
  private child: ChildProcess | undefined;
  private lastId = 0;

  constructor(
    model: string,
    private readonly configFolder: string,
  ) {
    const path = resolve(configFolder, model);
    const version = versionOf(path);
    this.model = version === undefined && HUB_NAME.test(model) ? model : path;
    this.id = `${this.model} ${version ?? ''}`;
  }

  async start(signal: AbortSignal): Promise<void> {
    await this.embed([], signal);
  }

  async embed(texts: readonly string[], signal: AbortSignal): Promise<Float32Array[]> {
    signal.throwIfAborted();
    this.child ??= this.spawn();
    const request: ModelRequest = { id: ++this.lastId, texts };
    const onAbort = () => this.pending.get(request.id)?.({});
    signal.addEventListener('abort', onAbort);
    const { vectors, error } = await new Promise<Omit<ModelAnswer, 'id'>>((settle) => {
      this.pending.set(request.id, settle);
      this.child?.send(request);
    });
    this.pending.delete(request.id);
    signal.removeEventListener('abort', onAbort);
    signal.throwIfAborted();
    if (!vectors) throw new Error(error);
    return vectors;
  }

  stop(error = 'the model was stopped'): void {
    this.child?.kill('SIGKILL');
    this.child = undefined;
    for (const settle of this.pending.values()) settle({ error });
  }

  private spawn(): ChildProcess {
    const settings: ModelSettings = {
      library: findLibrary(this.configFolder),
      model: this.model,
      pooling: conventionsOf(this.model).pooling,
      cacheFolder: join(envPaths('flowforge-mcp', { suffix: '' }).cache, 'models'),
    };
    const child = fork(fileURLToPath(import.meta.resolve('#model-process')), [JSON.stringify(settings)], {
      // The host's stdout may be a client's connection.
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      serialization: 'advanced',
      execArgv: [],
      env: { ...process.env, ORT_DISABLE_TELEMETRY: '1' },
    });
    const ended = (how: string) => this.child === child && this.stop(`the model's process ended (${how})`);
    child.on('message', (answer: ModelAnswer) => this.pending.get(answer.id)?.(answer));
    child.on('error', ({ message }) => ended(message));
    child.on('exit', (status, signal) => ended(signal ?? `status ${status}`));
    child.unref();
    child.channel?.unref();
    return child;
  }
}

/** The sizes and times of a folder's ONNX files, so that replacing them makes new vectors. */
function versionOf(folder: string): string | undefined {
  try {
    const files = readdirSync(join(folder, 'onnx')).map((name) => statSync(join(folder, 'onnx', name)));
    return files.map(({ size, mtimeMs }) => `${size}@${mtimeMs}`).join();
  } catch {
    return undefined;
  }
}

/** The config's project comes first: under `npx`, the host is installed somewhere else. */
function findLibrary(configFolder: string): string {
  for (const from of [join(configFolder, 'config'), import.meta.url]) {
    try {
      return createRequire(from).resolve(LIBRARY);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    }
  }
  throw new Error(
    `a local model needs a package that is not installed. In ${configFolder}, run: npm install ${LIBRARY}`,
  );
}
