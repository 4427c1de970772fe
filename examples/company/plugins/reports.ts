// A single-file plugin that reports revenue, using the shop plugin's database service.
import { definePlugin, inject, Param, Tool, z } from 'flowforge-mcp';
import { Db } from './shop/db.js';

@Tool({
  name: 'reports_get_revenue',
  description:
    "Get one month's revenue in euros for each country, highest first. A country without orders is left out.",
  annotations: { readOnlyHint: true, openWorldHint: false },
  output: z.object({ countries: z.array(z.object({ country: z.string(), euros: z.string() })) }),
})
class GetRevenue {
  @Param(z.string().regex(/^[12]\d{3}-(0[1-9]|1[0-2])$/), "The year and month, e.g. '2030-01'.")
  month!: string;

  // The shop's own instance, with its options and its pool, because of `dependsOn` below.
  constructor(@inject(Db) private readonly db: Db) {}

  async run(): Promise<object> {
    const countries = await this.db.query(
      `select country, sum(euros) as euros
       from orders join customers on customers.id = customer_id
       where placed >= $1::date and placed < $1::date + interval '1 month'
       group by country order by euros desc`,
      [`${this.month}-01`],
    );
    return { countries };
  }
}

export default definePlugin({
  name: 'reports',
  version: '1.0.0',
  instructions: 'Revenue is given as text, so that it is exact to the cent.',
  dependsOn: ['shop'],
  tools: [GetRevenue],
});
