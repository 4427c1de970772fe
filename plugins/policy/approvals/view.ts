// A pending request as people see it: in a command's output, over HTTP and in the webhook.
import {
  type CallerInfo,
  escapeInvisible,
  normalizeCaller,
  type Person,
  parseJson,
  personOf,
  type Store,
} from 'flowforge-mcp';
import { listIn, type Row } from './table.js';

/** The part of a request that is stored encrypted, and only while it is pending. */
export interface Details {
  readonly version: 1;
  readonly sub?: string;
  readonly issuer?: string;
  /** Unset without authentication. */
  readonly person?: Person;
  readonly name?: string;
  readonly profile?: string;
  readonly tool: string;
  readonly policies: readonly string[];
  /** As `shownArguments` gives them. */
  readonly arguments: string;
}

/** No text in it has an invisible character, but for line breaks and tabs in the arguments. */
export interface ApprovalRequest {
  readonly id: string;
  /** As in the audit trail. `null` without authentication. */
  readonly caller: string | null;
  readonly issuer?: string;
  /** The email or name in the caller's token, or the owner of their key. */
  readonly callerName?: string;
  readonly profile?: string;
  readonly tool: string;
  readonly policies: readonly string[];
  /** The scopes that still need an approver. */
  readonly by: readonly string[];
  readonly approvedBy: readonly string[];
  readonly arguments: unknown;
  /** The same as JSON text, in which a long number stays exact and an escape differs from a typed backslash. */
  readonly argumentsText: string;
  readonly createdAt: string;
  readonly expiresAt: string;
}

/** With the username, which an operator may have given as a key's owner. Taking another's username only gets one refused. */
export function namesOf(caller: CallerInfo): Person {
  const username = caller.tokenInfo?.preferred_username;
  return [...personOf(caller), ...(username ? [normalizeCaller(username)] : [])];
}

export function detailsKey(id: string): string {
  return `approvals:request:${id}`;
}

/** `undefined` once the request has been decided or has expired. */
export function readDetails(store: Store, id: string): Promise<Details | undefined> {
  return store.encrypted.get(detailsKey(id));
}

export function viewOf(row: Row, details: Details): ApprovalRequest {
  return {
    id: row.id,
    caller: row.caller ? oneLine(details.sub ?? row.caller) : null,
    issuer: details.issuer && oneLine(details.issuer),
    callerName: details.name && oneLine(details.name),
    profile: details.profile,
    tool: oneLine(details.tool),
    policies: details.policies.map(oneLine),
    by: listIn(row.needs),
    approvedBy: listIn(row.deciders).map(oneLine),
    // Parsing would turn each escape back into its character, so its backslash is doubled first.
    arguments: parseJson(
      details.arguments.replace(/\\./g, (pair) => (/[ubfr]/.test(pair) ? `\\${pair}` : pair)),
    ),
    argumentsText: details.arguments,
    createdAt: new Date(row.created_at).toISOString(),
    expiresAt: new Date(row.expires_at).toISOString(),
  };
}

/** The lines that stand above the arguments. */
export function headingOf(request: ApprovalRequest): string {
  const { caller, issuer, callerName, profile, tool, policies, by, approvedBy, expiresAt } = request;
  const who = caller ?? '(no authentication)';
  const fields = {
    Caller: callerName ? `${who} (${callerName})` : who,
    Issuer: issuer,
    Profile: profile,
    Tool: tool,
    Policy: policies.join(', '),
    Needs: by.join(' and '),
    Approved: approvedBy.join(', '),
    Expires: expiresAt,
  };
  return Object.entries(fields)
    .flatMap(([label, value]) => (value ? `${label}:`.padEnd(10) + value : []))
    .join('\n');
}

export function oneLine(text: string): string {
  return escapeInvisible(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}
