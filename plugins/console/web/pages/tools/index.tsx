// The Tools page.
import type { VNode } from 'preact';
import { PageHeader } from '../../components/index.js';

export function ToolsPage(): VNode {
  return <PageHeader title="Tools" />;
}
