// The JSON of the Approvals page's routes. Times are in ISO 8601.

export interface PendingApproval {
  readonly id: string;
  readonly caller: string | null;
  readonly issuer?: string;
  readonly callerName?: string;
  readonly profile?: string;
  readonly tool: string;
  readonly policies: readonly string[];
  /** The scopes that still need an approver. */
  readonly by: readonly string[];
  readonly approvedBy: readonly string[];
  /** Indented JSON, with secrets hidden and invisible characters escaped. */
  readonly argumentsText: string;
  readonly createdAt: string;
  readonly expiresAt: string;
}

export interface PendingApprovals {
  /** The oldest, up to a limit. */
  readonly requests: readonly PendingApproval[];
  readonly hasMore: boolean;
}

export interface PendingCount {
  /** Up to the same limit. */
  readonly count: number;
}

export interface Decision {
  /** `pending` after an approval that leaves some scopes in `by`. */
  readonly state: string;
  readonly by: readonly string[];
}
