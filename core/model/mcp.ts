// The shapes of MCP's own JSON. They are types alone, so nothing that imports them depends on the SDK's classes.
export type {
  CallToolResult,
  ClientCapabilities,
  CompleteResult,
  ContentBlock,
  CreateMessageRequestParams,
  CreateMessageResult,
  GetPromptResult,
  Icon,
  InputRequest,
  LoggingLevel,
  Progress,
  PromptMessage,
  ReadResourceResult,
  Result,
  Root,
} from '@modelcontextprotocol/server';
