import { expect, onTestFinished, test, vi } from 'vitest';
import { createLog } from '../../core/diagnostics/log.js';

test("on a terminal, a caller's text cannot start a line of the log", async () => {
  const { isTTY } = process.stderr;
  let written = '';
  const spy = vi.spyOn(process.stderr, 'write').mockImplementation((text) => {
    written += text;
    return true;
  });
  process.stderr.isTTY = true;
  onTestFinished(() => {
    process.stderr.isTTY = isTTY;
    spy.mockRestore();
  });
  const forged = 'a\n[00:00:00.000] INFO: FORGED\r[00:00:00.000] INFO: FORGED';
  const log = await createLog('info');
  log.info({ caller: forged, err: new Error(forged) }, forged);

  expect(written).toContain('FORGED');
  expect(written).not.toMatch(/^\s*\[00:00/m);
});
