// The types of MCP's own JSON. They are types only, so importing them does not load the SDK.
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
