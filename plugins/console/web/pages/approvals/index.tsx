// The Approvals page.
import type { VNode } from 'preact';
import { PageHeader } from '../../components/index.js';

export function ApprovalsPage(): VNode {
  return <PageHeader title="Approvals" />;
}

/** The number beside the page's link. */
export function useApprovalsCount(): number | undefined {
  return undefined;
}
