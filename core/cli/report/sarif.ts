// `check --format sarif`: a SARIF 2.1.0 log, for code scanning services.
import { createHash } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { VERSION } from '../../config/version.js';
import type { Finding } from '../../rules/index.js';
import { ownerOf, quotesOf, type ReportOptions, shownPath, totalsOf } from './wording.js';

export function toSarif(findings: readonly Finding[], options: ReportOptions): object {
  const { rejections = [], unchecked = [] } = options;
  const ids = [...new Set(findings.map(({ rule }) => rule))];
  const rules = ids.map((id) => ({
    id,
    shortDescription: { text: id.replaceAll('-', ' ') },
    help: { text: `See "${id}" in docs/rules.md of flowforge-mcp.` },
  }));
  const run = {
    tool: { driver: { name: 'flowforge-mcp', version: VERSION, rules } },
    invocations: [
      {
        executionSuccessful: rejections.length === 0,
        toolExecutionNotifications: [
          ...rejections.map((text) => ({ level: 'error', message: { text } })),
          ...unchecked.map((text) => ({ level: 'warning', message: { text } })),
        ],
      },
    ],
    results: findings.map((finding) => ({ ...resultOf(finding), ruleIndex: ids.indexOf(finding.rule) })),
    properties: totalsOf(options),
  };
  return { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
}

function resultOf(finding: Finding): object {
  const { rule, severity, plugin, tool, param, message, fix } = finding;
  const identity = JSON.stringify([rule, plugin, tool, param, quotesOf(finding)]);
  const fullyQualifiedName = [plugin, tool, param].filter(Boolean).join('/');
  const logicalLocations = [{ name: tool, fullyQualifiedName, kind: 'function' }];
  return {
    ruleId: rule,
    level: severity === 'error' ? 'error' : 'warning',
    // Viewers make a link of "[text](target)", and the message may quote an untrusted server.
    message: { text: `${ownerOf(finding)}: ${message}${fix && ` Fix: ${fix}`}`.replace(/[[\]]/g, '\\$&') },
    locations: [{ physicalLocation: physicalLocationOf(finding), logicalLocations }],
    partialFingerprints: { 'finding/v1': createHash('sha256').update(identity).digest('hex') },
  };
}

function physicalLocationOf({ location, tool }: Finding): object {
  // GitHub refuses a result without a file, and a running server has none.
  if (!location)
    return { artifactLocation: { uri: `tools/${tool.replace(/[^\w-]/g, '_')}` }, region: { startLine: 1 } };
  const path = shownPath(location.file);
  const uri = isAbsolute(path) ? pathToFileURL(path).href : path.split('/').map(encodeURIComponent).join('/');
  return { artifactLocation: { uri }, region: { startLine: location.line } };
}
