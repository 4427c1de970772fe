import { fileURLToPath } from 'node:url';
import { toolsOf } from '../tools.js';

export const tools = toolsOf(Number(process.env.BENCH_TOOLS));
export const isStdio = process.env.BENCH_TRANSPORT === 'stdio';
export const info = { name: 'bench', version: '1.0.0' };
export const LOOPBACK = '127.0.0.1';
export const UPSTREAM = fileURLToPath(new URL('upstream.js', import.meta.url));
