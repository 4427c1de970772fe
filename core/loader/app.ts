// A tool's `app` option: checks it, and makes the resource that serves the App's HTML page.
import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import type { App } from '../authoring/app.js';
import { reply } from '../authoring/reply.js';
import type { Entry, Input } from '../model/entry.js';
import { decodeUtf8, readTextFile, whyUnreadable } from '../model/files.js';

const MIME_TYPE = 'text/html;profile=mcp-app';
const NO_INPUT: Input = { advertised: { type: 'object' }, check: async () => ({ value: {} }) };

// A client writes these into a Content-Security-Policy, where a space or a semicolon starts something else.
const origins = z
  .array(z.string().regex(/^[^\s;,'"]+$/, "Expected one origin, such as 'https://*.example.com'"))
  .optional();

/** Checks a tool's `app`, so that a missing page shows at startup and not in a user's chat. */
export const appOption: z.ZodType = z.strictObject({
  html: z.union([z.instanceof(URL), z.string()]).superRefine((html, context) => {
    const message = problemWith(html);
    if (message) context.addIssue({ code: 'custom', message });
  }),
  csp: z
    .strictObject({
      connectDomains: origins,
      resourceDomains: origins,
      frameDomains: origins,
      baseUriDomains: origins,
    })
    .optional(),
  visibility: z
    .array(z.enum(['model', 'app']))
    .min(1)
    .optional(),
});

/**
 * The tool with its page, and with the page's URI in its listing. The URI has the instance's name and the name
 * that the plugin gave, so each instance has its own, and no prefix or rename changes it.
 */
export function withApp(tool: Entry, { html, csp, visibility }: App): Entry {
  const { owner, origin } = tool;
  const { name, _meta } = tool.listing as { name: string; _meta?: { ui?: object } };
  const uri = `ui://${encodeURIComponent(owner.name)}/${encodeURIComponent(name)}`;
  const ui = { ..._meta?.ui, resourceUri: uri, ...(visibility && { visibility }) };
  const listing = { ...tool.listing, _meta: { ..._meta, ui } };
  const pageListing = { name, uri, mimeType: MIME_TYPE };
  const page: Entry = {
    kind: 'resource',
    listing: pageListing,
    original: pageListing,
    owner,
    origin,
    scopes: tool.scopes,
    unlisted: true,
    input: NO_INPUT,
    async handle() {
      const file = fileOf(html);
      const text = file ? decodeUtf8(await readFile(file)) : html;
      return reply.raw({
        contents: [{ uri, mimeType: MIME_TYPE, text, ...(csp && { _meta: { ui: { csp } } }) }],
      });
    },
  };
  return { ...tool, listing, original: listing, page };
}

/** The pages of the tools that are served. Each needs what its tool needs, the operator's scopes included. */
export function pagesOf(served: readonly Entry[]): Entry[] {
  return served.flatMap(({ page, scopes }) => (page ? [{ ...page, scopes }] : []));
}

function fileOf(html: App['html']): URL | undefined {
  return /^file:\/\//.test(String(html)) ? new URL(html) : undefined;
}

function problemWith(html: App['html']): string | undefined {
  const file = fileOf(html);
  if (file) {
    const isFile = statSync(file, { throwIfNoEntry: false })?.isFile();
    if (!isFile) return `There is no file at ${file}. If the plugin is built, copy the page in its build`;
    try {
      readTextFile(file);
      return undefined;
    } catch (error) {
      return `${file} ${whyUnreadable(error, 'Check its permissions.')}`.replace(/\.$/, '');
    }
  }
  const isPage = typeof html === 'string' && html.includes('<');
  return isPage
    ? undefined
    : "Expected a page's text, or a file's URL: new URL('./view.html', import.meta.url)";
}
