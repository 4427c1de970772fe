// Serves the web app: a page that holds no data, its script and its styles.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { type Class, Route } from 'flowforge-mcp';
import { hashOf } from '../session/tokens.js';
import { withHeaders } from './headers.js';

const TYPES = new Map([
  ['app.js', 'text/javascript; charset=utf-8'],
  ['app.css', 'text/css; charset=utf-8'],
]);

const ICON = encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" fill="#18181b"/><path d="M6 17h5l3-8 4 14 3-6h5" fill="none" stroke="#fff" stroke-width="2.5" stroke-linecap="round" stroke-linejoin="round"/></svg>',
);

interface Asset {
  readonly plain: Buffer;
  readonly gzipped: Buffer;
  readonly etag: string;
}

const assets = new Map<string, Asset>();

@Route({ method: 'GET', path: '/console', public: true, home: 2 })
class ShowPage {
  run(request: Request): Response {
    // Relative, so that the page works under any prefix of a proxy.
    const folder = new URL(request.url).pathname.endsWith('/') ? '.' : 'console';
    const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex">
<title>Console</title>
<link rel="icon" href="data:image/svg+xml,${ICON}">
<link rel="stylesheet" href="${folder}/app.css">
<script defer blocking="render" src="${folder}/app.js"></script>
</head>
<body><noscript>The console needs JavaScript.</noscript></body>
</html>
`;
    return withHeaders(new Response(page, { headers: { 'content-type': 'text/html; charset=utf-8' } }));
  }
}

/** `sameOrigin` here guards every route of the console. */
@Route({ method: 'GET', path: '/console/*', public: true, sameOrigin: true })
class ShowAsset {
  async run({ url, headers: asked }: Request): Promise<Response> {
    const name = new URL(url).pathname.slice('/console/'.length);
    const type = TYPES.get(name);
    if (!type) return withHeaders(Response.json({ error: 'The console has nothing here.' }, { status: 404 }));
    const { plain, gzipped, etag } = assets.get(name) ?? (await load(name));
    const headers = new Headers({ 'content-type': type, etag: `W/${etag}`, vary: 'Accept-Encoding' });
    if (asked.get('if-none-match')?.includes(etag))
      return withHeaders(new Response(null, { status: 304, headers }), 'no-cache');
    const takesGzip = /\bgzip\b(?!;\s*q=0(\.0*)?\s*(,|$))/.test(asked.get('accept-encoding') ?? '');
    if (takesGzip) headers.set('content-encoding', 'gzip');
    return withHeaders(new Response(takesGzip ? gzipped : plain, { headers }), 'no-cache');
  }
}

async function load(name: string): Promise<Asset> {
  const plain = await readFile(createRequire(import.meta.url).resolve(`#console/${name}`));
  const asset = { plain, gzipped: await promisify(gzip)(plain), etag: `"${hashOf(plain)}"` };
  assets.set(name, asset);
  return asset;
}

export const shellRoutes: Class[] = [ShowPage, ShowAsset];
