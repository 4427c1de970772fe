// The source files whose start is timed. A server either makes its tools in a loop, or has each one written out.
import { STATUSES, toolsOf } from './tools.js';

const urlOf = (path) => JSON.stringify(import.meta.resolve(path));
const CUSTOMER = `"ID of the customer, e.g. 'cus_123'."`;
const STATUS = `"Which records to include: 'open', 'closed' or 'all'."`;
const LIMIT = `'The most records to include, from 1 to 100.'`;
const HEAD = `import { definePlugin, Param, Tool, z } from 'flowforge-mcp';\n`;

const toolClass = (options, name) => `
@Tool(${options})
${name} {
  @Param(z.string(), ${CUSTOMER})
  customer_id!: string;

  @Param(z.enum(${JSON.stringify(STATUSES)}), ${STATUS})
  status!: 'open' | 'closed' | 'all';

  @Param(z.number().int().min(1).max(100).optional(), ${LIMIT})
  limit?: number;

  run(): string {
    return JSON.stringify(this);
  }
}
`;

const registration = ({ name, ...rest }) => `
server.registerTool(
  '${name}',
  {
    ${JSON.stringify(rest).slice(1, -1)},
    inputSchema: z.object({
      customer_id: z.string().describe(${CUSTOMER}),
      status: z.enum(${JSON.stringify(STATUSES)}).describe(${STATUS}),
      limit: z.number().int().min(1).max(100).optional().describe(${LIMIT}),
    }),
  },
  (args) => ({ content: [{ type: 'text', text: JSON.stringify(args) }] }),
);
`;

export function pluginInALoop(count) {
  return `${HEAD}
const tools = ${JSON.stringify(toolsOf(count))}.map((tool) => {
${toolClass('tool', 'class Lookup')}
  return Lookup;
});
export default definePlugin({ name: 'records', tools });
`;
}

export function pluginWrittenOut(count) {
  const classes = toolsOf(count).map((tool, index) =>
    toolClass(JSON.stringify(tool), `export class Lookup${index}`),
  );
  return HEAD + classes.join('');
}

export function sdkWrittenOut(count) {
  return `import { McpServer } from ${urlOf('@modelcontextprotocol/server')};
import { serveStdio } from ${urlOf('@modelcontextprotocol/server/stdio')};
import { z } from ${urlOf('zod')};

const server = new McpServer({ name: 'bench', version: '1.0.0' });
${toolsOf(count).map(registration).join('')}
serveStdio(() => server);
`;
}
