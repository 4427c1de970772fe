// Downloads every call that matches the filters.
import { Download } from 'lucide-preact';
import type { VNode } from 'preact';
import { useAction } from '../../action.js';
import { request } from '../../api.js';
import { Button, toast } from '../../components/index.js';
import type { Query } from '../../router.js';

export function ExportButton({ filter }: { filter: Query }): VNode {
  const { busy, run } = useAction((message) => toast(`The export failed. ${message}`, 'danger'));

  // A plain link would not carry the user's key.
  async function download() {
    const url = URL.createObjectURL(await (await request('calls/export', { query: filter })).blob());
    Object.assign(document.createElement('a'), { href: url, download: 'calls.csv' }).click();
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  }

  return (
    <Button icon={Download} busy={busy} onClick={() => run(download)}>
      Export CSV
    </Button>
  );
}
