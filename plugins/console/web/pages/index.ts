// The console's pages, in the sidebar's order.
import {
  Activity,
  GitCompareArrows,
  KeyRound,
  LayoutDashboard,
  type LucideIcon,
  ShieldCheck,
  Wrench,
} from 'lucide-preact';
import type { ComponentType } from 'preact';
import type { Session } from '../../api/session-types.js';
import { AccessPage } from './access/index.js';
import { ApprovalsPage, useApprovalsCount } from './approvals/index.js';
import { CallsPage } from './calls/index.js';
import { ChangesPage, useChangesCount } from './changes/index.js';
import { OverviewPage } from './overview/index.js';
import { ToolsPage } from './tools/index.js';

export interface Page {
  readonly path: string;
  readonly title: string;
  readonly icon: LucideIcon;
  readonly View: ComponentType;
  /** How many things wait there. */
  useCount?(): number | undefined;
}

const APPROVALS: Page = {
  path: '/approvals',
  title: 'Approvals',
  icon: ShieldCheck,
  View: ApprovalsPage,
  useCount: useApprovalsCount,
};

const PAGES: readonly Page[] = [
  { path: '/', title: 'Overview', icon: LayoutDashboard, View: OverviewPage },
  { path: '/tools', title: 'Tools', icon: Wrench, View: ToolsPage },
  { path: '/calls', title: 'Calls', icon: Activity, View: CallsPage },
  {
    path: '/changes',
    title: 'Changes',
    icon: GitCompareArrows,
    View: ChangesPage,
    useCount: useChangesCount,
  },
  APPROVALS,
  { path: '/access', title: 'Access', icon: KeyRound, View: AccessPage },
];

/** An approver needs only their policy's scope. */
export function pagesFor({ can }: Session): readonly Page[] {
  return can.read ? PAGES : [APPROVALS];
}
