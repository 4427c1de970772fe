// The program of the child process that loads a model, and embeds the texts that the host sends it.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Conventions } from './conventions.js';
import { download } from './download.js';

export interface ModelSettings {
  /** The file to load `@huggingface/transformers` from. */
  readonly library: string;
  readonly model: string;
  readonly pooling: Conventions['pooling'];
  readonly cacheFolder: string;
}

export interface ModelRequest {
  readonly id: number;
  readonly texts: readonly string[];
}

export interface ModelAnswer {
  readonly id: number;
  readonly vectors?: Float32Array[];
  readonly error?: string;
}

type Extract = (text: string, options: { pooling: string }) => Promise<{ data: ArrayLike<number> }>;

/** As much of the library as is used here. It is too large to install for its types. */
interface Transformers {
  readonly env: object;
  pipeline(task: 'feature-extraction', model: string, options: object): Promise<Extract>;
}

const { library, model, pooling, cacheFolder }: ModelSettings = JSON.parse(process.argv[2] as string);

async function load(): Promise<Extract> {
  const isFolder = isAbsolute(model);
  if (isFolder && !existsSync(join(model, 'onnx')))
    throw new Error(`${model} is not a model's folder, which has config.json, tokenizer.json and onnx/`);
  const { env, pipeline }: Transformers = createRequire(import.meta.url)(library);
  const { HF_ENDPOINT: remoteHost } = process.env;
  Object.assign(
    env,
    { cacheDir: cacheFolder, allowRemoteModels: !isFolder, fetch: download },
    remoteHost && { remoteHost },
  );
  // One thread leaves the other cores to the host, and short texts gain little from more.
  const open = (dtype: string) =>
    pipeline('feature-extraction', model, { dtype, session_options: { intraOpNumThreads: 1 } });
  return open('q8').catch((error) =>
    error.name === 'ModelFileNotFoundError' ? open('fp32') : Promise.reject(error),
  );
}

/** One text at a time: a query then gets its turn within a batch, and a vector does not depend on its neighbours. */
async function embed(texts: readonly string[]): Promise<Float32Array[]> {
  loaded ??= load();
  const extract = await loaded;
  const vectors = [];
  for (const text of texts) {
    vectors.push(Float32Array.from((await extract(text, { pooling })).data));
    await setImmediate();
  }
  return vectors;
}

let loaded: Promise<Extract> | undefined;

process.on('message', async ({ id, texts }: ModelRequest) => {
  const answer: ModelAnswer = await embed(texts).then(
    (vectors) => ({ id, vectors }),
    (error) => ({ id, error: String(error?.message ?? error) }),
  );
  process.send?.(answer);
});
// It ends with the host and no sooner, though Ctrl-C reaches both. A kill skips the runtime's own cleanup, which can hang.
process.on('SIGINT', () => {});
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
