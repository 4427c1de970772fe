// Downloads every call that matches the filters.
import { Download } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { request } from '../../api.js';
import { Button, toast } from '../../components/index.js';
import type { Query } from '../../router.js';

export function ExportButton({ filter }: { filter: Query }): VNode {
  const [isBusy, setBusy] = useState(false);

  // A plain link would not carry the user's key.
  async function download() {
    setBusy(true);
    try {
      const url = URL.createObjectURL(await (await request('calls/export', { query: filter })).blob());
      Object.assign(document.createElement('a'), { href: url, download: 'calls.csv' }).click();
      setTimeout(() => URL.revokeObjectURL(url), 60_000);
    } catch (error) {
      toast(`The export failed. ${(error as Error).message}`, 'danger');
    }
    setBusy(false);
  }

  return (
    <Button icon={Download} busy={isBusy} onClick={download}>
      Export CSV
    </Button>
  );
}
