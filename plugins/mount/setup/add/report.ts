// Words what a server has. Everything that it chose is escaped and cut to a line.
import { clip, formatTable, printable, type TriedPlugin } from 'flowforge-mcp';

const MAX_TOOLS = 100;
const MAX_FINDINGS = 30;

/** `mask` comes before any cut, which would leave a part of a secret. */
export function reportOf(tried: TriedPlugin, mask: (text: string) => string): string {
  const { name, tools, findings } = tried;
  const line = (text: string, most: number) => printable(clip(mask(text).replace(/\s+/g, ' ').trim(), most));
  const served = tools.filter(({ state }) => state === 'served');
  const tokens = served.reduce((sum, tool) => sum + tool.tokens, 0);
  const withheld = tools.length - served.length;
  const isFound = (tool: string) => findings.some((one) => one.tool === tool && one.severity === 'error');
  const rows = tools.slice(0, MAX_TOOLS).map((tool) => [
    `  ${line(tool.name, 80)}`,
    // A description that the rules refuse is meant to be followed, and a model may be reading this.
    ...(tool.state === 'served'
      ? [count(tool.tokens, 'token'), line(tool.description ?? '', 70)]
      : ['withheld', isFound(tool.name) ? '' : line(tool.reason ?? '', 200)]),
  ]);
  const errorsFirst = findings.toSorted((a, b) => a.severity.localeCompare(b.severity));
  const found = errorsFirst
    .slice(0, MAX_FINDINGS)
    .map(
      ({ severity, tool, rule, message, fix }) =>
        `  ${severity} ${line(`${tool} (${rule}): ${message} ${fix}`, 400)}`,
    );
  const more = (left: number, command: string) =>
    left > 0 ? [`  and ${left} more, which \`${command}\` shows`] : [];
  return [
    `${name} has ${count(served.length, 'tool')}, about ${count(tokens, 'token')}${withheld ? `, and ${withheld} withheld` : ''}.`,
    ...(rows.length > 0 ? [formatTable(rows)] : []),
    ...more(tools.length - MAX_TOOLS, 'list'),
    ...(found.length > 0 ? [`${count(findings.length, 'finding')}:`, ...found] : []),
    ...more(findings.length - MAX_FINDINGS, 'check'),
    ...(tried.withheld ? [`No host will start ${name}. ${line(tried.withheld, 400)}`] : []),
  ].join('\n');
}

const count = (number: number, noun: string): string =>
  `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
