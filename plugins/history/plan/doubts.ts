// Says why a call could not be judged, and what to turn on so that later ones can be.
import { clip } from 'flowforge-mcp';
import type { KeptArguments, Missing } from './kept.js';

export interface Doubt {
  readonly reason: string;
  readonly fix?: string;
  /** Whether a server could not be listed. */
  readonly isDown?: boolean;
}

const PAYLOADS = 'To judge later calls, set `history: { payloads: true }`.';

/** `path` starts with `args`, `claims` or `scopes`. */
export function hookDoubt({ path, by }: { path: readonly string[]; by: string }, kept: KeptArguments): Doubt {
  const subject = `${by.charAt(0).toUpperCase()}${by.slice(1)} reads`;
  const [root, claim] = path;
  if (root === 'scopes')
    return {
      reason: `${subject} the caller's scopes, and a claim in \`scopeClaims\` was not kept.`,
      fix: 'To judge later calls, add those claims to `audit.claims`.',
    };
  if (root !== 'claims') return about(`${subject} ${nameOf(path)}`, kept);
  if (claim === undefined)
    return { reason: `${subject} all of the caller's claims, and only some were kept.` };
  return {
    reason: `${subject} the claim "${clip(claim)}", which was not kept.`,
    fix: `To judge later calls, add ${clip(claim)} to \`audit.claims\`.`,
  };
}

export function schemaDoubt({ path }: Missing, kept: KeptArguments): Doubt {
  const place = path.length > 0 ? `, and checks ${nameOf(['args', ...path.map(String)])}` : '';
  return place || kept.source === 'none'
    ? about(`Its input schema has changed${place}`, kept)
    : { reason: 'Its input schema has changed, and not all of its arguments were kept.' };
}

function about(use: string, { source }: KeptArguments): Doubt {
  if (source === 'none') return { reason: `${use}, but no arguments were kept.`, fix: PAYLOADS };
  if (source === 'line')
    return { reason: `${use}, which \`audit.arguments\` did not keep whole.`, fix: PAYLOADS };
  return { reason: `${use}, which was hidden as a secret, redacted or cut for its size.` };
}

/** Without the numbers of items, so that calls share their reason. */
function nameOf(path: readonly string[]): string {
  return path.length > 1 ? clip(path.join('.').replace(/\.\d+(?=\.|$)/g, '[]')) : 'the arguments';
}
