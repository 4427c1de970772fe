// A table from columns and rows.
import type { ComponentChildren, VNode } from 'preact';

export interface Column<Row> {
  readonly header: string;
  cell(row: Row): ComponentChildren;
  /** `end` for numbers and buttons. */
  readonly align?: 'end';
  /** As narrow as its content, on one line. */
  readonly fit?: boolean;
  /** Names the row. On a phone it comes first. */
  readonly primary?: boolean;
  /** Only a screen reader gets the header, as for a column of buttons. */
  readonly hideHeader?: boolean;
}

export interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  rowKey(row: Row): string;
  /** Where a click on the row leads. Put the same link in a cell, for the keyboard. */
  rowHref?(row: Row): string;
  /** The key of the row that is open. */
  readonly current?: string;
  /** Stays a table on a phone. For three short columns at most. */
  readonly narrow?: boolean;
}

function followLink(event: MouseEvent & { currentTarget: HTMLElement }, href: string): void {
  const isOnControl = (event.target as Element).closest('a, button, input, select, summary');
  if (isOnControl || getSelection()?.toString()) return;
  // So that the focus comes back to this row from a panel that the link opens.
  event.currentTarget.querySelector<HTMLElement>('[data-primary] a')?.focus({ preventScroll: true });
  location.assign(href);
}

export function Table<Row>({
  label,
  columns,
  rows,
  rowKey,
  rowHref,
  current,
  narrow,
}: TableProps<Row>): VNode {
  return (
    <table class="table" aria-label={label} data-stacks={!narrow || undefined}>
      <thead>
        <tr>
          {columns.map(({ header, align, fit, hideHeader }) => (
            <th key={header} scope="col" data-align={align} data-fit={fit}>
              <span class={hideHeader ? 'sr-only' : undefined}>{header}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr
            key={rowKey(row)}
            aria-current={rowKey(row) === current || undefined}
            data-opens={rowHref && true}
            onClick={rowHref && ((event) => followLink(event, rowHref(row)))}
          >
            {columns.map(({ header, cell, align, fit, primary, hideHeader }) => (
              <td
                key={header}
                data-label={primary || hideHeader ? undefined : header}
                data-align={align}
                data-fit={fit}
                data-primary={primary}
              >
                <div>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
