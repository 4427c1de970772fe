// Base classes for list tools, one for each way of paging.
import { Param } from 'flowforge-mcp';
import { ApiHandler } from './handler.js';
import { wholeNumber } from './params.js';
import { type Page, rows } from './results.js';

export const LIMIT = 'Most items to return.';

/** A list that FlowForge pages by number. */
export class NumberedList extends ApiHandler {
  @Param(wholeNumber(1, 100).default(20), LIMIT)
  limit!: number;

  @Param(wholeNumber(1).default(1), 'Page to return, of `limit` items each.')
  page!: number;

  protected get paging(): { page: number; page_size: number } {
    return { page: this.page, page_size: this.limit };
  }

  protected pageOf<Item>(items: Item[], total: number): Page<Item> {
    const more = this.page * this.limit < total;
    return { items: rows(items), total, next: more ? `page=${this.page + 1}` : undefined };
  }
}

/** A list that is paged by offset, whether by FlowForge or here. */
export class OffsetList extends ApiHandler {
  @Param(wholeNumber(0).default(0), 'Items to skip.')
  offset!: number;

  protected pageOf<Item>(items: Item[], total: number): Page<Item> {
    const end = this.offset + rows(items).length;
    return { items, total, next: items.length > 0 && end < total ? `offset=${end}` : undefined };
  }

  /** Pages a list that FlowForge only sends whole. */
  protected slicePage<Item>(all: Item[], limit = Number.POSITIVE_INFINITY): Page<Item> {
    return this.pageOf(rows(all).slice(this.offset, this.offset + limit), all.length);
  }
}

/** A list that returns every item unless `limit` is given, as FlowForge's earlier MCP server did. */
export class UnpagedList extends OffsetList {
  @Param(wholeNumber(1).optional(), `${LIMIT} Default: all.`)
  limit?: number;
}
