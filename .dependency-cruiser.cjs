// Each layer may import only those after it.
const LAYERS = ['cli', 'testing', 'host', 'engine', 'transports', 'protocol', 'call', 'catalog', 'authoring'];
const inCore = (names) => `^core/(${names.join('|')})(/|\\.ts$)`;
const forbid = (name, from, to) => ({ name, severity: 'error', from: { path: from }, to });

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) =>
      forbid(`${layer}-imports-upwards`, inCore([layer]), { path: inCore(LAYERS.slice(0, index + 1)) }),
    ),
    forbid('core-imports-a-plugin', '^core/', { path: '^plugins/' }),
    forbid('plugin-goes-round-the-public-api', '^plugins/', { path: '^core/', pathNot: '^core/index\\.ts$' }),
    forbid('plugin-imports-another', '^plugins/([^/]+)/', { path: '^plugins/', pathNot: '^plugins/$1/' }),
    forbid('knows-of-a-transport', inCore(['call', 'rules', 'loader', 'config', 'auth', 'cluster']), {
      path: [inCore(LAYERS.slice(0, 6)), '^(node:)?(https?|net)$', '@hono/'],
    }),
    forbid('rules-are-not-pure', '^core/rules/', { path: '^core/', pathNot: '^core/rules/' }),
    forbid('source-imports-a-test', '^(core|plugins)/', { path: '^test/' }),
    forbid('needs-a-dev-dependency', '^(core|plugins)/', {
      dependencyTypes: ['npm-dev'],
      pathNot: '@types/',
    }),
    forbid('circular', '^(core|plugins)/', {
      circular: true,
      viaOnly: { dependencyTypesNot: ['type-only'] },
    }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
