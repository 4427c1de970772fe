import { z } from 'zod';
import { badSetup } from '../diagnostics/startup-error.js';
import { EncodingError, readTextFile, replaceFile } from '../model/files.js';
import type { Finding } from '../rules/index.js';
import { printableJson } from './report/printable.js';
import { paramsOf, quotesOf } from './report/wording.js';

/** A finding without its line and its wording, which change while the defect stays. */
const markSchema = z.object({
  plugin: z.string().optional(),
  kind: z.string(),
  tool: z.string(),
  rule: z.string(),
  severity: z.string(),
  param: z.string().optional(),
  quotes: z.array(z.string()).optional(),
});
const baselineSchema = z.object({ baselineVersion: z.literal(1), findings: z.array(markSchema) });

type Mark = z.output<typeof markSchema>;

/** One mark a line, in a fixed order, so that the file diffs well. */
export async function writeBaseline(file: string, findings: readonly Finding[]): Promise<void> {
  const lines = new Set(findings.flatMap(marksOf).map((mark) => `\n    ${JSON.stringify(mark)}`));
  const text = `{\n  "baselineVersion": 1,\n  "findings": [${[...lines].sort().join(',')}\n  ]\n}\n`;
  await replaceFile(file, printableJson(text)).catch((error: NodeJS.ErrnoException) => {
    throw badSetup(
      'baseline-unwritable',
      `Cannot write ${file} (${error.code}). Check the path given to --baseline.`,
    );
  });
}

/** Gives a test for whether the file has a finding already. */
export function readBaseline(file: string): (finding: Finding) => boolean {
  const known = new Set(readMarks(file).flatMap(keysOf));
  return (finding) =>
    marksOf(finding)
      .flatMap(keysOf)
      .every((key) => known.has(key));
}

function readMarks(file: string): Mark[] {
  const unreadable = (cause: string, fix = 'Write it with --update-baseline.') =>
    badSetup('baseline-unreadable', `The baseline ${file} ${cause}. ${fix}`);
  let json: { baselineVersion?: unknown } | null;
  try {
    json = JSON.parse(readTextFile(file));
  } catch (error) {
    if (error instanceof EncodingError)
      throw badSetup('baseline-unreadable', `The baseline ${file} ${error.message}`);
    const { code } = error as NodeJS.ErrnoException;
    throw unreadable(code ? `cannot be read (${code})` : 'is not valid JSON');
  }
  if (typeof json?.baselineVersion === 'number' && json.baselineVersion > 1) {
    throw unreadable('is from a newer flowforge-mcp', 'Upgrade flowforge-mcp.');
  }
  const { data } = baselineSchema.safeParse(json);
  if (!data) throw unreadable('is damaged, or is no baseline');
  return data.findings;
}

/** A finding about several parameters stays known while they are mended one by one. */
function marksOf(finding: Finding): Mark[] {
  const { plugin, kind, tool, rule, severity } = finding;
  const params = paramsOf(finding);
  const quotes = quotesOf(finding);
  return (params.length > 0 ? params : [undefined]).map((param) => ({
    plugin,
    kind,
    tool,
    rule,
    severity,
    param,
    ...(quotes.length > 0 && { quotes }),
  }));
}

function keysOf({ plugin, kind, tool, rule, severity, param, quotes = [] }: Mark): string[] {
  return [null, ...quotes].map((quote) => JSON.stringify([plugin, kind, tool, rule, severity, param, quote]));
}
