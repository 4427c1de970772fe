// Writes the JavaScript in dist/. Node imports many small files slowly, so the host's own are joined,
// and with them the libraries that every start needs, Kysely (250 files), and those whose packages are several times the size of their code.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, normalize, resolve } from 'node:path';
import { build } from 'rolldown';

const ENTRIES = [
  'core/index',
  'core/register',
  'core/cli/main',
  'core/loader/module-hooks',
  'core/testing/index',
  'plugins/code/index',
  'plugins/code/worker/index',
  'plugins/flowforge/index',
  'plugins/mount/index',
  'plugins/openapi/index',
  'plugins/results/index',
  'plugins/search/index',
  'plugins/search/embeddings/model-process',
  'plugins/policy/index',
  'plugins/redact/index',
  'plugins/profiles/index',
  'plugins/credentials/index',
  'plugins/scaffold/index',
  'plugins/history/index',
  'plugins/history/disabled/index',
  'plugins/history/hosts/index',
  'plugins/mount/setup/index',
  'plugins/mount/bridge/index',
  'plugins/console/index',
  'plugins/sign-in/index',
  'plugins/sign-in/keys/index',
  'plugins/sign-in/blocks/index',
];

/** Not zod, tsyringe or reflect-metadata: a plugin that imports one of those must get the host's own copy. */
const JOINED =
  /^(@marcbachmann\/cel-js|@modelcontextprotocol\/server|@opentelemetry\/api|@oxc-project\/runtime|@secretlint\/[\w-]+|acorn|commander|csv-stringify|diff|env-paths|fastest-levenshtein|ibantools|kysely|lru-cache|minisearch|openapi-fetch|pino|pino-pretty|prom-client|quickjs-wasi|re2js|tough-cookie|yaml)(\/|$)/;

/** The SDK takes its default validator from this module of its own, which loads Ajv at once. */
const SHIMS = '@modelcontextprotocol/server/_shims';
const lazyValidator = {
  name: 'lazy-validator',
  resolveId: (id) => (id === SHIMS ? `\0${id}` : null),
  load: (id) =>
    id === `\0${SHIMS}`
      ? `export { SdkValidator as DefaultJsonSchemaValidator } from ${JSON.stringify(resolve('core/schema/sdk-validator.ts'))};
         export const process = globalThis.process;`
      : null,
};

function isExternal(id, importer = '') {
  if (id.startsWith('.') || id.startsWith('\0') || isAbsolute(id)) return false;
  // What a joined library needs is joined too, since npm need not install it where dist/ can import it.
  return importer.includes('node_modules') ? /^zod(\/|$)/.test(id) : !JOINED.test(id);
}

function licenseOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((entry) => /^licen[sc]e/i.test(entry));
  // With a choice of licences, LICENSE only names them.
  const file = files.find((entry) => /mit$/i.test(entry)) ?? files[0];
  return `== ${name} ${version} ==\n\n${readFileSync(join(folder, file), 'utf8')}`;
}

/** The rules' cached verdicts hold only for the code that gave them, which may change within one version. */
const buildHash = readdirSync('core', { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .sort()
  .reduce((sum, name) => sum.update(readFileSync(join('core', name))), createHash('sha256'))
  .digest('hex');

const { output } = await build({
  input: Object.fromEntries(ENTRIES.map((entry) => [entry, `./${entry}.ts`])),
  platform: 'node',
  external: isExternal,
  plugins: [lazyValidator],
  transform: { define: { BUILD_HASH: JSON.stringify(buildHash) } },
  // The ES modules of a library that has both, so that its unused parts are left out.
  resolve: { mainFields: ['module', 'main'], conditionNames: ['esnext', 'node', 'import', 'default'] },
  preserveEntrySignatures: 'strict',
  write: false,
  // core/diagnostics/location.ts knows the host's own stack frames by their being in core/.
  output: {
    dir: 'dist',
    chunkFileNames: 'core/[name].js',
    sourcemap: true,
    // A stack trace needs only the places.
    sourcemapExcludeSources: true,
    keepNames: true,
    comments: false,
  },
});

// A file that has only libraries' code needs no source map: the package does not have their sources.
for (const chunk of output.filter(({ moduleIds }) => moduleIds?.every((id) => id.includes('node_modules')))) {
  const map = output.findIndex(({ fileName }) => fileName === `${chunk.fileName}.map`);
  if (map < 0) continue;
  output.splice(map, 1);
  output[output.indexOf(chunk)] = { ...chunk, code: chunk.code.replace(/\/\/# sourceMappingURL=.*\s*$/, '') };
}

const WEB = 'plugins/console/web';
const web = await build({
  input: `./${WEB}/main.tsx`,
  platform: 'browser',
  write: false,
  output: {
    dir: 'dist',
    entryFileNames: `${WEB}/app.js`,
    format: 'iife',
    codeSplitting: false,
    minify: true,
  },
});
// The shared styles come first, so that a page's own can override them.
const styles = ['styles', 'components', 'pages'].flatMap((folder) =>
  readdirSync(join(WEB, folder), { recursive: true })
    .filter((name) => name.endsWith('.css'))
    .sort()
    .map((name) => join(WEB, folder, name)),
);
const css = [new URL(import.meta.resolve('uplot/dist/uPlot.min.css')), ...styles];
output.push(...web.output, {
  fileName: `${WEB}/app.css`,
  source: css.map((file) => readFileSync(file, 'utf8')).join('\n'),
});

const libraries = output
  .flatMap(({ moduleIds = [] }) => moduleIds)
  .flatMap((id) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []);
output.push({ fileName: 'LICENSES.txt', source: [...new Set(libraries)].map(licenseOf).sort().join('\n\n') });

const PAGE = 'plugins/flowforge/timeline.html';
output.push({ fileName: PAGE, source: readFileSync(PAGE, 'utf8') });
const WASM = new URL(import.meta.resolve('quickjs-wasi/quickjs.wasm'));
output.push({ fileName: 'plugins/code/quickjs.wasm', source: readFileSync(WASM) });

const current = new Set(output.map(({ fileName }) => normalize(fileName)));
for (const name of existsSync('dist') ? readdirSync('dist', { recursive: true }) : []) {
  if (/\.js(\.map)?$/.test(name) && !current.has(name)) rmSync(join('dist', name));
}

for (const { fileName, code, source } of output) {
  const [file, bytes] = [join('dist', fileName), Buffer.from(code ?? source)];
  // `npm pack` builds too, and a host that is running from dist/ must not read a half-written file.
  if (existsSync(file) && readFileSync(file).equals(bytes)) continue;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, bytes);
}
