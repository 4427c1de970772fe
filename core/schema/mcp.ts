// Checks of MCP's own JSON, such as `isSpecType.ContentBlock(value)`. They are functions of a value alone.
export { isSpecType } from '@modelcontextprotocol/server';
