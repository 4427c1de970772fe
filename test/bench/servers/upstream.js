// What the gateways mount: the SDK's server, on stdio whatever environment a gateway hands down.
Object.assign(process.env, { BENCH_TOOLS: '60', BENCH_TRANSPORT: 'stdio' });
await import('./sdk.js');
