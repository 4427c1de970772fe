// What SQLite and PostgreSQL each provide to the rest of the store.
import type { Dialect, QueryResult } from 'kysely';
import { StoreError } from '../model/tables.js';

/** The longest wait for a lock, or for a free connection. */
export const WAIT_MS = 15_000;

/** For a transaction that waited `WAIT_MS`: for a `lock` in the database, or in this process's own `queue`. */
export function waitedTooLong(store: string, cause: 'lock' | 'queue'): StoreError {
  const text =
    cause === 'lock'
      ? `stayed locked for ${WAIT_MS / 1000} s. Another process, or a transaction that waits for something else, holds it.`
      : `is overloaded: this use waited ${WAIT_MS / 1000} s behind others in the same process. Ask less of it at once, and await only queries in a transaction.`;
  return new StoreError('unavailable', `The store ${store} ${text}`);
}

export type Execute = (sql: string, parameters?: readonly unknown[]) => Promise<QueryResult<unknown>>;

export interface Backend {
  /** Safe to log. */
  readonly name: string;
  readonly dialect: Omit<Dialect, 'createDriver'>;
  /** A query that gives a row if the table that its one parameter names exists. */
  readonly findTable: string;
  /** Without `lock` it can only read. With one, it excludes every transaction that names the same lock. */
  transaction<Result>(work: (execute: Execute) => Promise<Result>, lock?: string): Promise<Result>;
  close(): Promise<void>;
}
