// One Chromium for a test file.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll } from 'vitest';

const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
if (!executablePath) throw new Error('Install chromium, or set CHROMIUM to the path of a browser.');

export const browser = await chromium.launch({ executablePath, args: ['--disable-quic'] });
afterAll(() => browser.close());
