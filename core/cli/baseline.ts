// Reads and writes the file of `check --baseline`: known findings, which do not fail the check.
import { z } from 'zod';
import { badSetup } from '../diagnostics/startup-error.js';
import { EncodingError, readTextFile, replaceFile } from '../model/files.js';
import { jsonProblem } from '../model/json-text.js';
import type { Finding } from '../rules/index.js';
import { printableJson } from './report/printable.js';
import { paramsOf, quotesOf } from './report/wording.js';

/** What identifies a finding. Its line and wording are left out, as they can change while the defect stays. */
const entrySchema = z.object({
  plugin: z.string().optional(),
  kind: z.string(),
  tool: z.string(),
  rule: z.string(),
  severity: z.string(),
  param: z.string().optional(),
  quotes: z.array(z.string()).optional(),
});
const baselineSchema = z.object({ baselineVersion: z.literal(1), findings: z.array(entrySchema) });

type BaselineEntry = z.output<typeof entrySchema>;

/** One entry a line, in a fixed order, so that the file diffs well. */
export async function writeBaseline(file: string, findings: readonly Finding[]): Promise<void> {
  const lines = new Set(findings.flatMap(entriesOf).map((entry) => `\n    ${JSON.stringify(entry)}`));
  const text = `{\n  "baselineVersion": 1,\n  "findings": [${[...lines].sort().join(',')}\n  ]\n}\n`;
  await replaceFile(file, printableJson(text)).catch((error: NodeJS.ErrnoException) => {
    throw badSetup(
      'baseline-unwritable',
      `Cannot write ${file} (${error.code}). Check the path given to --baseline.`,
    );
  });
}

/** Returns a function that says whether the file has a finding. */
export function readBaseline(file: string): (finding: Finding) => boolean {
  const known = new Set(readEntries(file).flatMap(keysOf));
  return (finding) =>
    entriesOf(finding)
      .flatMap(keysOf)
      .every((key) => known.has(key));
}

function readEntries(file: string): BaselineEntry[] {
  const unreadable = (cause: string, fix = 'Write it with --update-baseline.') =>
    badSetup('baseline-unreadable', `The baseline ${file} ${cause}. ${fix}`);
  let json: { baselineVersion?: unknown } | null;
  let text = '';
  try {
    text = readTextFile(file);
    json = JSON.parse(text);
  } catch (error) {
    if (error instanceof EncodingError)
      throw badSetup('baseline-unreadable', `The baseline ${file} ${error.message}`);
    const { code } = error as NodeJS.ErrnoException;
    throw unreadable(code ? `cannot be read (${code})` : `is not valid JSON${jsonProblem(text)}`);
  }
  if (typeof json?.baselineVersion === 'number' && json.baselineVersion > 1) {
    throw unreadable('is from a newer flowforge-mcp', 'Upgrade flowforge-mcp.');
  }
  const { data } = baselineSchema.safeParse(json);
  if (!data) throw unreadable('is damaged, or is no baseline');
  return data.findings;
}

/** One entry for each parameter, so that a finding about several stays known while they are fixed one by one. */
function entriesOf(finding: Finding): BaselineEntry[] {
  const { plugin, kind, tool, rule, severity } = finding;
  const params = paramsOf(finding);
  const quoted = quotesOf(finding);
  const quotes = quoted.length > 0 ? quoted : undefined;
  const toEntry = (param?: string) => ({ plugin, kind, tool, rule, severity, param, quotes });
  return params.length > 0 ? params.map(toEntry) : [toEntry()];
}

function keysOf({ plugin, kind, tool, rule, severity, param, quotes = [] }: BaselineEntry): string[] {
  return [null, ...quotes].map((quote) => JSON.stringify([plugin, kind, tool, rule, severity, param, quote]));
}
