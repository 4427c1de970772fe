// Writes the JavaScript in dist/. Node imports many small files slowly, so the host's own are joined.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, normalize } from 'node:path';
import { build } from 'rolldown';

const ENTRIES = [
  'core/index',
  'core/register',
  'core/cli/main',
  'core/loader/hooks',
  'core/testing/index',
  'plugins/flowforge/index',
  'plugins/mount/index',
  'plugins/openapi/index',
].filter((entry) => existsSync(`${entry}.ts`));

const { output } = await build({
  input: Object.fromEntries(ENTRIES.map((entry) => [entry, `./${entry}.ts`])),
  platform: 'node',
  external: (id) => !id.startsWith('.') && !isAbsolute(id),
  preserveEntrySignatures: 'strict',
  write: false,
  // core/location.ts knows the host's own stack frames by their being in core/.
  output: { dir: 'dist', chunkFileNames: 'core/[name].js', sourcemap: true, keepNames: true },
});

const PAGE = 'plugins/flowforge/timeline.html';
output.push({ fileName: PAGE, source: readFileSync(PAGE, 'utf8') });

const current = new Set(output.map(({ fileName }) => normalize(fileName)));
for (const name of existsSync('dist') ? readdirSync('dist', { recursive: true }) : []) {
  if (/\.js(\.map)?$/.test(name) && !current.has(name)) rmSync(join('dist', name));
}

for (const { fileName, code, source } of output) {
  const [file, text] = [join('dist', fileName), code ?? source];
  // `npm pack` builds too, and a host that is running from dist/ must not read a half-written file.
  if (existsSync(file) && readFileSync(file, 'utf8') === text) continue;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
