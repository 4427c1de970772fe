// Stands for an MCP server that the company already runs. It knows nothing of the host, of teams or of keys.
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const POLICIES = {
  returns: 'Goods may be returned within 30 days.',
  refunds: 'A refund of over 500 euros needs the approval of finance.',
};

const server = new McpServer({ name: 'handbook', version: '1.0.0' });
server.registerTool(
  'read_policy',
  {
    description: "Read the company's policy on one topic.",
    inputSchema: z.object({ topic: z.enum(Object.keys(POLICIES)).describe('What the policy is about.') }),
    annotations: { readOnlyHint: true },
  },
  ({ topic }) => ({ content: [{ type: 'text', text: POLICIES[topic] }] }),
);
await server.connect(new StdioServerTransport());
