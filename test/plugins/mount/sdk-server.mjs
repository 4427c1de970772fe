// A server with every feature, written with the official SDK. As a program it serves stdio, in the era that it is given.
import { inputRequired, ProtocolError, Server } from '@modelcontextprotocol/server';

const ANY = { type: 'object' };
const FORM = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };
const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });

export const ECHO = {
  name: 'echo',
  title: 'Echo',
  description: 'Gives back what it was sent.',
  inputSchema: {
    type: 'object',
    properties: { word: { $ref: '#/$defs/word' }, region: { type: 'string', 'x-mcp-header': 'Region' } },
    $defs: { word: { type: 'string', description: 'Any word.' } },
  },
  outputSchema: { type: 'object', properties: { word: { type: 'string' } } },
  annotations: { readOnlyHint: true },
  icons: [{ src: 'data:image/png;base64,AA==' }],
  _meta: { 'example.com/owner': 'tests' },
};
export const GREETING = { name: 'greeting', arguments: [{ name: 'who', title: 'Who', required: true }] };
export const NOTE = { uri: 'test://note', name: 'note', size: 4, annotations: { priority: 1 } };
export const PAGES = { uriTemplate: 'test://pages/{id}', name: 'pages' };

/** `announce` sends a change notice where no connection lasts. */
export function makeServer(state, announce) {
  const capabilities = {
    tools: { listChanged: true },
    prompts: {},
    resources: { subscribe: true },
    completions: {},
    logging: {},
  };
  const server = new Server({ name: 'sdk', version: '1' }, { capabilities, instructions: 'Echo first.' });
  const tools = {
    async report(_, { mcpReq }) {
      const params = { progressToken: mcpReq._meta.progressToken, progress: 1, total: 2, message: 'half' };
      await mcpReq.notify({ method: 'notifications/progress', params });
      await mcpReq.log('warning', { disk: 'low' }, 'storage');
      await new Promise((resolve) => {
        mcpReq.signal.addEventListener('abort', () => resolve(state.cancels++));
      });
      return text('done');
    },
    cancels: () => text(state.cancels),
    fail() {
      throw new ProtocolError(-31999, 'Quota spent', { resetsIn: 60 });
    },
    ask(_, { mcpReq: { inputResponses: answers } }) {
      if (answers?.who)
        return text([answers.who.content.name, answers.model.content.text, answers.folders.roots[0].uri]);
      const messages = [{ role: 'user', content: { type: 'text', text: 'Hi' } }];
      const inputRequests = {
        who: inputRequired.elicit({ message: 'Who?', requestedSchema: FORM }),
        model: inputRequired.createMessage({ messages, maxTokens: 5 }),
        folders: inputRequired.listRoots(),
      };
      return inputRequired({ inputRequests });
    },
    async touch() {
      await (announce ? announce().resourceUpdated(NOTE.uri) : server.sendResourceUpdated({ uri: NOTE.uri }));
      return text('touched');
    },
    async grow() {
      state.grown.push(`grown${state.grown.length}`);
      await (announce ? announce().toolsChanged() : server.sendToolListChanged());
      return text(state.grown.at(-1));
    },
  };
  const handlers = {
    'tools/list': () => ({
      tools: [
        ECHO,
        ...[...Object.keys(tools), ...state.grown].map((name) => ({
          name,
          description: `The test called ${name}.`,
          inputSchema: ANY,
        })),
      ],
    }),
    'tools/call': ({ params: { name, arguments: args } }, ctx) =>
      tools[name]?.(args, ctx) ?? {
        ...text(args.word),
        structuredContent: { word: args.word },
        _meta: { 'example.com/seen': ctx.mcpReq._meta?.['example.com/trace'] },
      },
    'prompts/list': () => ({ prompts: [GREETING] }),
    'prompts/get': ({ params }) => ({
      description: 'A greeting',
      messages: [{ role: 'user', content: { type: 'text', text: `Hello, ${params.arguments.who}` } }],
    }),
    'resources/list': () => ({ resources: [NOTE] }),
    'resources/templates/list': () => ({ resourceTemplates: [PAGES] }),
    'resources/read': ({ params: { uri } }) => ({ contents: [{ uri, text: `Text of ${uri}` }] }),
    'resources/subscribe': () => ({}),
    'resources/unsubscribe': () => ({}),
    'completion/complete': ({ params: { ref, argument } }) => ({
      completion: { values: [`${ref.name ?? ref.uri} ${argument.value}`], total: 7, hasMore: true },
    }),
  };
  for (const [method, handler] of Object.entries(handlers)) server.setRequestHandler(method, handler);
  return server;
}

export const freshState = () => ({ cancels: 0, grown: [] });

if (process.argv[1] === import.meta.filename) {
  const { serveStdio, StdioServerTransport } = await import('@modelcontextprotocol/server/stdio');
  const state = freshState();
  if (process.argv[2] === '2026') serveStdio(() => makeServer(state));
  else await makeServer(state).connect(new StdioServerTransport());
}
