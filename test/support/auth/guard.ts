import { expect } from 'vitest';
import { createGuard, type Guard, type Site } from '../../../core/auth/index.js';
import { type AuthInput, authSchema } from '../../../core/config/auth.js';
import type { Caller } from '../../../core/model/caller.js';
import { Failure } from '../../../core/model/outcome.js';
import { toResponse } from '../../../core/transports/http/refusal.js';
import { type LogLine, recordingLog } from './log.js';

export const SITE: Site = { resourceUrl: 'https://mcp.example.com/mcp', scopes: ['read', 'write'] };

/** A token to send as a bearer, or all of a request's headers. */
type Credentials = string | Record<string, string>;

export interface GuardUnderTest {
  guard: Guard;
  lines: LogLine[];
  /** 200 for a caller that is let in. */
  status(credentials: Credentials): Promise<number>;
  admit(credentials: Credentials): Promise<Caller>;
  refuse(credentials: Credentials): Promise<{ status?: number; reason: string; response(): Response }>;
}

export async function guardFor(auth: AuthInput, site = SITE): Promise<GuardUnderTest> {
  const { log, lines } = recordingLog();
  const guard = (await createGuard(authSchema.parse(auth), log)) as Guard;
  const judge = (credentials: Credentials) =>
    guard.authenticate(
      new Headers(typeof credentials === 'string' ? bearer(credentials) : credentials),
      () => site,
    );
  return {
    guard,
    lines,
    async status(credentials) {
      const verdict = await judge(credentials);
      return verdict instanceof Failure ? Number(verdict.details.status) : 200;
    },
    async admit(credentials) {
      const verdict = await judge(credentials);
      if (verdict instanceof Failure) expect.unreachable(`Refused: ${verdict.message}`);
      return verdict;
    },
    async refuse(credentials) {
      const verdict = await judge(credentials);
      if (!(verdict instanceof Failure)) expect.unreachable(`Admitted: ${verdict.id}`);
      return { status: verdict.details.status, reason: verdict.message, response: () => toResponse(verdict) };
    },
  };
}

export function bearer(token: string): Record<string, string> {
  return { Authorization: `Bearer ${token}` };
}

/** The parameters of a response's Bearer challenge, which must be well formed. */
export function challengeOf({ headers }: Pick<Response, 'headers'>): Record<string, string | undefined> {
  const header = headers.get('www-authenticate') ?? '';
  expect(header).toMatch(/^Bearer \w+="[^"]+"(, \w+="[^"]+")*$/);
  return Object.fromEntries([...header.matchAll(/(\w+)="([^"]+)"/g)].map(([, name, value]) => [name, value]));
}
