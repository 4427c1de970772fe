// The shop's tools: a paged list, and a delete that needs its own scope.
import { inject, Param, Tool, ToolError, z } from 'flowforge-mcp';
import { Db } from './db.js';

const customerId = z.int32().min(1);
const customer = z.object({ id: customerId, name: z.string(), country: z.string() });
const page = z.object({ customers: z.array(customer), next: customerId.optional() });

@Tool({
  name: 'shop_list_customers',
  description:
    'List the customers a page at a time, sorted by id, lowest first. While there are more, the result has `next`.',
  annotations: { readOnlyHint: true, openWorldHint: false },
  output: page,
})
export class ListCustomers {
  @Param(customerId.optional(), 'The `next` of the page before, e.g. 20. Leave it out for the first page.')
  after?: number;

  @Param(z.int().min(1).max(100).default(20), 'How many customers a page holds.')
  limit!: number;

  constructor(@inject(Db) private readonly db: Db) {}

  async run(): Promise<z.output<typeof page>> {
    // By id and not by offset, so that a deletion between two pages skips nobody. One row more shows a next page.
    const rows = await this.db.query<z.output<typeof customer>>(
      'select id, name, country from customers where id > $1 order by id limit $2',
      [this.after ?? 0, this.limit + 1],
    );
    const customers = rows.slice(0, this.limit);
    return { customers, next: rows.length > this.limit ? customers.at(-1)?.id : undefined };
  }
}

@Tool({
  name: 'shop_delete_customer',
  description:
    'Delete one customer with all of their orders, when they ask to be forgotten. This cannot be undone.',
  annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
  scopes: ['shop:write'],
})
export class DeleteCustomer {
  @Param(customerId, "The customer's id, from shop_list_customers, e.g. 7.")
  id!: number;

  constructor(@inject(Db) private readonly db: Db) {}

  async run(): Promise<string> {
    const [deleted] = await this.db.query('delete from customers where id = $1 returning name', [this.id]);
    if (!deleted) throw new ToolError(`There is no customer ${this.id}. Find ids with shop_list_customers.`);
    return `Deleted ${deleted.name}.`;
  }
}
