export function figure(value) {
  const digits = Math.abs(value) >= 100 ? 0 : Math.abs(value) >= 10 ? 1 : 2;
  return value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

export const count = (value) => value.toLocaleString('en-US');
export const times = (ratio) => (Number.isFinite(ratio) ? `${figure(ratio)}×` : '');
export const megabytes = (bytes) => figure(bytes / 1e6);

export function table(title, head, rows) {
  const cell = (text) => String(text ?? '').replace(/[\s|]+/g, ' ');
  const line = (cells) => `| ${head.map((_, index) => cell(cells[index])).join(' | ')} |`;
  return [`### ${title}`, '', line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line), ''].join('\n');
}

/** Ratios are to the first row, which is this host. */
export function contestTable(title, rows) {
  const [base] = rows;
  const ratio = (row, key) => times(row[key] / base[key]);
  const withRatio = (text, row, key) =>
    row === base || base.failure ? text : `${text} (${ratio(row, key)})`;
  return table(
    title,
    [
      'Server',
      'CPU µs',
      'CPU ratio',
      'CPU range',
      'Requests/s',
      'p99 ms',
      'RSS MB',
      'Start ms',
      'Requests (warm-up)',
    ],
    rows.map((row) =>
      row.failure
        ? [row.label, row.failure]
        : [
            row.label,
            figure(row.cpu),
            ratio(row, 'cpu'),
            row.cpuRange.map(figure).join('–'),
            withRatio(figure(row.perSecond), row, 'perSecond'),
            withRatio(figure(row.p99), row, 'p99'),
            withRatio(megabytes(row.rss), row, 'rss'),
            figure(row.startMs),
            `${count(row.requests)} (${count(row.warmth)})`,
          ],
    ),
  );
}

export function targetsTable(targets) {
  return table(
    'Targets',
    ['Work', 'Target', 'Measured', 'Result'],
    targets.map(({ work, goal, measured, isMet }) =>
      measured ? [work, goal, measured, isMet ? 'met' : '**missed**'] : [work, goal, '', 'not measured'],
    ),
  );
}
