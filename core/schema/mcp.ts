// Type guards for MCP's own JSON, such as `isSpecType.ContentBlock(value)`, for layers that may not import the SDK.
export { isSpecType } from '@modelcontextprotocol/server';
