// The shop's PostgreSQL pool, as a service that other plugins can inject.
import { inject, LOGGER, type Logger, OPTIONS, Service, z } from 'flowforge-mcp';
import pg from 'pg';

export const dbOptions = z.object({
  url: z.url({ protocol: /^postgres(ql)?$/ }),
  poolSize: z.int().min(1).default(10),
});

@Service()
export class Db {
  private readonly pool: pg.Pool;

  constructor(@inject(OPTIONS) { url, poolSize }: z.output<typeof dbOptions>, @inject(LOGGER) log: Logger) {
    this.pool = new pg.Pool({
      connectionString: url,
      max: poolSize,
      connectionTimeoutMillis: 3000,
      // pg takes no AbortSignal, so the database has to end a query that nobody waits for.
      statement_timeout: 30_000,
    });
    this.pool.on('error', (err) => log.warn({ err }, 'an idle connection was lost'));
  }

  /** While this throws, the plugin's tools are not served, and the host tries again. */
  init(): Promise<void> {
    return this.health();
  }

  async health(): Promise<void> {
    await this.query('select 1');
  }

  async query<Row extends pg.QueryResultRow>(sql: string, values: unknown[] = []): Promise<Row[]> {
    return (await this.pool.query<Row>(sql, values)).rows;
  }

  dispose(): Promise<void> {
    return this.pool.end();
  }
}
