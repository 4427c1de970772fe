// A plugin that keeps what its `audit` hook gets.
import { type AuditDetails, type AuditLine, definePlugin, Hook } from 'flowforge-mcp';
import { vi } from 'vitest';

export type Seen = AuditDetails & { readonly line: AuditLine };

export function recorder(payloads = true) {
  const seen: Seen[] = [];
  @Hook('audit', { payloads })
  class Keep {
    run(line: AuditLine, details: AuditDetails) {
      seen.push({ line, ...details });
    }
  }
  return {
    plugin: definePlugin({ name: payloads ? 'payloads' : 'lines', hooks: [Keep] }),
    seen,
    /** Waits for the first line that has these fields, after the first `skipped` lines. */
    find: (fields: Partial<AuditLine> = {}, skipped = 0) =>
      vi.waitUntil(
        () =>
          seen
            .slice(skipped)
            .find(({ line }) => Object.entries(fields).every(([key, value]) => line[key] === value)),
        { interval: 2, timeout: 10_000 },
      ),
  };
}

export const OPEN = { type: 'object', additionalProperties: true };
export const TOKEN = `ghp_${'aB3dE5gH7'.repeat(4)}`;
