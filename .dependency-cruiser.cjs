// Each layer may import only those after it. Folders that share a layer may import each other.
const LAYERS = [
  'cli',
  'testing',
  'host',
  'transports',
  'protocol',
  'tasks|pipeline',
  'registry',
  'auth|cluster|audit|store',
  'loader|config',
  'rules',
  'authoring',
  'schema',
  'outbound',
  'diagnostics|time|secrets',
  'model',
];
const inCore = (names) => `^core/(${names.join('|')})/`;
const forbid = (name, from, to) => ({ name, severity: 'error', from: { path: from }, to });

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) =>
      forbid(`${layer}-imports-upwards`, inCore([layer]), { path: inCore(LAYERS.slice(0, index + 1)) }),
    ),
    forbid('core-imports-a-plugin', '^core/', { path: '^plugins/' }),
    forbid('plugin-goes-round-the-public-api', '^plugins/', { path: '^core/', pathNot: '^core/index\\.ts$' }),
    forbid('plugin-imports-another', '^plugins/([^/]+)/', { path: '^plugins/', pathNot: '^plugins/$1/' }),
    // address.ts and proxy.ts use node:net only to recognise IP addresses.
    forbid('knows-of-a-transport', `${inCore(LAYERS.slice(5))}(?!(address|proxy)\\.ts$)`, {
      path: ['^(node:)?(https?|net)$', '@hono/'],
    }),
    forbid('knows-of-the-sdk', inCore(['pipeline', 'registry', 'rules', 'authoring']), {
      path: '@modelcontextprotocol/',
    }),
    forbid('rules-are-not-pure', '^core/rules/', { path: '^core/', pathNot: '^core/(rules|schema|model)/' }),
    forbid('source-imports-a-test', '^(core|plugins)/', { path: '^test/' }),
    forbid('needs-a-dev-dependency', '^(core|plugins)/', {
      dependencyTypes: ['npm-dev'],
      dependencyTypesNot: ['npm-peer'],
      // bundle.js joins the others into dist/.
      pathNot: [
        '@types/',
        '/(acorn|cel-js|commander|csv-stringify|diff|ibantools|lru-cache|minisearch|openapi-fetch|pino-pretty|prom-client|quickjs-wasi|re2js|secretlint-rule-[a-z-]+|tough-cookie|yaml)/',
        '/(lucide-preact|preact|uplot)/',
      ],
    }),
    forbid('circular', '^(core|plugins)/', { circular: true }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
